"""Learning from a few labelled new rows without forgetting the old, and scoring that fairly.

The head is a ridge regression on the old rows and the new. Its leave-one-out answers have a closed
form, so the choice among candidates can be made again inside each fold of an outer
cross-validation. `benchmarks/shifts.py` measures the gain, its cost, and the interval's coverage.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from huaslim.core.arrays import Array
from huaslim.data.scores import balanced_accuracy
from huaslim.debiasing.frozen_head import (
    calibration_factor,
    first_within_error,
    row_weights,
    scores_of,
)
from huaslim.debiasing.removal import Names
from huaslim.methods.linear import folds_of

# What all the old rows weigh, over what the new ones do. The last is as good as the old rows alone.
_WEIGHTS = (0.85, 1.2, 1.7, 2.4, 4)
_LIGHT = 0.15  # the same, where the new rows contradict the old
_FEW = 100  # with fewer new rows than these, the old ones weigh no less
_MOST_LOST = 0.03  # of balanced accuracy on the old rows
_MOVED = 0.25  # of the old rows' weight
_RIDGE = 1.0  # for vectors whose variances add up to 1
_KEPT = 0.25  # the ridge pulls towards this share of the head that the old rows alone would give
# Standard errors, and a margin in the Brier score, of which 0.01 is about a point of accuracy.
_TIE, _CONFLICT = (0.5, 0.005), (2, 0.05)
_OF_THE_ERRORS = 0.06  # about what twice the labels mended on the sets of benchmarks/shifts.py
_FOLDS = 10
_FEWEST = 2  # rows of a label, since one alone cannot be left out


@dataclass(frozen=True)
class BaseHead:
    """A model that has not seen the new rows, as the vectors that its last layer is given."""

    old: Array  # without what it is trained against
    labels: Array
    penalty: Array
    readout: Array  # that layer
    served: Array  # the old rows as they are
    new: Array
    learned: Array  # the new rows without what is marked spurious

    @cached_property
    def scale(self) -> float:
        return float(np.sqrt(self.old.var(0).sum()) or 1)

    @cached_property
    def means(self) -> Array:
        return np.array([self.old[self.labels == y].mean(0) for y in range(len(self.readout))])

    @cached_property
    def spread(self) -> Array:
        """The covariance within a label, as the labels' mean."""
        within = self.old - self.means[self.labels]
        return np.asarray((within.T * row_weights(self.labels, True)) @ within)

    @cached_property
    def slopes(self) -> Array:
        """[hidden, labels], in units of `scale`: the ridge regression on the old rows alone."""
        means = (self.means - self.means.mean(0)) / self.scale
        system = means.T @ means / len(means) + (self.spread + self.penalty) / self.scale**2
        ridge = _RIDGE / len(self.old) * np.eye(len(system))
        return np.asarray(np.linalg.solve(system + ridge, means.T / len(means)))


class Candidate(NamedTuple):
    removed: Names
    weight: int | None  # with none, the new rows are not learned from


class LeaveOneOut(NamedTuple):
    readout: Array
    logits: Array  # of each row that judges it, from a head that has not learned that row
    labels: Array


@dataclass(frozen=True)
class Learned:
    candidate: Candidate
    readout: Array
    probabilities: Array  # of each new row, from a head that was chosen and fitted without it
    has_helped: bool  # whether learning them made a difference on the new rows


def learn(starts: Mapping[Names, BaseHead], labels: Array, groups: Array, classes: int) -> Learned:
    """Labels that training never had come after the others. `groups` holds near-duplicates."""
    folds, every = folds_of(groups, _FOLDS), np.arange(len(labels))
    logits = np.zeros((len(labels), classes))
    for fold in np.unique(folds):
        candidate, readout = choose(starts, labels, every[folds != fold], classes)
        logits[folds == fold] = scores_of(readout, starts[candidate.removed].new[folds == fold])
    candidate, readout = choose(starts, labels, every, classes)
    before, after = (
        calibrated(starts[candidate.removed], weight, labels, every, classes)[1]
        for weight in (None, candidate.weight)
    )
    has_helped = first_within_error({False: before, True: after}, *_TIE)
    return Learned(candidate, readout, softmax(logits, 1), has_helped)


def choose(
    starts: Mapping[Names, BaseHead], labels: Array, rows: Array, classes: int
) -> tuple[Candidate, Array]:
    """The old rows decide their own weight, since a hundred new ones are too few to tune it on.

    What to remove goes by the Brier score on both, which few rows measure far better than
    accuracy. A tie goes to the candidate that does without the most.
    """
    size, merits = max(len(labels), _FEW), {}
    weight = _lightest(next(iter(starts.values())), size, labels, rows, classes)
    for names in sorted(starts, key=len, reverse=True):
        readout, on_new = calibrated(start := starts[names], weight, labels, rows, classes)
        on_old = _brier(scores_of(readout, start.served), start.labels)[1].sum()
        merits[names] = on_new + on_old / len(on_new)
    start = starts[names := first_within_error(merits, *_TIE)]
    others: list[int | None] = [None] if classes == len(start.readout) else []
    others.append(round(_LIGHT * size))
    fits = {each: calibrated(start, each, labels, rows, classes) for each in (weight, *others)}
    chosen = first_within_error({each: on_new for each, (_, on_new) in fits.items()}, *_CONFLICT)
    return Candidate(names, chosen), fits[chosen][0]


