"""Everything that sets one method's training apart from plain fine-tuning."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from huaslim.core.artifacts import list_column, matrix_column, read_artifact, write_artifact
from huaslim.core.files import digest
from huaslim.core.ragged import Array, select
from huaslim.core.settings import Settings
from huaslim.models.settings import Head
from huaslim.tokens.tokens import Tokens

_PER_ROW = ("targets", "offsets", "weights")
_PER_TOKEN = ("attention", "ids")


class Objective(Settings):
    head: Head = "standard"
    divide_by_weights: bool = False  # divide a batch's loss by its weights, not by its rows
    attention_loss: Literal["mean-squared", "summed-squared", "kl"] = "mean-squared"
    attention_weight: float = 0.0
    # Last-layer heads to supervise one by one. With none: the attention behind the prediction.
    attention_heads: tuple[int, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """The loss is weights x CE(softmax(logits + offsets), targets), plus an attention loss."""

    objective: Objective = field(default_factory=Objective)
    targets: Array | None = None  # [rows, classes]; by default the gold label
    offsets: Array | None = None  # [rows, classes]; added in training only
    weights: Array | None = None  # [rows]
    attention: Array | None = None  # per token; a row of zeros has no attention loss
    ids: Array | None = None  # per token; what the model reads in place of the text's own

    @property
    def arrays(self) -> dict[str, Array]:
        found = {name: getattr(self, name) for name in (*_PER_ROW, *_PER_TOKEN)}
        return {name: array for name, array in found.items() if array is not None}

    @property
    def is_plain(self) -> bool:
        return not self.arrays and self.objective == Objective()

    @property
    def checksum(self) -> str:
        return digest(self.objective.model_dump(), list(self.arrays), *self.arrays.values())

    def take(self, rows: Array, tokens: Tokens) -> "Recipe":
        places, _ = select(tokens.bounds, rows)
        arrays: dict[str, Any] = {
            name: array[rows if name in _PER_ROW else places] for name, array in self.arrays.items()
        }
        return replace(self, **arrays)

    def save(self, path: Path, tokens: Tokens) -> None:
        columns = {"id": tokens.example_ids}
        for name, array in self.arrays.items():
            array = array if name == "ids" else array.astype(np.float32)
            if name in _PER_TOKEN:
                columns[name] = list_column(array, tokens.bounds)
            else:
                columns[name] = matrix_column(array.reshape(len(tokens), -1))
        objective = self.objective.model_dump()
        write_artifact(path, "a recipe", columns, rows=tokens.rows, objective=objective)

    @classmethod
    def load(cls, path: Path, tokens: Tokens) -> "Recipe":
        stored = read_artifact(path, "a recipe", rows=tokens.rows)
        arrays = {
            name: stored.matrix(name) if name in ("targets", "offsets") else stored.flat(name)
            for name in (*_PER_ROW, *_PER_TOKEN)
            if stored.has(name)
        }
        return cls(Objective.parse(stored.about["objective"]), **arrays)
