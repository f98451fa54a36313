"""The loss of a batch and its gradient, however it is split among processes."""

import math
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from huaslim.core.arrays import Array
from huaslim.models.batch import Batch, Padding, to_device
from huaslim.models.compute import Compute
from huaslim.models.recipe import Recipe
from huaslim.models.speedups import logits_in_pieces
from huaslim.models.tokens import Tokens


def soft_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """[batch, classes] to [batch]."""
    return -(targets * logits.float().log_softmax(-1)).sum(-1)


def interpolated(logits: Tensor, ratios: Tensor) -> Tensor:
    """InterpoLL, from the rows' logits and then their partners'. [2 x batch, classes] to half.

    The last layer is linear, so to mix the logits is to mix the pooled vectors.
    """
    originals, partners = logits.chunk(2)
    return torch.lerp(originals, partners, ratios.unsqueeze(1))


def mean_squared(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """HuaSLIM Eq. 8, over real tokens. [batch, heads, length] against [batch, length]."""
    return summed_squared(attention, target, mask) / mask.sum(-1).clamp_min(1)


def summed_squared(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """Stacey et al.: summed over tokens, averaged over heads."""
    errors = (attention.float() - target.unsqueeze(1)) ** 2
    return (errors * mask.unsqueeze(1)).sum(-1).mean(-1)


def kl_divergence(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """The Pruthi-adapted loss: KL(target || mean head), with the target's zeros raised to 1e-4."""
    target = target.clamp_min(1e-4)
    log_attention = torch.log(attention.float().mean(1).clamp_min(1e-12))
    return (target * (target.log() - log_attention) * mask).sum(-1)


def tag_entropy(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """For a tagger: binary cross-entropy, averaged over real tokens."""
    each = torch.nn.functional.binary_cross_entropy(attention[:, 0], target, reduction="none")
    return (each * mask).sum(-1) / mask.sum(-1).clamp_min(1)


ATTENTION_LOSSES = {
    "tags": tag_entropy,
    "mean-squared": mean_squared,
    "summed-squared": summed_squared,
    "kl": kl_divergence,
}


@dataclass(frozen=True)
class Feed:
    tokens: Tokens
    recipe: Recipe
    pad_id: int
    device: torch.device
    width_step: int = 1

    def tensors(self, rows: Array, part: Array, counted: bool = True) -> dict[str, Tensor]:
        """For `rows[part]`. Shares are of the whole batch, so that its parts add up to it."""
        recipe, places = self.recipe, rows[part]
        read, values = places, {"shares": np.full(len(places), counted / len(rows))}
        if recipe.minority is not None:
            partners, ratios = self.partners(rows)
            read, values["ratios"] = np.concatenate([places, partners[part]]), ratios[part]
        gold = self.tokens.labels[places, None] == np.arange(len(self.tokens.classes))
        values["targets"] = gold if recipe.targets is None else recipe.targets[places]
        for name in {"offsets", "weights", *recipe.values} & recipe.arrays.keys():
            values[name] = recipe.arrays[name][places]
        padding = Padding.of(self.tokens, read, self._width(read))
        if recipe.attention is not None:
            values["attention"] = padding.padded(recipe.attention)
        return padding.batch(self.pad_id, self.device)._asdict() | {
            name: to_device(values[name].astype(np.float32), self.device) for name in sorted(values)
        }

    def partners(self, rows: Array) -> tuple[Array, Array]:
        """For each row, a minority row of its class and how much of it to mix in.

        The batch seeds the draw, so it is new each epoch and the same in a resumed run.
        """
        assert self.recipe.minority is not None
        random, partners = np.random.default_rng(rows.tolist()), rows.copy()
        for label, pool in enumerate(self._minorities):
            mixed = (self.tokens.labels[rows] == label) & (self.recipe.minority[rows] == 0)
            if len(pool):
                partners[mixed] = random.choice(pool, mixed.sum())
        ratios = random.uniform(0, self.recipe.objective.mixing, len(rows))
        return partners, ratios * (partners != rows)

    @cached_property
    def _minorities(self) -> list[Array]:
        labels, classes = self.tokens.labels, range(len(self.tokens.classes))
        return [np.flatnonzero((labels == label) * self.recipe.minority) for label in classes]

    @cached_property
    def _longest(self) -> int:
        return int(self.tokens.lengths.max())

    def _width(self, rows: Array) -> int:
        width = (self.tokens.bounds[rows + 1] - self.tokens.bounds[rows]).max()
        return min(math.ceil(width / self.width_step) * self.width_step, self._longest)


# The gradient of one global batch, however it is split among processes and micro-batches.
# Nothing here reads a value back from the device, so the host can run ahead of a GPU.
@dataclass(frozen=True)
class Gradient:
    model: Any  # a Classifier, perhaps compiled or wrapped for several processes
    feed: Feed
    compute: Compute
    scaler: torch.amp.GradScaler

    def backward(self, rows: Array) -> Tensor:
        """Accumulate gradients. Returns the batch's task loss and unweighted attention loss."""
        compute = self.compute
        mine = np.arange(len(rows))[compute.rank :: compute.processes]
        parts = np.array_split(mine, max(min(compute.settings.accumulation, len(mine)), 1))
        total = torch.zeros(2, device=compute.device)
        for part in parts:
            exchanges = part is parts[-1] or compute.processes == 1
            with nullcontext() if exchanges else compute.accelerator.no_sync(self.model):
                # A process with no rows must still join the gradient exchange.
                chosen = part if len(part) else np.arange(1)
                total += self.accumulate(self.feed.tensors(rows, chosen, len(part) > 0))
        return compute.accelerator.reduce(total, "sum") if compute.processes > 1 else total

    def accumulate(self, fed: Mapping[str, Tensor]) -> Tensor:
        task, attention = self._losses(fed)
        task = (task * fed["shares"] * fed.get("weights", 1)).sum()
        attention = (attention * fed["shares"]).sum()
        loss = task + self.feed.recipe.objective.attention_weight * attention
        # The processes' gradients get averaged, and we need their sum.
        self.scaler.scale(loss * self.compute.processes).backward()
        return torch.stack([task, attention]).detach()

    def _losses(self, fed: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Each row's task loss and attention loss."""
        recipe, target = self.feed.recipe, fed.get("attention")
        objective = recipe.objective
        batch = Batch(*(fed[name] for name in Batch._fields))
        with self.compute.running():
            if "ratios" in fed:
                logits = interpolated(self._logits_with_partners(batch), fed["ratios"])
            else:
                output = self.model(batch, int(target is not None and objective.head == "standard"))
                logits = output.logits
        given = (logits + fed.get("offsets", 0), fed["targets"])
        values = {name: fed[name] for name in recipe.values}
        task = recipe.loss(*given, **values) if recipe.loss else soft_cross_entropy(*given)
        if target is None:
            return task, torch.zeros_like(task)
        if objective.attention_heads:
            attention = torch.stack([output.layers[-1][:, n] for n in objective.attention_heads], 1)
        else:
            attention = output.attention.unsqueeze(1)
        losses = ATTENTION_LOSSES[objective.attention_loss](attention, target, batch.mask)
        return task, losses * (target.sum(-1) > 0)

    def _logits_with_partners(self, batch: Batch) -> Tensor:
        """A batch's own rows are of like length, and their partners are of any."""
        compute = self.compute
        if compute.settings.speedups and compute.device.type == "cpu" and compute.processes == 1:
            return logits_in_pieces(self.model, batch)
        return self.model(batch).logits