def _lightest(start: BaseHead, size: int, labels: Array, rows: Array, classes: int) -> int:
    """The least weight at which the old rows are nearly as well served as at the greatest."""

    def on_old(weight: int) -> float:
        scores = scores_of(_fit(start, weight, labels, rows, classes).readout, start.served)
        return balanced_accuracy(scores.argmax(1) == start.labels, start.labels)

    *weights, greatest = (round(each * size) for each in _WEIGHTS)
    enough = on_old(greatest) - _MOST_LOST
    return next((weight for weight in weights if on_old(weight) >= enough), weights[-1])


def calibrated(
    start: BaseHead, weight: int | None, labels: Array, rows: Array, classes: int
) -> tuple[Array, Array]:
    """A candidate's readout, and each new row's merit when it is left out."""
    fit = _fit(start, weight, labels, rows, classes)
    factor, merits = _brier(fit.logits, fit.labels)
    return (factor if weight else 1) * fit.readout, merits


def _brier(logits: Array, labels: Array) -> tuple[float, Array]:
    """The factor that calibrates them, and then each row's share of the negative Brier score."""
    weights = row_weights(labels, True)
    factor = calibration_factor(logits, labels, weights)
    errors = softmax(factor * logits, 1) - np.eye(logits.shape[1])[labels]
    return factor, -weights * (errors**2).sum(1)


def _fit(
    start: BaseHead, weight: int | None, labels: Array, rows: Array, classes: int
) -> LeaveOneOut:
    """Most of the old rows' weight stays where they are. The rest is moved by as much as their
    labels' means differ from the new rows', and shows what the labels mean there.

    Old rows stand in for a label that the new ones lack, or it would never be answered.
    """
    known, labels = len(start.readout), labels[rows]
    counts = np.bincount(labels, minlength=classes)
    learned, asked = start.learned[rows], start.new[rows]
    gaps = [learned[labels == y].mean(0) - start.means[y] for y in np.flatnonzero(counts[:known])]
    shift = np.zeros(learned.shape[1])
    if gaps and weight:
        shift = np.average(gaps, 0, counts[:known][counts[:known] > 0])
    lacking, usual = np.flatnonzero(counts[:known] < _FEWEST), int(counts[counts > 0].mean())
    more = np.concatenate([rows[:0], *(np.flatnonzero(start.labels == y)[:usual] for y in lacking)])
    learned, asked = (np.concatenate([part, start.old[more] + shift]) for part in (learned, asked))
    labels = np.concatenate([labels, start.labels[more]])
    if not weight:
        readout = np.pad(start.readout, ((0, classes - known), (0, 0)))
        return LeaveOneOut(readout, scores_of(readout, asked), labels)

    # Each label weighs the same in all. The old rows enter by their labels' means and their spread.
    counts = np.bincount(labels, minlength=classes)
    mass = counts + (np.arange(classes) < known) * weight / known
    level = (len(rows) + weight) / classes / mass.clip(1)
    weights = np.concatenate(
        [level[labels], np.outer([1 - _MOVED, _MOVED], level[:known] * weight / known).ravel()]
    )
    points = np.concatenate([learned, start.means, start.means + shift])
    centre = np.average(points, 0, weights)
    inputs, queries = (
        np.column_stack([(part - centre) / start.scale, np.ones(len(part))])
        for part in (points, asked)
    )
    prior = _KEPT * np.pad(start.slopes, ((0, 1), (0, classes - known)))
    targets = np.eye(classes)[np.concatenate([labels, np.tile(np.arange(known), 2)])]
    fixed = (weights[len(labels) :].sum() * start.spread + weight * start.penalty) / start.scale**2
    system = (inputs.T * weights) @ inputs + np.pad(fixed + _RIDGE * np.eye(len(fixed)), (0, 1))
    pulls, pulled = np.hsplit(
        np.linalg.solve(system, np.hstack([inputs.T * weights, _RIDGE * prior])), [len(inputs)]
    )
    solution, new = pulls @ targets + pulled, slice(len(labels))
    leverage, sway = (np.einsum("ij,ji->i", each, pulls[:, new]) for each in (inputs[new], queries))
    missed = (targets[new] - inputs[new] @ solution) / (1 - leverage)[:, None].clip(1e-9)
    slopes = solution[:-1].T / start.scale
    readout = np.column_stack([slopes, solution[-1] - slopes @ centre])
    return LeaveOneOut(readout, queries @ solution - sway[:, None] * missed, labels)


def gain_from_more(accuracy: float, rows: int, more: int) -> float:
    """The rows' own learning curve is too noisy to go by, so this is the usual gain."""
    return (1 - accuracy) * _OF_THE_ERRORS * float(np.log2(1 + more / rows))
