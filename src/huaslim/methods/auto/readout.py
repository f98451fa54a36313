"""A linear head on a frozen encoder's vectors, blind to the directions that the suspects add."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from huaslim.core.ragged import Array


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
    vectors: Array,
    labels: Array,
    shifts: Array,
    *,
    freedom: float,
    erasure: float,
    balance: bool,
) -> Readout:
    """Logistic regression in which a shift that moves a logit by d costs erasure x d^2 / 2.

    That cost is a ridge penalty in a space that is shrunk along the shifts. `freedom` is the usual
    C, for vectors whose variances add up to 1.
    """
    centre, scale = vectors.mean(0), np.sqrt(vectors.var(0).sum()) or 1
    spread, axes = np.linalg.eigh(shifts.T @ shifts / max(len(shifts), 1) / scale**2)
    space = axes / np.sqrt(1 + erasure * freedom * len(vectors) * spread.clip(0)) / scale
    model = LogisticRegression(C=freedom, class_weight="balanced" if balance else None)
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
