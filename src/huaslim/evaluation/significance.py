"""Differences between methods, with both seeds and test rows as sources of noise."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import brentq

from huaslim.core.ragged import Array

LEVEL = 0.05


class Difference(NamedTuple):
    difference: float
    low: float = np.nan  # NaN where nothing can be said
    high: float = np.nan
    p_value: float = np.nan


def compare(differences: Array, clusters: Array) -> Difference:
    """From per-row differences [seeds, rows] between two methods run with the same seeds.

    Seeds and clusters of rows are crossed random effects. The variance over seeds and that over
    clusters both contain their interaction, so it is counted once.
    """
    seeds, rows = differences.shape
    mean = float(differences.mean())
    _, members = np.unique(clusters, return_inverse=True)
    groups = members.max() + 1
    if seeds < 2 or groups < 2:
        return Difference(mean)
    by_seed = differences.mean(1)
    # Each cluster's pull on its seed's mean.
    pulls = np.stack([np.bincount(members, row) for row in differences - by_seed[:, None]]) / rows
    correction = groups / (groups - 1)
    of_seeds = by_seed.var(ddof=1) / seeds
    of_both = correction * pulls.var(0, ddof=1).sum() / seeds
    of_rows = max(correction * (pulls.mean(0) ** 2).sum() - of_both, 0)
    variance = of_seeds + of_rows
    if variance < 1e-24:
        return Difference(mean, mean, mean, 1.0) if abs(mean) < 1e-12 else Difference(mean)
    # Few seeds can agree by luck, so each part gets its own t quantile (Banerjee 1961).
    parts, freedom = np.array([of_seeds, of_rows]), np.array([seeds - 1, groups - 1])

    def half_width(level: float) -> float:
        return float(np.sqrt(parts @ stats.t.isf(level / 2, freedom) ** 2))

    half = half_width(LEVEL)
    return Difference(mean, mean - half, mean + half, _level_reaching(abs(mean), half_width))


def _level_reaching(distance: float, half_width: Callable[[float], float]) -> float:
    """The p-value: the level at which the interval just reaches zero."""
    smallest = 1e-12
    if half_width(smallest) <= distance:
        return smallest
    if distance < smallest:
        return 1.0
    return float(
        np.exp(brentq(lambda log: half_width(np.exp(log)) - distance, np.log(smallest), 0))
    )


def holm(p_values: Array) -> Array:
    """Holm's correction for multiple comparisons. NaN stays NaN and is not counted."""
    adjusted = np.full(len(p_values), np.nan)
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted
