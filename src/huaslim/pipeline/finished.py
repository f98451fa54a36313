"""Trainings that have finished, each named by all that it depends on.

DVC reruns a whole stage, and a stage may train many models. This spares those that did not change.
"""

import shutil
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from huaslim.core.arrays import Array
from huaslim.core.files import digest, read_json, source_checksum, write_json
from huaslim.data.examples import Examples
from huaslim.models.inference import attention_by_head, attention_by_layer
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trained, Trainer
from huaslim.pipeline.loading import Predictions
from huaslim.pipeline.paths import SAMPLE, Paths, kept_work


class FinishedRuns:
    def __init__(self, paths: Paths, trainer: Trainer, tokens: Tokens) -> None:
        self._paths, self._trainer, self._tokens = paths, trainer, tokens

    def model(
        self, out: Path, recipe: Recipe, train: Callable[[], Trained], method: str, weights: bool
    ) -> None:
        """Fills `out` with the model's predictions and, if `weights`, with the model."""

        def save(folder: Path, made: tuple[Trained, Predictions]) -> None:
            made[1].save(folder, self._paths)
            if weights and not recipe.system:  # a system's last model is no use alone
                self._trainer.save(
                    folder / "model", made[0].classifier, self._tokens, method=method
                )

        splits = [self._paths.tokens(split).read_bytes() for split in self._paths.splits()]
        code = source_checksum("pipeline/finished.py", "pipeline/loading.py")
        key = f"{method}-{digest(recipe.checksum, code, self._paths.origin, weights, *splits)}"
        folder = self._folder(key, lambda: (trained := train(), self._predict(trained)), save)
        self._trainer.forget_checkpoints()
        if self._trainer.compute.is_main:
            shutil.copytree(folder, out, dirs_exist_ok=True)

    def result(self, key: str, compute: Callable[[], Array | dict[str, Any]]) -> Any:
        """Of a search, or of a bias-only model."""

        def save(folder: Path, value: Array | dict[str, Any]) -> None:
            write_json(folder / "result.json", value if isinstance(value, dict) else value.tolist())

        value = read_json(self._folder(key, compute, save) / "result.json")
        return value if isinstance(value, dict) else np.array(value)

    @cached_property
    def _identity(self) -> str:
        return self._trainer.identity(self._trainer.untrained(self._tokens), self._tokens)

    def _folder(self, key: str, make: Callable[[], Any], save: Callable[[Path, Any], None]) -> Path:
        folder, compute = (
            kept_work() / "finished" / f"{key}-{self._identity}",
            self._trainer.compute,
        )
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Processes of one training must go in together. Separate jobs wait for the first.
        with nullcontext() if compute.processes > 1 else FileLock(f"{folder}.lock"):
            if not all(compute.gather([folder.exists()])):
                value, draft = make(), folder.with_name(f".partial-{folder.name}")
                if compute.is_main:
                    shutil.rmtree(draft, ignore_errors=True)
                    save(draft, value)
                    draft.rename(folder)
        compute.gather([])
        return folder

    def _predict(self, trained: Trained) -> Predictions:
        paths, trainer, model, logits = self._paths, self._trainer, trained.classifier, {}
        for split in paths.scored_splits():
            if model.reads_windows or trained.as_read:
                rows = Examples.load(paths.rows(split))
                rows = trained.as_read(rows) if trained.as_read else rows
                logits[split] = trainer.logits_on(model, Tokenizer.load(paths.tokenizer), rows)
            else:
                logits[split] = trainer.logits(model, Tokens.load(paths.tokens(split)))
        sample = (model, Tokens.load(paths.tokens(SAMPLE)), trainer.compute)
        layers, heads = attention_by_layer(*sample), attention_by_head(*sample)
        return Predictions(logits, layers, heads, trained.curve)
