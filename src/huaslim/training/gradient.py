"""The gradient of one global batch, however it is split among processes and micro-batches.

Nothing here reads a value back from the device, so the host can run ahead of a GPU.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from huaslim.core.ragged import Array
from huaslim.models.batch import Batch, to_device
from huaslim.models.compute import Compute
from huaslim.tokens.tokens import Tokens
from huaslim.training.losses import ATTENTION_LOSSES, soft_cross_entropy
from huaslim.training.recipe import Recipe


@dataclass(frozen=True)
class Gradient:
    model: Any  # a Classifier, perhaps compiled or wrapped for several processes
    pad_id: int
    tokens: Tokens
    recipe: Recipe
    compute: Compute
    scaler: torch.amp.GradScaler

    def backward(self, rows: Array) -> Tensor:
        """Accumulate gradients. Returns the batch's task loss and unweighted attention loss."""
        compute, objective = self.compute, self.recipe.objective
        weights = np.ones(len(rows)) if self.recipe.weights is None else self.recipe.weights[rows]
        weights = weights / len(rows)  # of the whole batch, so that its parts add up to the same
        mine = np.arange(len(rows))[compute.rank :: compute.processes]
        parts = np.array_split(mine, max(min(compute.settings.accumulation, len(mine)), 1))
        total = torch.zeros(2, device=compute.device)
        for part in parts:
            exchanges = part is parts[-1] or compute.processes == 1
            with nullcontext() if exchanges else compute.accelerator.no_sync(self.model):
                # A process with no rows must still join the gradient exchange.
                chosen, present = (part, 1) if len(part) else (np.arange(1), 0)
                task, attention = self.losses(rows[chosen])
                task = (task * self._tensor(weights[chosen])).sum() * present
                attention = attention.sum() * present / len(rows)
                loss = task + objective.attention_weight * attention
                # The processes' gradients get averaged, and we need their sum.
                self.scaler.scale(loss * compute.processes).backward()
            total += torch.stack([task, attention]).detach()
        return compute.accelerator.reduce(total, "sum") if compute.processes > 1 else total

    def losses(self, rows: Array) -> tuple[Tensor, Tensor]:
        """Each row's task loss and attention loss."""
        recipe, objective = self.recipe, self.recipe.objective
        batch = Batch.of(self.tokens, rows, self.pad_id, self.compute.device)
        supervises_encoder = recipe.attention is not None and objective.head == "standard"
        with self.compute.running():
            output = self.model(batch, int(supervises_encoder))
        logits = output.logits
        if recipe.offsets is not None:
            logits = logits + self._tensor(recipe.offsets[rows])
        if recipe.targets is None:
            targets = self.tokens.labels[rows, None] == np.arange(logits.shape[1])
        else:
            targets = recipe.targets[rows]
        task = soft_cross_entropy(logits, self._tensor(targets))
        if recipe.attention is None:
            return task, torch.zeros_like(task)
        if objective.attention_heads:
            attention = torch.stack([output.layers[-1][:, n] for n in objective.attention_heads], 1)
        else:
            attention = output.attention.unsqueeze(1)
        target = batch.padded(recipe.attention)
        losses = ATTENTION_LOSSES[objective.attention_loss](attention, target, batch.mask)
        return task, losses * (target.sum(-1) > 0)

    def _tensor(self, values: Array) -> Tensor:
        return to_device(values.astype(np.float32), self.compute.device)
