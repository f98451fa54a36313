"""Learning from a few labelled new rows, and scoring that without flattery.

The head is a ridge regression on the old rows and the new. Its leave-one-out answers have a closed
form, so the choice among candidates can be made again inside each fold of an outer
cross-validation. `benchmarks/shifts.py` measures how often the interval from that covers.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from huaslim.core.arrays import Array
from huaslim.fitting.frozen_head import (
    calibration_factor,
    first_within_error,
    folds_of,
    scores_of,
    shares,
)
from huaslim.fitting.removal import Names

# How many new rows all the old ones count for: from far more than a hundred to far fewer.
WEIGHTS = (1_000, 240, 60, 15)
_RIDGE = 1.0  # for vectors whose variances add up to 1
_TO_REMOVE = 0.5  # standard errors by which a removal must win, so that noise seldom chooses it
_OF_THE_ERRORS = 0.06  # about what twice the labels mended on the sets of benchmarks/shifts.py
_FOLDS = 10
_FEWEST = 2  # rows of a label, since one alone cannot be left out


@dataclass(frozen=True)
class Start:
    """A model that has not seen the new rows, as the vectors that its last layer is given."""

    old: Array
    labels: Array
    penalty: Array
    readout: Array  # that layer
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
        return np.asarray((within.T * shares(self.labels, True)) @ within)


class Candidate(NamedTuple):
    removed: Names
    weight: int | None  # with none, the new rows are not learned from


class Fit(NamedTuple):
    readout: Array
    logits: Array  # of each row that judges it, from a head that has not learned that row
    labels: Array


@dataclass(frozen=True)
class Learned:
    candidate: Candidate
    readout: Array
    probabilities: Array  # of each new row, from a head that was chosen and fitted without it


def learn(starts: Mapping[Names, Start], labels: Array, groups: Array, classes: int) -> Learned:
    """Labels that training never had come after the others. `groups` holds near-duplicates."""
    folds, every = folds_of(groups, _FOLDS), np.arange(len(labels))
    logits = np.zeros((len(labels), classes))
    for fold in np.unique(folds):
        candidate, readout = choose(starts, labels, every[folds != fold], classes)
        logits[folds == fold] = scores_of(readout, starts[candidate.removed].new[folds == fold])
    candidate, readout = choose(starts, labels, every, classes)
    return Learned(candidate, readout, softmax(logits, 1))


def choose(
    starts: Mapping[Names, Start], labels: Array, rows: Array, classes: int
) -> tuple[Candidate, Array]:
    """By the Brier score, which a hundred rows measure far better than accuracy."""
    merits, readouts = {}, {}
    for names, start in starts.items():
        own = {}
        for weight in (None, *WEIGHTS) if classes == len(start.readout) else WEIGHTS:
            fit = _fit(start, weight, labels, rows, classes)
            weights = shares(fit.labels, True)
            factor = calibration_factor(fit.logits, fit.labels, weights)
            errors = softmax(factor * fit.logits, 1) - np.eye(classes)[fit.labels]
            own[Candidate(names, weight)] = -weights * (errors**2).sum(1)
            readouts[Candidate(names, weight)] = (factor if weight else 1) * fit.readout
        best = first_within_error(own, 0)
        merits[best] = own[best]
    candidate = first_within_error(merits, _TO_REMOVE)
    return candidate, readouts[candidate]


def _fit(start: Start, weight: int | None, labels: Array, rows: Array, classes: int) -> Fit:
    """The old rows are first moved by as much as their labels' means differ from the new rows'.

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
    learned, asked = (np.concatenate([own, start.old[more] + shift]) for own in (learned, asked))
    labels = np.concatenate([labels, start.labels[more]])
    if not weight:
        readout = np.pad(start.readout, ((0, classes - known), (0, 0)))
        return Fit(readout, scores_of(readout, asked), labels)

    # Each label weighs the same in all. The old rows enter by their labels' means and their spread.
    counts = np.bincount(labels, minlength=classes)
    mass = counts + (np.arange(classes) < known) * weight / known
    level = (len(rows) + weight) / classes / mass.clip(1)
    weights = np.concatenate([level[labels], level[:known] * weight / known])
    points = np.concatenate([learned, start.means + shift])
    centre = np.average(points, 0, weights)
    inputs, queries = (
        np.column_stack([(own - centre) / start.scale, np.ones(len(own))])
        for own in (points, asked)
    )
    targets = np.eye(classes)[np.concatenate([labels, np.arange(known)])]
    fixed = (weights[len(labels) :].sum() * start.spread + weight * start.penalty) / start.scale**2
    system = (inputs.T * weights) @ inputs + np.pad(fixed + _RIDGE * np.eye(len(fixed)), (0, 1))
    pulls = np.linalg.solve(system, inputs.T * weights)
    solution, own = pulls @ targets, slice(len(labels))
    leverage, sway = (np.einsum("ij,ji->i", each, pulls[:, own]) for each in (inputs[own], queries))
    missed = (targets[own] - inputs[own] @ solution) / (1 - leverage)[:, None].clip(1e-9)
    slopes = solution[:-1].T / start.scale
    readout = np.column_stack([slopes, solution[-1] - slopes @ centre])
    return Fit(readout, queries @ solution - sway[:, None] * missed, labels)


def gain_from_more(accuracy: float, rows: int, more: int) -> float:
    """The rows' own learning curve is too noisy to go by, so this is the usual gain."""
    return (1 - accuracy) * _OF_THE_ERRORS * float(np.log2(1 + more / rows))
