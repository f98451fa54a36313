"""`auto`'s linear head on a frozen encoder, blind to the directions that the suspects add."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.methods.method import TrainingInputs
from huaslim.methods.validation import Validation, first_not_beaten
from huaslim.shortcuts.finder.neutralising import Edited
from huaslim.shortcuts.stress.edits import in_turns


@dataclass(frozen=True)
class Readout:
    weights: Array  # [classes, hidden]
    bias: Array

    def __call__(self, vectors: Array) -> Array:
        return np.asarray(vectors @ self.weights.T + self.bias)

    def scaled(self, factor: float) -> "Readout":
        return Readout(factor * self.weights, factor * self.bias)


def suspect_shifts(differences: Array, present: Array) -> Array:
    """The part of what suspects add to each row's vector that its groups explain.

    The rest differs from text to text, and to erase that would erase their meaning.
    """
    return np.asarray(Ridge(fit_intercept=False).fit(present, differences).predict(present))


def fit_readout(
    vectors: Array, labels: Array, shifts: Array, *, C: float, erasure: float, balance: bool
) -> Readout:
    """Logistic regression in which a shift that moves a logit by d costs erasure x d^2 / 2.

    That cost is a ridge penalty in a space that is shrunk along the shifts. `C` is the usual
    C, for vectors whose variances add up to 1.
    """
    centre, scale = vectors.mean(0), np.sqrt(vectors.var(0).sum()) or 1
    spread, axes = np.linalg.eigh(shifts.T @ shifts / max(len(shifts), 1) / scale**2)
    space = axes / np.sqrt(1 + erasure * C * len(vectors) * spread.clip(0)) / scale
    model = LogisticRegression(C=C, class_weight="balanced" if balance else None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(((vectors - centre) @ space).astype(np.float32), labels)
    weights, bias = model.coef_ @ space.T, model.intercept_.astype(float)
    if len(weights) == 1:
        weights, bias = np.concatenate([-weights, weights]) / 2, np.concatenate([-bias, bias]) / 2
    return Readout(weights, bias - weights @ centre)


def sharpness(logits: Array, labels: Array, *, balance: bool) -> float:
    """The factor that calibrates held-out logits, which a strong penalty leaves too timid."""
    counts, rows = np.bincount(labels), np.arange(len(labels))
    # One row in all is taken to be wrong, or rows that are all right would ask for certainty.
    doubt = 1 / (len(labels) + 1)

    def loss(exponent: float) -> float:
        scores = log_softmax(np.exp(exponent) * logits, 1)
        each = (1 - doubt) * scores[rows, labels] + doubt * scores.mean(1)
        return -float(np.average(each, weights=1 / counts[labels] if balance else None))

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))


# In order of preference: the simplest head, and then the blindest.
_CS, _ERASURES = (0.1, 1.0, 10.0, 100.0), (1.0, 0.0)
CHARACTERS_PER_TOKEN = 4
_FOR_SHIFTS = 0.25  # of the budget, to read some rows with another's suspects


@dataclass(frozen=True)
class FrozenCandidate:
    inputs: TrainingInputs
    edited: Edited  # the training rows less their suspects
    spread: Edited  # the same, with those of a random row
    budget: int  # tokens
    balance: bool

    def vectors(self, rows: Examples, budget: int | None = None) -> Array:
        windows = self.inputs.tokenizer.windows(rows, [])
        windows = windows.within(budget) if budget else windows
        return windows.mean(self.inputs.frozen(windows.tokens))

    @cached_property
    def _rows(self) -> Array:
        """Where even one window of each is too much, the commonest labels give up rows."""
        tokens, seed = self.inputs.tokens, self.inputs.trainer.seed
        if self.balance:
            order = in_turns(tokens.labels, seed)
        else:
            order = np.random.default_rng(seed).permutation(len(tokens))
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
        rows = np.random.default_rng(self.inputs.trainer.seed).permutation(self._rows)
        spread, added = self.spread.examples, self.spread.added
        lengths = np.cumsum([len(spread.texts[0][row]) for row in rows]) / CHARACTERS_PER_TOKEN
        rows = rows[: max(np.searchsorted(lengths, _FOR_SHIFTS * self.budget), 1)]
        names = sorted({name for row in rows for name in added[row]})
        if not names:
            return np.zeros((0, self._vectors.shape[1]))
        present = np.array([np.isin(names, added[row]) for row in rows], dtype=float)
        before, after = (self.vectors(each.take(rows)) for each in (spread, self.edited.examples))
        return suspect_shifts(before - after, present)

    def fit(self, rows: Array, C: float, erasure: float) -> Readout:
        labels = self.inputs.tokens.labels[self._rows]
        seen = np.isin(self._rows, rows)
        seen |= ~np.isin(labels, labels[seen])  # a head needs a row of every label
        options = {"C": C, "erasure": erasure}
        return fit_readout(
            self._vectors[seen], labels[seen], self._shifts, balance=self.balance, **options
        )

    def best(self, fit_rows: Array, validation: Validation | None) -> tuple[Readout, Array]:
        """The head of the chosen settings, fitted again on every row, and its merits."""
        if validation is None:
            return self.fit(self._rows, 1.0, _ERASURES[0]), np.zeros(1)
        read = {
            id(rows): self.vectors(rows)
            for rows in (validation.rows, validation.edited)
            if len(rows)
        }
        erasures = _ERASURES if len(self._shifts) else (0.0,)
        heads = {each: self.fit(fit_rows, *each) for each in product(_CS, erasures)}

        def merits_of(head: Readout) -> Array:
            return validation.merits(lambda rows: head(read[id(rows)]))

        merits = {each: merits_of(head) for each, head in heads.items()}
        chosen = first_not_beaten(merits, 1)
        factor = sharpness(
            heads[chosen](read[id(validation.rows)]), validation.labels, balance=self.balance
        )
        return self.fit(self._rows, *chosen).scaled(factor), merits[chosen]
