"""Scores of one model on one split."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from scipy.stats import rankdata
from sklearn.preprocessing import MultiLabelBinarizer

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples

MAIN_MEASURES = ("accuracy", "balanced accuracy", "AUC")
_BINS = 10
_MIX_UP_GAIN = 0.1


def mean_over(values: Array, weights: Array) -> Array:
    """A value for each row whose mean is the weighted mean of `values`. A mask picks a subset.

    Its spread is that mean's sampling error, so every score can go through one significance test.
    """
    mean = np.average(values, weights=weights)
    return np.asarray(mean + weights * (values - mean) / weights.mean())


def auc_by_row(scores: Array, positive: Array) -> Array:
    """The area under the ROC curve in the same form, from DeLong's placements."""
    beaten = rankdata(scores)  # becomes: how many of the other class score lower
    for side in (positive, ~positive):
        beaten[side] -= rankdata(scores[side])
    placements = np.where(positive, beaten / (~positive).sum(), 1 - beaten / positive.sum())
    auc = placements[positive].mean()
    return mean_over(placements, positive) + mean_over(placements, ~positive) - auc


def mean_auc_by_row(scores: Array, labels: Array) -> Array:
    """Of each label that the rows have against the rest. `scores` has a column for each label."""
    return np.asarray(
        np.mean([auc_by_row(scores[:, y], labels == y) for y in np.unique(labels)], 0)
    )


def measures_by_row(logits: Array, classes: Sequence[str], examples: Examples) -> dict[str, Array]:
    """Each score as per-row values whose mean it is. Classes that the rows lack are passed over."""
    probabilities = softmax(logits.astype(np.float64), axis=1)
    by_class = dict(zip(classes, probabilities.T, strict=True))
    gold, predicted = np.array(examples.labels), np.array(classes)[logits.argmax(1)]
    extra = {}
    if "non-entailment" in examples.classes and "non-entailment" not in classes:
        by_class["non-entailment"] = 1 - by_class["entailment"]
        predicted = np.where(predicted == "entailment", "entailment", "non-entailment")
        summed = (by_class["entailment"] > 0.5) == (gold == "entailment")
        extra["accuracy, probabilities added"] = summed.astype(float)
    right = (predicted == gold).astype(float)
    recalls = {f"class {name}": mean_over(right, gold == name) for name in examples.classes}
    measures = {"accuracy": right, "balanced accuracy": np.mean(list(recalls.values()), axis=0)}
    if len(examples.classes) > 1:
        columns = np.column_stack([by_class[name] for name in examples.classes])
        measures["AUC"] = mean_auc_by_row(columns, examples.label_ids())
    if "heuristic" in examples.extras:
        cells = np.char.add(np.char.add(examples.extras["heuristic"], ", "), gold)
        extra |= {str(cell): mean_over(right, cells == cell) for cell in np.unique(cells)}
    return measures | recalls | extra


def by_bias(right: Array, labels: Array, conflicting: Array) -> dict[str, Array]:
    """Balanced accuracy where the bias-only model is wrong and where it is right, by row."""
    parts = {"bias-conflicting accuracy": conflicting, "bias-aligned accuracy": ~conflicting}
    return {
        name: np.mean([mean_over(right, rows & (labels == y)) for y in np.unique(labels[rows])], 0)
        for name, rows in parts.items()
        if rows.any()
    }


def confidence_shares(logits: Array) -> Array:
    """The share of predictions whose probability falls in each tenth (HuaSLIM's Figure 2)."""
    return np.bincount(_bins(softmax(logits, axis=1).max(1)), minlength=_BINS) / len(logits)


def calibration_error(logits: Array, labels: Array) -> float:
    """Expected calibration error over the same ten bins."""
    confidence = softmax(logits, axis=1).max(1)
    gaps = np.bincount(_bins(confidence), confidence - (logits.argmax(1) == labels))
    return float(np.abs(gaps).sum() / len(labels))


def _bins(confidence: Array) -> Array:
    return np.minimum((confidence * _BINS).astype(int), _BINS - 1)


