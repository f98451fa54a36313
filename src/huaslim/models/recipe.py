"""Everything that sets one method's training apart from plain fine-tuning, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.artifacts import list_column, matrix_column, read_artifact, write_artifact
from huaslim.core.files import code_checksum, digest
from huaslim.core.settings import Head, LayerStart, Settings
from huaslim.models.tokens import Tokens

_ARRAYS = ("targets", "offsets", "weights", "attention", "minority")
KIND = "training targets"


class Objective(Settings):
    head: Head = "standard"
    layer_start: LayerStart = "random"
    attention_loss: Literal["mean-squared", "summed-squared", "kl", "tags"] = "mean-squared"
    attention_weight: float = 0.0
    # Last-layer heads to supervise one by one. With none: the attention behind the prediction.
    attention_heads: tuple[int, ...] = ()
    mixing: float = 0.0  # the most of a minority row that is mixed into another


@dataclass(frozen=True)
class Recipe:
    """The loss is weights x CE(softmax(logits + offsets), targets), plus an attention loss.

    A method's own `loss` takes the place of CE. It is given a batch's logits and targets, and its
    `values` by name, and returns a loss for each row.
    """

    objective: Objective = field(default_factory=Objective)
    targets: Array | None = None  # [rows, classes]; by default the gold label
    offsets: Array | None = None  # [rows, classes]; added in training only
    weights: Array | None = None  # [rows]
    attention: Array | None = None  # for each token read; a row of zeros has no attention loss
    minority: Array | None = None  # [rows]; every other row is mixed with one of these
    values: Mapping[str, Array] = field(default_factory=dict)  # each [rows], such as beta
    loss: "partial[Any] | None" = None  # of a module's function, with settings as keywords
    inputs: Tokens | None = None  # the rows to train on, where they are edited or fewer
    readout: Array | None = None  # [classes, hidden + 1]: a fitted head, and nothing to train
    windows: bool = False  # whether the model is to read long texts piece by piece
    remark: str = ""  # what the method decided, in words
    removed: tuple[str, ...] = ()  # the audit's shortcuts that it works against
    strength: float = 1.0  # of that

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """In float32, as they are stored and trained on."""
        given = {name: getattr(self, name) for name in _ARRAYS} | dict(self.values)
        return {
            name: array.astype(np.float32) for name, array in given.items() if array is not None
        }

    @property
    def is_plain(self) -> bool:
        is_whole = self.inputs is None and self.readout is None and self.loss is None
        return not self.arrays and is_whole and self.objective == Objective()

    @property
    def checksum(self) -> str:
        inputs = self.inputs and self.inputs.checksum
        return digest(self._about(), inputs, *self.arrays.values())

    def _about(self) -> dict[str, Any]:
        about: dict[str, Any] = {"objective": self.objective.model_dump(), "windows": self.windows}
        about["arrays"] = [[name, array.ndim] for name, array in self.arrays.items()]
        about["readout"] = None if self.readout is None else self.readout.tolist()
        if self.loss:  # with its code, so that an edit to that makes the file differ
            module, name = self.loss.func.__module__, self.loss.func.__name__
            about["loss"] = [module, name, self.loss.keywords, code_checksum(module)]
        return about

    def save(self, path: Path, tokens: Tokens, **about: Any) -> None:
        """A row for each training row. The same recipe gives the same bytes."""
        columns = self.inputs.columns() if self.inputs else {"id": tokens.example_ids}
        for name, array in self.arrays.items():
            if name == "attention":
                columns[name] = list_column(array, (self.inputs or tokens).bounds)
            else:
                columns[name] = matrix_column(array) if array.ndim > 1 else array
        write_artifact(
            path, KIND, columns, rows=tokens.rows, classes=tokens.classes, **self._about(), **about
        )

    @classmethod
    def load(cls, path: Path, tokens: Tokens) -> "Recipe":
        stored = read_artifact(path, KIND, rows=tokens.rows, classes=tokens.classes)
        about, given, values = stored.about, dict[str, Any](), dict[str, Array]()
        for name, axes in about["arrays"]:
            read = stored.flat if name == "attention" else stored.column
            (given if name in _ARRAYS else values)[name] = (stored.matrix if axes > 1 else read)(
                name
            )
        if "loss" in about:
            module, name, keywords, _ = about["loss"]
            given["loss"] = partial(getattr(import_module(module), name), **keywords)
        given["readout"] = about["readout"] and np.array(about["readout"])
        given["inputs"] = Tokens.of(stored) if stored.has("ids") else None
        return cls(
            Objective.parse(about["objective"]), values=values, windows=about["windows"], **given
        )
