"""From every run's predictions to scores, and to comparisons over seeds and test rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import brentq
from sklearn.metrics import f1_score

from huaslim.core.arrays import Array
from huaslim.core.messages import warn
from huaslim.data import scores
from huaslim.data.examples import Examples
from huaslim.data.splits import first_alike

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


def score_split(
    examples: Examples,
    classes: Sequence[str],
    logits: Mapping[str, Mapping[int, Array]],
    references: Mapping[str, str],
    conflicting: Array | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From `logits[method][seed]`: a row for each run and measure, and one for each method's."""
    clusters = _clusters(examples)
    by_row: dict[tuple[str, str], dict[int, Array]] = {}
    runs = []
    for method, seeds in logits.items():
        for seed, values in seeds.items():
            measures = scores.measures_by_row(values, classes, examples)
            if conflicting is not None:
                measures |= scores.by_bias(measures["accuracy"], examples.label_ids(), conflicting)
            for measure, rows in measures.items():
                by_row.setdefault((method, measure), {})[seed] = rows
            means = {measure: rows.mean() for measure, rows in measures.items()}
            labels = examples.label_ids(classes)
            if labels.min() >= 0:
                present = np.unique(labels)
                means["macro-F1"] = f1_score(
                    labels, values.argmax(1), labels=present, average="macro"
                )
                means["calibration error"] = scores.calibration_error(values, labels)
            runs += [(method, seed, measure, 100 * value) for measure, value in means.items()]
            name = f"{method}, seed {seed}, from {examples.ids[0]} on"
            for warning in scores.constant_prediction_warnings(values.argmax(1), classes, name):
                warn(warning)

    table, results = over_seeds(runs)
    comparisons = []
    for method, measure in zip(results["method"], results["measure"], strict=True):
        reference = references[method]
        ours, theirs = (by_row.get((name, measure), {}) for name in (method, reference))
        if reference != method and (shared := [seed for seed in ours if seed in theirs]):
            differences = np.stack([ours[seed] - theirs[seed] for seed in shared])
            comparisons.append(
                {"reference": reference, **compare(100 * differences, clusters)._asdict()}
            )
        else:
            comparisons.append({})
    columns = ["reference", "difference", "low", "high", "p_value"]
    return table, results.join(pd.DataFrame(comparisons, columns=columns))


def over_seeds(runs: Sequence[tuple[str, int, str, float]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    table = pd.DataFrame(runs, columns=["method", "seed", "measure", "value"])
    grouped = table.groupby(["method", "measure"], sort=False)["value"]
    return table, grouped.agg(mean="mean", sd="std", n="count").reset_index()


def against_each(
    examples: Examples,
    classes: Sequence[str],
    logits: Mapping[str, Mapping[int, Array]],
    method: str,
) -> pd.DataFrame:
    """One method less each of the others, seed against seed and row against row."""
    by_row = {
        name: [scores.measures_by_row(values, classes, examples) for values in seeds.values()]
        for name, seeds in logits.items()
    }
    clusters, rows = _clusters(examples), []
    for other in (name for name in logits if name != method):
        for measure in (name for name in scores.MAIN_MEASURES if name in by_row[method][0]):
            ours, theirs = ([seed[measure] for seed in by_row[name]] for name in (method, other))
            found = compare(100 * (np.stack(ours) - np.stack(theirs)), clusters)
            rows.append({"other": other, "measure": measure, **found._asdict()})
    return pd.DataFrame(rows)


def _clusters(examples: Examples) -> Array:
    return first_alike(examples.extras.get("group") or examples.texts[0])


def corrected(results: pd.DataFrame, headline: str) -> pd.DataFrame:
    """The headline measure, over all methods and splits, is one family; the rest are another."""
    families = results["p_value"].astype(float).groupby(results["measure"] == headline)
    return results.assign(p_adjusted=families.transform(lambda family: holm(family.to_numpy())))
