"""The thing examined: texts in, probabilities out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.models.tokens import Tokens

Answer = Callable[[list[Row]], Array]  # [rows, classes]
Attend = Callable[[Examples], tuple[Tokens, Array]]  # each token's share of the attention


def rows_in(examples: Examples) -> list[Row]:
    return list(zip(*examples.as_saved, strict=True))


def examples_of(rows: list[Row], fields: int) -> Examples:
    blank = [""] * len(rows)
    return Examples(blank, tuple([row[side] for row in rows] for side in range(fields)), blank)


@dataclass
class ModelUnderTest:
    """A model that is never asked about a text twice, nor about more than `budget` in all."""

    classes: list[str]
    answer: Answer
    attend: Attend | None = None
    max_tokens: int | None = None
    budget: int | None = None
    # For each row that it cuts, how many characters it reads of each text.
    reach: Callable[[Examples], dict[int, list[int]]] | None = None
    # The share of the time allowed for the stress tests that these texts would take.
    cost: Callable[[list[Row]], float] | None = None
    rows_are_unseen: bool = True  # whether it is known not to have trained on the held-out rows
    finish: Callable[[], list[str]] = list  # called once it has been asked all; gives warnings
    _known: dict[Row, Array] = field(default_factory=dict)

    @property
    def asked(self) -> int:
        return len(self._known)

    def affords(self, rows: Iterable[Row], share: float = 1) -> bool:
        """Whether these fit in that share of what is left."""
        new = len(set(rows) - self._known.keys())
        return self.budget is None or new <= share * (self.budget - self.asked)

    def __call__(self, rows: list[Row]) -> Array:
        if not self.affords(rows):
            raise HuaslimError(f"a budget of {self.budget:,} texts is too small. Raise --budget.")
        if new := [row for row in dict.fromkeys(rows) if row not in self._known]:
            self._known.update(zip(new, self.answer(new), strict=True))
        return np.array([self._known[row] for row in rows]).reshape(len(rows), len(self.classes))

    def probabilities(self, examples: Examples) -> pd.DataFrame:
        return pd.DataFrame(self(rows_in(examples)), columns=self.classes)

    def labels(self, rows: list[Row]) -> Array:
        """A text that the model refused gets no label, and so counts as a wrong answer."""
        scores = self(rows)
        return np.where(scores.any(1), np.array(self.classes)[scores.argmax(1)], "")

    def right(self, examples: Examples) -> Array:
        return np.asarray(self.labels(rows_in(examples)) == np.array(examples.labels))
