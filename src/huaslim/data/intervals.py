"""95% intervals for accuracy, macro F1 and the difference between two sets of answers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from huaslim.core.arrays import Array

ALPHA = 0.025  # for each end of a 95% interval
_DRAWS = 2_000  # fifty of them lie beyond each end of an interval


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __neg__(self) -> "Interval":
        return Interval(-self.value, -self.high, -self.low)


def largest(drops: Sequence[Interval]) -> Interval:
    """The largest drop, with a 95% interval."""
    return Interval(*map(max, zip(*drops, strict=True))) if drops else Interval(0.0, 0.0, 0.0)


def paired_drop(
    losses: Array, labels: Array, shares: Array, tests: float = 1, looks: int = 1, copies: float = 1
) -> Interval:
    """The mean loss with each label weighted by its share, and its interval.

    Any of the tests can fail a model, so the lower end has Bonferroni's correction. All of them
    must agree to pass one, so the upper end needs none. `copies` asks what that many times the
    rows would show.
    """
    counts = np.bincount(labels, minlength=len(shares))
    weights = (shares / counts.clip(1))[labels]
    down, up = ALPHA / looks / tests, ALPHA / looks
    lost = _share(losses.clip(0), weights, down, up, copies)
    gained = _share((-losses).clip(0), weights, up, down, copies)
    # They are joined as in Newcombe (1998). No row is both lost and gained, so they are correlated.
    rests = max((1 - lost.value) * (1 - gained.value), 1e-12)
    opposed = min(np.sqrt(lost.value * gained.value / rests), 1)

    def joined(first: float, second: float) -> float:
        return float(np.sqrt(first**2 + second**2 + 2 * opposed * first * second))

    value, unseen = lost.value - gained.value, shares[counts == 0].sum()  # which may all be lost
    low = value - joined(lost.value - lost.low, gained.high - gained.value)
    high = value + joined(lost.high - lost.value, gained.value - gained.low) + unseen
    return Interval(value, float(max(low, -1)), float(min(high, 1)))


def accuracy_of(right: Array, labels: Array | None = None) -> Interval:
    """With its interval. With `labels`, it is balanced accuracy."""
    kinds = np.unique(np.zeros(len(right)) if labels is None else labels, return_inverse=True)[1]
    weights = 1 / (np.bincount(kinds)[kinds] * (kinds.max() + 1))
    hits, misses = (_share(each, weights, ALPHA, ALPHA, 1) for each in (1.0 * right, 1.0 - right))
    return Interval(round(hits.value, 12), 1 - misses.high, hits.high)


class Score(NamedTuple):
    rows: int
    accuracy: Interval
    balanced: Interval

    @classmethod
    def of(cls, right: Array, labels: Array) -> "Score":
        return cls(len(right), accuracy_of(right), accuracy_of(right, labels))


def macro_f1_of(gold: Array, said: Array) -> Interval:
    """From [rows, labels] twice, over the labels that the rows have.

    The interval is a Bayesian bootstrap's. As in Clopper and Pearson's, each label is supposed to
    have one more miss for the lower end, and one more hit for the upper.
    """
    present, random = gold.any(0), np.random.default_rng(0)
    cells = np.hstack([(gold & said)[:, present], (gold ^ said)[:, present]])
    kinds, counts = np.unique(cells, axis=0, return_counts=True)

    def score(weights: Array, more_hits: Array | int = 0, more_errors: Array | int = 0) -> Array:
        hits, errors = np.split(weights @ kinds, 2, axis=-1)
        twice = 2 * (hits + more_hits)
        return np.asarray((twice / (twice + errors + more_errors)).mean(-1))

    drawn = random.gamma(counts, size=(_DRAWS, len(counts)))
    one_more = random.exponential(size=(_DRAWS, present.sum()))
    low = np.quantile(score(drawn, more_errors=one_more), ALPHA)
    high = np.quantile(score(drawn, more_hits=one_more), 1 - ALPHA)
    return Interval(float(score(counts)), float(low), float(high))


def _share(events: Array, weights: Array, down: float, up: float, copies: float) -> Interval:
    """Clopper and Pearson's interval on effective counts. For the upper end, one more event is
    supposed in the heaviest row (Fay and Feuer 1997), so a rare label cannot pass unseen."""
    share = events @ weights
    squares = events**2 @ weights**2 / copies
    heaviest = weights.max() / copies
    rest, low = max(1 - share, 1e-12), 0.0
    if share:
        unit = squares / share
        low = betaincinv(share / unit, rest / unit + 1, down)
    unit = (squares + heaviest**2) / (share + heaviest)
    high = betaincinv((share + heaviest) / unit, rest / unit, 1 - up)
    return Interval(float(share), float(low), float(high))
