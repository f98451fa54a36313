"""One update of a model's weights."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from huaslim.core.ragged import Array
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.speedups.replay import WIDTH_STEP, Inputs, Replay
from huaslim.tokens.tokens import Tokens
from huaslim.training import schedule
from huaslim.training.feed import Feed
from huaslim.training.gradient import Gradient
from huaslim.training.recipe import Recipe
from huaslim.training.settings import TrainSettings

_MAX_GRADIENT_NORM = 1.0


class Optimiser:
    def __init__(
        self,
        model: Classifier,
        tokens: Tokens,
        recipe: Recipe,
        settings: TrainSettings,
        compute: Compute,
        seed: int,
    ) -> None:
        self.model, self._settings, self._compute, self._seed = model, settings, compute, seed
        self.steps = schedule.total_steps(len(tokens), settings)
        self._parameters = list(model.parameters())
        self.adam = _adam(self._parameters, settings.weight_decay)
        self.scaler = torch.amp.GradScaler(compute.device.type, enabled=compute.precision == "fp16")
        self._replay = Replay(compute.device) if _can_replay(model, compute) else None
        feed = Feed(tokens, recipe, model.pad_id, compute.device, WIDTH_STEP if self._replay else 1)
        self._gradient = Gradient(_wrapped(model, compute), feed, compute, self.scaler)
        self._rate = torch.zeros((), device=compute.device)  # a recorded step reads it from here

    def update(self, rows: Array, step: int) -> Tensor:
        """The task loss, the attention loss and the gradient's norm, still on the device."""
        self._seed_dropout(step)
        rate = schedule.learning_rate(step, self.steps, self._settings)
        if self._replay:
            self._rate.fill_(rate)
            fed = self._gradient.feed.tensors(rows, np.arange(len(rows)))
            return self._replay(self._recordable_step, fed)
        return self._descend(self._gradient.backward(rows), lr=rate)

    def _recordable_step(self, fed: Inputs) -> Tensor:
        recording = torch.cuda.is_current_stream_capturing()
        return self._descend(self._gradient.accumulate(fed), lr=self._rate, capturable=recording)

    def _descend(self, losses: Tensor, **options: Any) -> Tensor:
        for group in self.adam.param_groups:
            group.update(options)
        self.scaler.unscale_(self.adam)
        norm = torch.nn.utils.clip_grad_norm_(self._parameters, _MAX_GRADIENT_NORM).reshape(1)
        self.scaler.step(self.adam)
        self.scaler.update()
        self.adam.zero_grad()
        # In fp16 an overflowing gradient is routine: the scaler has skipped that step.
        return torch.cat([losses, torch.zeros_like(norm) if self.scaler.is_enabled() else norm])

    def _seed_dropout(self, step: int) -> None:
        """Seeding each step leaves no generator state for a checkpoint to keep."""
        sequence = np.random.SeedSequence([self._seed, step, self._compute.rank])
        kind = self._compute.device.type
        generator = torch.default_generator if kind == "cpu" else getattr(torch, kind)
        generator.manual_seed(int(sequence.generate_state(1)[0]))


def _can_replay(model: Classifier, compute: Compute) -> bool:
    """Transformers' own pass and fp16's scaler both read values back, which no graph can hold."""
    whole = compute.processes == compute.settings.accumulation == 1
    recordable = model.own_pass and compute.precision != "fp16" and not compute.settings.compile
    return compute.device.type == "cuda" and whole and recordable


def _adam(parameters: list[torch.nn.Parameter], weight_decay: float) -> torch.optim.Optimizer:
    groups: list[dict[str, Any]] = [
        {"params": [each for each in parameters if each.ndim > 1]},
        {"params": [each for each in parameters if each.ndim <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, weight_decay=weight_decay, fused=True)


def _wrapped(model: Classifier, compute: Compute) -> Any:
    wrapped: Any = model
    if compute.processes > 1:
        wrapped = compute.accelerator.prepare_model(model)
        compute.accelerator.free_memory()  # or it would hold every model of a search
    return torch.compile(wrapped, dynamic=True) if compute.settings.compile else wrapped
