"""The gradient of one global batch, however it is split among processes and micro-batches.

Nothing here reads a value back from the device, so the host can run ahead of a GPU.
"""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from huaslim.core.ragged import Array
from huaslim.models.batch import Batch
from huaslim.models.compute import Compute
from huaslim.models.speedups.pieces import logits_in_pieces
from huaslim.training.feed import Feed
from huaslim.training.losses import ATTENTION_LOSSES, interpolated, soft_cross_entropy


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
        objective, target = self.feed.recipe.objective, fed.get("attention")
        batch = Batch(*(fed[name] for name in Batch._fields))
        with self.compute.running():
            if "ratios" in fed:
                logits = interpolated(self._logits_with_partners(batch), fed["ratios"])
            else:
                output = self.model(batch, int(target is not None and objective.head == "standard"))
                logits = output.logits
        task = soft_cross_entropy(logits + fed.get("offsets", 0), fed["targets"])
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
