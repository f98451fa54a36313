"""The training loop that every model goes through."""

import math
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from huaslim.core.errors import HuaslimError
from huaslim.core.files import digest
from huaslim.core.messages import progress
from huaslim.models.classifier import Classifier, new_classifier
from huaslim.models.compute import Compute, explain_memory_errors
from huaslim.models.speedups.allocator import keeping_all_freed_memory
from huaslim.models.speedups.seen_words import only_seen_words
from huaslim.tokens.tokens import Tokens
from huaslim.training import checkpoints, schedule
from huaslim.training.checkpoints import Progress
from huaslim.training.recipe import Recipe
from huaslim.training.settings import TrainSettings
from huaslim.training.step import Step

_CURVE_POINTS = 40
_STEPS_UNREAD = 100  # reading a loss makes the host wait for the GPU, so it is done seldom
_MAX_GRADIENT_NORM = 1.0
_LESS_MEMORY = "Raise accumulation, or lower batch_size or max_tokens."


class Trained(NamedTuple):
    classifier: Classifier
    curve: list[dict[str, float]]  # step, task_loss, attention_loss


@dataclass(frozen=True)
class Trainer:
    """Trains models. With a `checkpoints` folder, a run that was cut off resumes from there."""

    settings: TrainSettings
    compute: Compute
    seed: int
    checkpoints: Path | None = None

    def train(self, tokens: Tokens, recipe: Recipe, name: str) -> Trained:
        model = new_classifier(
            self.settings.model, tokens.classes, recipe.objective.head, self.seed
        )
        return self.fit(model, tokens, recipe, name)

    def fit(self, model: Classifier, tokens: Tokens, recipe: Recipe, name: str) -> Trained:
        heads = model.config.num_attention_heads
        if max(recipe.objective.attention_heads, default=0) >= heads:
            raise HuaslimError(f"this encoder has {heads} heads. Number stacey.heads from 0.")
        tokens = recipe.inputs or tokens
        self.compute.say(f"Training {name} on {len(tokens):,} rows ({self.compute})")
        device, steps = self.compute.device, schedule.total_steps(len(tokens), self.settings)
        path = self._checkpoint_path(model, tokens, recipe)
        with ExitStack() as stack:
            stack.enter_context(explain_memory_errors(_LESS_MEMORY))
            stack.enter_context(torch.random.fork_rng([device] if device.type == "cuda" else []))
            if self.compute.settings.speedups:
                left = schedule.weight_left(steps, self.settings)
                stack.enter_context(only_seen_words(model.network, tokens.ids, model.pad_id, left))
                if device.type == "cpu":
                    stack.enter_context(keeping_all_freed_memory())
            curve = self._optimise(model.on(self.compute).train(), tokens, recipe, name, path)
        model.zero_grad()
        return Trained(model.eval(), curve)

    def _optimise(
        self, model: Classifier, tokens: Tokens, recipe: Recipe, name: str, path: Path | None
    ) -> list[dict[str, float]]:
        compute, steps = self.compute, schedule.total_steps(len(tokens), self.settings)
        parameters, optimizer = list(model.parameters()), self._optimizer(model)
        scaler = torch.amp.GradScaler(compute.device.type, enabled=compute.precision == "fp16")
        state = Progress()
        if path is not None and path.exists():
            state = checkpoints.load_checkpoint(path, model, optimizer)
            scaler.load_state_dict(state.scaler)
            compute.say(f"Resuming from step {state.step:,} of {steps:,}")
        step = Step(self._wrapped(model), model.pad_id, tokens, recipe, compute, scaler)
        grouped = compute.settings.length_groups
        batches = schedule.batches(
            tokens.lengths, self.settings, self.seed, state.step, grouped=grouped
        )
        saved_at, unread = time.monotonic(), []
        with progress(name, steps, done=state.step, show=compute.is_main) as bar:
            for number, rows in enumerate(batches, state.step):
                self._seed_dropout(number)
                for group in optimizer.param_groups:
                    group["lr"] = schedule.learning_rate(number, steps, self.settings)
                losses = step.backward(rows)
                scaler.unscale_(optimizer)
                norm = torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM)
                unread.append(torch.cat([losses, norm.reshape(1)]))
                scaler.step(optimizer)
                scaler.update()
                optimizer.zero_grad()
                bar.update()
                finished = number + 1 == steps
                due = time.monotonic() - saved_at >= compute.settings.checkpoint_seconds
                if due or finished or len(unread) == _STEPS_UNREAD:
                    for *losses_read, norm_read in torch.stack(unread).tolist():
                        # In fp16 an overflowing gradient is routine: the scaler skips that step.
                        _record(state, losses_read, 0 if scaler.is_enabled() else norm_read, steps)
                    unread.clear()
                if due or finished:
                    if path is not None and compute.is_main:
                        state.scaler = scaler.state_dict()
                        kept = None if finished else optimizer
                        checkpoints.save_checkpoint(path, model, kept, state)
                    saved_at = time.monotonic()
        return state.curve

    def _optimizer(self, model: Classifier) -> torch.optim.Optimizer:
        matrices = [parameter for parameter in model.parameters() if parameter.ndim > 1]
        vectors = [parameter for parameter in model.parameters() if parameter.ndim <= 1]
        groups: list[dict[str, Any]] = [
            {"params": matrices},
            {"params": vectors, "weight_decay": 0.0},
        ]
        return torch.optim.AdamW(groups, weight_decay=self.settings.weight_decay, fused=True)

    def _wrapped(self, model: Classifier) -> Any:
        wrapped: Any = model
        if self.compute.processes > 1:
            wrapped = self.compute.accelerator.prepare_model(model)
            self.compute.accelerator.free_memory()  # or it would hold every model of a search
        return torch.compile(wrapped, dynamic=True) if self.compute.settings.compile else wrapped

    def _seed_dropout(self, step: int) -> None:
        """Seeding each step leaves no generator state for a checkpoint to keep."""
        sequence = np.random.SeedSequence([self.seed, step, self.compute.rank])
        seed = int(sequence.generate_state(1)[0])
        kind = self.compute.device.type
        (torch.default_generator if kind == "cpu" else getattr(torch, kind)).manual_seed(seed)

    def _checkpoint_path(self, model: Classifier, tokens: Tokens, recipe: Recipe) -> Path | None:
        if self.checkpoints is None:
            return None
        key = digest(
            checkpoints.code_checksum(),
            checkpoints.tensors_checksum(model.state_dict()),
            model.config.to_json_string(),
            *(tokens.ids, tokens.type_ids, tokens.bounds, tokens.labels),
            recipe.checksum,
            self.settings.model_dump(),
            self.compute.settings.model_dump(exclude={"checkpoint_seconds"}),
            [self.seed, self.compute.device.type, self.compute.precision, self.compute.processes],
        )
        return self.checkpoints / f"{key}.safetensors"


def _record(state: Progress, losses: list[float], gradient_norm: float, steps: int) -> None:
    if not math.isfinite(sum(losses) + gradient_norm):
        raise HuaslimError(
            f"the loss or its gradient turned NaN or infinite at step {state.step + 1:,}. "
            "Lower the learning rate or the attention weight, or set precision to fp32."
        )
    state.step += 1
    task, attention, count = (sum(pair) for pair in zip(state.window, [*losses, 1], strict=True))
    state.window = [task, attention, count]
    if state.step % math.ceil(steps / _CURVE_POINTS) == 0 or state.step == steps:
        point = {"task_loss": task / count, "attention_loss": attention / count}
        state.curve.append({"step": state.step, **point})
        state.window = [0.0, 0.0, 0.0]
