"""A logistic regression on a frozen encoder's vectors, and how to choose between such heads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.linear_model import Ridge

from huaslim.core.arrays import Array
from huaslim.methods.linear import fit_logistic

_CS = (0.3, 1.0, 3.0, 10.0, 30.0)  # in order of preference
Key = TypeVar("Key")


def fit_readout(vectors: Array, labels: Array, penalty: Array, C: float, balance: bool) -> Array:
    """[classes, hidden + 1]: a logistic regression in which each row also pays w' penalty w / 2.

    That cost is a ridge penalty in a space that is shrunk along the penalty's axes. `C` is the
    usual C, for vectors whose variances add up to 1.
    """
    centre = vectors.mean(0)
    scale = np.sqrt(vectors.var(0).sum()) or 1
    spread, axes = np.linalg.eigh(penalty / scale**2)
    space = axes / np.sqrt(1 + C * len(vectors) * spread.clip(0)) / scale
    features = ((vectors - centre) @ space).astype(np.float32)
    model = fit_logistic(features, labels, C=C, class_weight="balanced" if balance else None)
    weights, bias = model.coef_ @ space.T, model.intercept_.astype(float)
    if len(weights) == 1:
        weights = np.concatenate([-weights, weights]) / 2
        bias = np.concatenate([-bias, bias]) / 2
    return np.column_stack([weights, bias - weights @ centre])


def second_moment(shifts: Array) -> Array:
    """As a penalty, it charges the mean square of what these shifts do to a logit."""
    return np.asarray(shifts.T @ shifts / max(len(shifts), 1))


def explained_within_labels(vectors: Array, scores: Array, labels: Array) -> Array:
    """The part of each vector that `scores` explain among the rows of its own label.

    A head that is blind to it answers alike for formal and casual texts of one label, say.
    """
    centred, scores = (
        pd.DataFrame(each).sub(pd.DataFrame(each).groupby(labels).transform("mean")).to_numpy()
        for each in (vectors, scores)
    )
    scores = scores / scores.std(0).clip(1e-9)
    return np.asarray(Ridge(fit_intercept=False).fit(scores, centred).predict(scores))


def calibration_factor(logits: Array, labels: Array, weights: Array) -> float:
    """The factor that calibrates held-out logits, which a strong penalty leaves too timid."""
    # One row in all is taken to be wrong, or rows that are all right would ask for certainty.
    doubt, rows = 1 / (len(labels) + 1), np.arange(len(labels))

    def loss(exponent: float) -> float:
        scores = log_softmax(np.exp(exponent) * logits, 1)
        return -float(weights @ ((1 - doubt) * scores[rows, labels] + doubt * scores.mean(1)))

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))


def first_within_error(merits: dict[Key, Array], errors: float, margin: float = 0) -> Key:
    """The first candidate that the best does not lead by that many paired standard errors, and
    the `margin`. `merits` are each row's share of a candidate's score."""
    best = max(merits.values(), key=np.sum)

    def is_beaten(merit: Array) -> bool:
        gains = best - merit
        return bool(gains.sum() > margin + errors * gains.std() * np.sqrt(len(gains)))

    return next(key for key, merit in merits.items() if not is_beaten(merit))


def row_weights(labels: Array, balance: bool) -> Array:
    """Each row's share of accuracy, or of balanced accuracy."""
    weights = 1 / np.bincount(labels)[labels] if balance else np.ones(len(labels))
    return np.asarray(weights / weights.sum())


def scores_of(readout: Array, vectors: Array) -> Array:
    return np.asarray(vectors @ readout[:, :-1].T + readout[:, -1])


@dataclass(frozen=True)
class Regression:
    """All that a head is fitted to."""

    vectors: Array
    labels: Array
    penalty: Array
    balance: bool
    C: float = 1.0

    def readout(self, rows: Array | slice = slice(None)) -> Array:
        return fit_readout(
            self.vectors[rows], self.labels[rows], self.penalty, self.C, self.balance
        )

    def without_each(self, folds: Array) -> list[Array]:
        """A readout for each fold. A label that no other fold has stays in."""
        outside = (folds != fold for fold in range(folds.max() + 1))
        return [self.readout(rows | ~np.isin(self.labels, self.labels[rows])) for rows in outside]

    def tuned(self, folds: Array) -> "Regression":
        """With the strongest regularisation that cross-validation does not speak against."""
        weights, merits = row_weights(self.labels, self.balance), {}
        for C in _CS:
            logits = fold_logits(replace(self, C=C).without_each(folds), folds, self.vectors)
            merits[C] = weights * (logits.argmax(1) == self.labels)
        return replace(self, C=first_within_error(merits, 1))


def fold_logits(readouts: Sequence[Array], folds: Array, vectors: Array) -> Array:
    logits = np.zeros((len(vectors), len(readouts[0])))
    for fold, readout in enumerate(readouts):
        logits[folds == fold] = scores_of(readout, vectors[folds == fold])
    return logits