@dataclass(frozen=True)
class Predictions:
    """[rows, labels] twice: whether a row has each label, and whether the model gave it."""

    gold: pd.DataFrame
    said: pd.DataFrame

    @classmethod
    def of(cls, gold: Sequence[str], said: Sequence[str], labels: Sequence[str]) -> "Predictions":
        """For one label a row. Any but these `labels` counts as no answer."""
        flags = (pd.get_dummies(pd.Series(each, dtype=object)) for each in (gold, said))
        return cls(*(each.reindex(columns=labels, fill_value=False) for each in flags))

    @classmethod
    def of_sets(
        cls, gold: Sequence[Collection[str]], said: Sequence[Collection[str]]
    ) -> "Predictions":
        binarizer = MultiLabelBinarizer().fit([*gold, *said])
        flags = (binarizer.transform(each).astype(bool) for each in (gold, said))
        return cls(*(pd.DataFrame(each, columns=binarizer.classes_) for each in flags))

    @property
    def right(self) -> Array:
        """A row is right if all its labels are."""
        return (self.gold == self.said).all(axis=1).to_numpy()

    @property
    def counts(self) -> pd.DataFrame:
        """A row for each label."""
        flags = {"hits": self.gold & self.said, "rows": self.gold, "predicted": self.said}
        return pd.DataFrame({name: each.sum() for name, each in flags.items()})

    def scores(self, *, several: bool) -> dict[str, Any]:
        """What is undefined is None, never NaN."""

        def share(part: int, whole: int) -> float | None:
            return part / whole if whole else None

        per_class: dict[Any, Any] = {
            label: {
                "rows": rows,
                "precision": share(hits, said),
                "recall": share(hits, rows),
                "f1": share(2 * hits, rows + said),
            }
            for label, hits, rows, said in self.counts.itertuples()
        }
        found = {"rows": len(self.gold), "accuracy": float(self.right.mean())}
        if several:
            return found | f1_scores(self.counts) | {"per_class": per_class}
        gold, said = (
            sparse.csr_array(each.to_numpy(), dtype=int) for each in (self.gold, self.said)
        )
        matrix = {"labels": list(self.gold), "rows_are_gold": (gold.T @ said).toarray().tolist()}
        return found | {
            "macro_f1": f1_scores(self.counts)["macro_f1"],
            "balanced_accuracy": balanced_accuracy(self.right, self.gold.idxmax(axis=1)),
            "per_class": per_class,
            "confusion_matrix": matrix,
        }


def chosen_labels(probabilities: pd.DataFrame) -> pd.Series:
    """A row of zeros is a refusal, and gets no label."""
    return probabilities.idxmax(axis=1).where(probabilities.any(axis=1), "")


def chosen_sets(probabilities: pd.DataFrame) -> list[list[str]]:
    """Where each label has a probability of its own."""
    return [list(probabilities.columns[row > 0.5]) for row in probabilities.to_numpy()]


def f1_scores(counts: pd.DataFrame) -> dict[str, float]:
    """From `Predictions.counts`. Macro-F1 is over the labels that the rows have."""
    both = counts["rows"] + counts["predicted"]
    each = (2 * counts["hits"] / both)[counts["rows"] > 0]
    micro = 2 * counts["hits"].sum() / max(both.sum(), 1)
    return {"micro_f1": float(micro), "macro_f1": float(each.mean()) if len(each) else 0.0}


def label_mix_up(answers: Sequence[str] | Array, labels: Sequence[str]) -> str:
    """A message, if the model would be far more accurate with its labels renamed."""
    counts = pd.crosstab(np.asarray(answers), np.asarray(labels))
    names, partners = linear_sum_assignment(recalls := (counts / counts.sum()).to_numpy(), True)
    same = counts.index.to_numpy()[:, None] == counts.columns.to_numpy()
    now, best = (each.sum() / counts.shape[1] for each in (recalls[same], recalls[names, partners]))
    # Renaming the best of many ways gains something by chance, the more so on few rows.
    if best - now < _MIX_UP_GAIN + np.sqrt(counts.shape[1] / len(labels)):
        return ""
    pairs = zip(counts.index[names], counts.columns[partners], strict=True)
    return (
        f"the labels are likely mixed up: balanced accuracy is {now:.0%}, and would be {best:.0%} "
        f"with --label-map {shlex.join(f'{a}={b}' for a, b in pairs if a != b)}"
    )


def constant_prediction_warnings(predicted: Array, classes: Sequence[str], name: str) -> list[str]:
    if len(predicted) < 10 or len(np.unique(predicted)) > 1:
        return []
    return [f"{name}: the model answers {classes[predicted[0]]!r} to every row"]


def balanced_accuracy(right: Any, labels: Any) -> float:
    """The mean of each label's share of right answers."""
    right, labels = np.asarray(right), np.asarray(labels)
    return float(np.mean([right[labels == label].mean() for label in np.unique(labels)]))
