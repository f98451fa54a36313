"""Everything that sets one method's training apart from plain fine-tuning."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

from huaslim.core.arrays import Array, select
from huaslim.core.files import digest
from huaslim.core.settings import Head, LayerStart, Settings
from huaslim.models.tokens import Tokens

if TYPE_CHECKING:
    from huaslim.models.trainer import Trained

_ARRAYS = ("targets", "offsets", "weights", "attention", "minority")


class Objective(Settings):
    head: Head = "standard"
    layer_start: LayerStart = "random"
    attention_loss: Literal["mean-squared", "summed-squared", "kl", "tags"] = "mean-squared"
    attention_weight: float = 0.0
    # Last-layer heads to supervise one by one. With none: the attention behind the prediction.
    attention_heads: tuple[int, ...] = ()
    mixing: float = 0.0  # the most of a minority row that is mixed into another


class System(Protocol):
    """Several models that train in turn."""

    @property
    def checksum(self) -> str: ...
    def train(self) -> "Trained": ...


@dataclass(frozen=True)
class Recipe:
    """The loss is weights x CE(softmax(logits + offsets), targets), plus an attention loss."""

    objective: Objective = field(default_factory=Objective)
    targets: Array | None = None  # [rows, classes]; by default the gold label
    offsets: Array | None = None  # [rows, classes]; added in training only
    weights: Array | None = None  # [rows]
    attention: Array | None = None  # for each token read; a row of zeros has no attention loss
    minority: Array | None = None  # [rows]; every other row is mixed with one of these
    inputs: Tokens | None = None  # the rows to train on, where they are edited or fewer
    readout: Array | None = None  # [classes, hidden + 1]: a fitted head, and nothing to train
    windows: bool = False  # whether the model is to read long texts piece by piece
    system: System | None = None  # in place of all the above
    remark: str = ""  # what the method decided, in words

    @property
    def arrays(self) -> dict[str, Array]:
        return {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}

    @property
    def is_plain(self) -> bool:
        is_whole = self.inputs is None and self.readout is None and self.system is None
        return not self.arrays and is_whole and self.objective == Objective()

    @property
    def checksum(self) -> str:
        stored = (array.astype(np.float32) for array in self.arrays.values())
        inputs = self.inputs and self.inputs.checksum
        own = (self.objective.model_dump(), inputs, self.readout, self.windows)
        return digest(*own, self.system and self.system.checksum, list(self.arrays), *stored)

    def masked_percent(self, tokens: Tokens) -> float | None:
        """How much of the training text it has changed token for token."""
        if self.inputs is None or self.inputs.ids.shape != tokens.ids.shape:
            return None
        return float(100 * (self.inputs.ids != tokens.ids)[tokens.in_text].mean())

    def take(self, rows: Array, tokens: Tokens) -> "Recipe":
        places, _ = select((self.inputs or tokens).bounds, rows)
        arrays: dict[str, Any] = {
            name: array[places if name == "attention" else rows]
            for name, array in self.arrays.items()
        }
        return replace(self, inputs=self.inputs.take(rows) if self.inputs else None, **arrays)
