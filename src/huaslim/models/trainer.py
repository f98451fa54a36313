"""The training loop that every model goes through."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from huaslim.core.arrays import Array
from huaslim.core.files import code_checksum, digest
from huaslim.core.messages import HuaslimError, progress
from huaslim.core.process import keeping_all_freed_memory
from huaslim.core.settings import Head, TrainSettings
from huaslim.data.examples import Examples
from huaslim.models import checkpoints, schedule
from huaslim.models.batch import Padding
from huaslim.models.checkpoints import Progress
from huaslim.models.classifier import Classifier, new_classifier, with_own_head
from huaslim.models.compute import Compute, explain_memory_errors
from huaslim.models.frozen import with_readout
from huaslim.models.inference import logits_on, predict_logits
from huaslim.models.loss import Feed, Gradient
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.recipe import Recipe
from huaslim.models.saving import Saved, save_model
from huaslim.models.speedups import WIDTH_STEP, Inputs, Replay, only_seen_words
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens

_CURVE_POINTS = 40
_STARTING_ROWS = 32  # a batch tells the first token from the others
_STEPS_UNREAD = 100  # reading a loss makes the host wait for the GPU, so it is done seldom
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
    written: list[Path] = field(default_factory=list, compare=False)

    def untrained(self, tokens: Tokens, head: Head = "standard") -> Classifier:
        build = with_own_head if self.settings.keep_head else new_classifier
        return build(self.settings.model, tokens.classes, head, self.seed)

    def train(self, tokens: Tokens, recipe: Recipe, name: str) -> Trained:
        if recipe.readout is None:
            trained = self.fit(self._starting(tokens, recipe), tokens, recipe, name)
        else:
            trained = Trained(with_readout(self.settings.model, tokens.classes, recipe.readout), [])
        trained.classifier.reads_windows = recipe.windows
        return trained

    def _starting(self, tokens: Tokens, recipe: Recipe) -> Classifier:
        model = self.untrained(tokens, recipe.objective.head)
        model.start_at_prior(torch.from_numpy(_prior_left(recipe.inputs or tokens, recipe)).float())
        if model.layer and recipe.objective.layer_start == "first-token":
            rows = np.random.default_rng(self.seed).permutation(len(tokens))[:_STARTING_ROWS]
            batch = Padding.of(tokens, rows).batch(model.pad_id, torch.device("cpu"))
            model.start_at_first_token(batch)
        return model

    def logits(self, model: Classifier, tokens: Tokens) -> Array:
        return predict_logits(model, tokens, self.compute)

    def logits_on(self, model: Classifier, tokenizer: Tokenizer, examples: Examples) -> Array:
        return logits_on(model, tokenizer, examples, self.compute)

    def fit(self, model: Classifier, tokens: Tokens, recipe: Recipe, name: str) -> Trained:
        tokens = recipe.inputs or tokens
        self.compute.say(f"Training {name} on {len(tokens):,} rows ({self.compute})")
        path = None
        if self.checkpoints:
            key = digest(self._identity(model, tokens), recipe.checksum)
            self.written.append(path := self.checkpoints / f"{key}.safetensors")
        with self.optimizing(model, tokens, recipe) as optimizer:
            curve = self._run(optimizer, tokens, name, path)
        model.zero_grad()
        return Trained(model.eval(), curve)

    @contextmanager
    def optimizing(
        self, model: Classifier, tokens: Tokens, recipe: Recipe
    ) -> Iterator["Optimizer"]:
        heads, device = model.config.num_attention_heads, self.compute.device
        if max(recipe.objective.attention_heads, default=0) >= heads:
            raise HuaslimError(f"this encoder has {heads} heads. Number stacey.heads from 0.")
        with ExitStack() as stack:
            stack.enter_context(explain_memory_errors(_LESS_MEMORY))
            stack.enter_context(torch.random.fork_rng([device] if device.type == "cuda" else []))
            if self.settings.frozen_layers:
                model.freeze(self.settings.frozen_layers)
            elif self.compute.settings.speedups:
                left = schedule.weight_left(len(tokens), self.settings)
                stack.enter_context(only_seen_words(model.network, tokens.ids, model.pad_id, left))
            if self.compute.settings.speedups and device.type == "cpu":
                stack.enter_context(keeping_all_freed_memory())
            model.on(self.compute).train()
            yield Optimizer(model, tokens, recipe, self.settings, self.compute, self.seed)

    def batches(self, tokens: Tokens, start: int = 0) -> Iterator[Array]:
        grouped = self.compute.settings.length_groups
        return schedule.batches(tokens.lengths, self.settings, self.seed, start, grouped=grouped)

    def _identity(self, start: Classifier, tokens: Tokens) -> str:
        """A checksum of all that a run from these weights depends on, but for its recipe."""
        return digest(
            [code_checksum(__name__), version("torch"), version("transformers")],
            checkpoints.tensors_checksum(start.state_dict()),
            start.config.to_json_string(),
            tokens.checksum,
            self.settings.model_dump(),
            self.compute.settings.model_dump(exclude={"checkpoint_seconds"}),
            [self.seed, self.compute.device.type, self.compute.precision, self.compute.processes],
        )

    def save(self, folder: Path, model: Classifier, tokens: Tokens, **about: Any) -> None:
        """As a Hugging Face folder. `tokens` are those that it was trained on."""
        about |= {"encoder": self.settings.model, "seed": self.seed, "rows": len(tokens)}
        tokenizer = load_tokenizer(self.settings.model, self.settings.max_tokens)
        save_model(folder, Saved(model, tokenizer, about | {"paired": bool(tokens.fields.max())}))

    def forget_checkpoints(self) -> None:
        self.compute.gather([])  # another process may still be reading one
        for path in self.written if self.compute.is_main else ():
            path.unlink(missing_ok=True)

    def _run(
        self, optimizer: "Optimizer", tokens: Tokens, name: str, path: Path | None
    ) -> list[dict[str, float]]:
        compute, steps, state = self.compute, optimizer.steps, Progress()
        if path is not None and path.exists():
            state = checkpoints.load_checkpoint(path, optimizer.model, optimizer.adam)
            optimizer.scaler.load_state_dict(state.scaler)
            compute.say(f"Resuming from step {state.step:,} of {steps:,}")
        saved_at, unread = time.monotonic(), list[Any]()
        with progress(name, steps, done=state.step, show=compute.is_main) as bar:
            for number, rows in enumerate(self.batches(tokens, state.step), state.step):
                unread.append(optimizer.update(rows, number))
                bar.update()
                finished = number + 1 == steps
                due = time.monotonic() - saved_at >= compute.settings.checkpoint_seconds
                if due or finished or len(unread) == _STEPS_UNREAD:
                    for values in torch.stack(unread).tolist():
                        _record(state, values, steps)
                    unread.clear()
                if due or finished:
                    if path is not None and compute.is_main:
                        state.scaler = optimizer.scaler.state_dict()
                        adam = None if finished else optimizer.adam
                        checkpoints.save_checkpoint(path, optimizer.model, adam, state)
                    saved_at = time.monotonic()
        return state.curve


def _prior_left(tokens: Tokens, recipe: Recipe) -> Array:
    """Each class's count, over the count that the offsets alone would predict."""
    shape = (len(tokens), len(tokens.classes))
    weights = np.ones(len(tokens)) * recipe.arrays.get("weights", 1)
    predicted = weights @ softmax(np.zeros(shape) + recipe.arrays.get("offsets", 0), 1)
    return np.asarray((np.bincount(tokens.labels, weights, shape[1]) + 1) / (predicted + 1))


def _record(state: Progress, values: list[float], steps: int) -> None:
    if not math.isfinite(sum(values)):
        raise HuaslimError(
            f"the loss or its gradient turned NaN or infinite at step {state.step + 1:,}. "
            "Lower the learning rate or the attention weight, or set precision to fp32."
        )
    state.step += 1
    task, attention, count = map(sum, zip(state.window, [*values[:2], 1], strict=True))
    state.window = [task, attention, count]
    if state.step % math.ceil(steps / _CURVE_POINTS) == 0 or state.step == steps:
        point = {"task_loss": task / count, "attention_loss": attention / count}
        state.curve.append({"step": state.step, **point})
        state.window = [0.0, 0.0, 0.0]


_MAX_GRADIENT_NORM = 1.0


class Optimizer:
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
