"""The candidate that keeps all that the encoder knows: only a linear head is trained."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.finder.neutralising import Edited
from huaslim.methods.auto.judging import Judge, first_not_beaten
from huaslim.methods.auto.readout import Readout, fit_readout, sharpness, suspect_shifts
from huaslim.methods.method import Materials

# In order of preference: the simplest head, and then the blindest.
_FREEDOMS, _ERASURES = (0.1, 1.0, 10.0, 100.0), (1.0, 0.0)
CHARACTERS_PER_TOKEN = 4
_FOR_SHIFTS = 0.25  # of the budget, to read some rows with another's suspects


@dataclass(frozen=True)
class FrozenCandidate:
    materials: Materials
    edited: Edited  # the training rows less their suspects
    spread: Edited  # the same, with those of a random row
    budget: int  # tokens
    balance: bool

    def vectors(self, rows: Examples, budget: int | None = None) -> Array:
        windows = self.materials.tokenizer.windows(rows, [])
        windows = windows.within(budget) if budget else windows
        return windows.mean(self.materials.frozen(windows.tokens))

    @cached_property
    def _rows(self) -> Array:
        """Where even one window of each is too much, the commonest labels give up rows."""
        tokens = self.materials.tokens
        order = np.random.default_rng(self.materials.seed).permutation(len(tokens))
        turns = pd.Series(tokens.labels[order]).groupby(tokens.labels[order]).cumcount()
        order = order[np.argsort(turns, kind="stable")] if self.balance else order
        affordable = np.cumsum(tokens.lengths[order]) <= self.budget
        return np.union1d(order[affordable], order[np.unique(tokens.labels[order], True)[1]])

    @property
    def rows_read(self) -> int:
        return len(self._rows)

    @cached_property
    def _vectors(self) -> Array:
        return self.vectors(self.edited.examples.take(self._rows), self.budget)

    @cached_property
    def _shifts(self) -> Array:
        """A suspect also dilutes its text. Measured in its own rows, which mostly have one label,
        that would pass for its direction, and a head blind to both would have to reward it."""
        rows = np.random.default_rng(self.materials.seed).permutation(self._rows)
        spread, added = self.spread.examples, self.spread.added
        lengths = np.cumsum([len(spread.texts[0][row]) for row in rows]) / CHARACTERS_PER_TOKEN
        rows = rows[: max(np.searchsorted(lengths, _FOR_SHIFTS * self.budget), 1)]
        names = sorted({name for row in rows for name in added[row]})
        if not names:
            return np.zeros((0, self._vectors.shape[1]))
        present = np.array([np.isin(names, added[row]) for row in rows], dtype=float)
        before, after = (self.vectors(each.take(rows)) for each in (spread, self.edited.examples))
        return suspect_shifts(before - after, present)

    def fit(self, rows: Array, freedom: float, erasure: float) -> Readout:
        labels = self.materials.tokens.labels[self._rows]
        seen = np.isin(self._rows, rows)
        seen |= ~np.isin(labels, labels[seen])  # a head needs a row of every label
        options = {"freedom": freedom, "erasure": erasure}
        return fit_readout(
            self._vectors[seen], labels[seen], self._shifts, balance=self.balance, **options
        )

    def best(self, fit_rows: Array, judge: Judge | None) -> tuple[Readout, Array]:
        """The head of the chosen settings, fitted again on every row, and its merits."""
        if judge is None:
            return self.fit(self._rows, 1.0, _ERASURES[0]), np.zeros(1)
        read = {id(rows): self.vectors(rows) for rows in (judge.rows, judge.edited) if len(rows)}
        erasures = _ERASURES if len(self._shifts) else (0.0,)
        heads = {each: self.fit(fit_rows, *each) for each in product(_FREEDOMS, erasures)}

        def merits_of(head: Readout) -> Array:
            return judge.merits(lambda rows: head(read[id(rows)]))

        merits = {each: merits_of(head) for each, head in heads.items()}
        chosen = first_not_beaten(merits, 1)
        factor = sharpness(heads[chosen](read[id(judge.rows)]), judge.labels, balance=self.balance)
        return self.fit(self._rows, *chosen).scaled(factor), merits[chosen]
