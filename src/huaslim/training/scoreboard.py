"""A trained model beside its control and TF-IDF, on held-out and test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.intervals import Interval, accuracy_of, paired_drop
from huaslim.data.scores import (
    Predictions,
    balanced_accuracy,
    chosen_labels,
    mean_auc_by_row,
)
from huaslim.stress.status import StressResult

NEW, CONTROL, TFIDF = "the new model", "the control", "TF-IDF"
HELD_OUT, STRESSED, NEW_ROWS = "held out", "under stress", "new rows"
NOTE = (
    "In percent. The last columns give each label's share of the answers. The control is the same "
    "encoder on the same training rows, with nothing removed. Under stress is the accuracy in the "
    "costliest stress test. No row is scored by a model that it helped to choose or train."
)
_PLACES = {STRESSED: STRESSED, HELD_OUT: "on the held-out rows", NEW_ROWS: "on the new rows"}
_MOST_LABELS = 6  # in a printed table


@dataclass(frozen=True)
class Scoreboard:
    answers: Mapping[str, Mapping[str, pd.DataFrame]]  # probabilities, by set of rows and by model
    sets: Mapping[str, Examples]
    stress: Mapping[str, StressResult]  # by model

    def _said(self, model: str, on: str) -> Array:
        return chosen_labels(self.answers[on][model]).to_numpy()

    def _right(self, model: str, on: str) -> Array:
        return np.asarray(self._said(model, on) == np.array(self.sets[on].labels))

    def balanced_accuracy(self, model: str, on: str) -> Interval:
        return accuracy_of(self._right(model, on), self.sets[on].label_ids())

    def gain(self, model: str, other: str, on: str) -> Interval:
        """In balanced accuracy."""
        rows = self.sets[on]
        gains = self._right(model, on).astype(int) - self._right(other, on)
        equal_shares = np.full(len(rows.classes), 1 / len(rows.classes))
        return paired_drop(gains, rows.label_ids(), equal_shares)

    def _figure(self, model: str, on: str) -> float:
        if on != STRESSED:
            return self.balanced_accuracy(model, on).value
        return np.nan if (value := self.stress[model].stressed_accuracy) is None else value

    def is_better(self, model: str, other: str, on: str) -> bool:
        """Significantly. Under stress, the two drops' intervals must not reach across the gap."""
        if on != STRESSED:
            return self.gain(model, other, on).low > 0
        ahead, behind = self.stress[model].largest_drop, self.stress[other].largest_drop
        margin = np.hypot(ahead.high - ahead.value, behind.value - behind.low)
        return bool(self._figure(model, on) - self._figure(other, on) > margin)

    def where_better(self, model: str, other: str, among: Sequence[str]) -> str:
        """A sentence, or none."""
        places = [
            f"{_PLACES.get(on, f'on {on}')} ({100 * self._figure(model, on):.1f} against "
            f"{100 * self._figure(other, on):.1f})"
            for on in among
            if self.is_better(model, other, on)
        ]
        return f"{model[0].upper()}{model[1:]} is better {' and '.join(places)}." if places else ""

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each model and set of rows. Stress has only an accuracy."""
        rows: list[tuple[Any, ...]] = []
        for on, examples in self.sets.items():
            for model, shares in self.answers[on].items():
                right = self._right(model, on)
                figures = right.mean(), balanced_accuracy(right, examples.labels)
                said = chosen_labels(shares).value_counts(normalize=True).to_dict()
                rows.append((model, on, len(examples), *figures, _auc(shares, examples), said))
            if on == HELD_OUT:
                rows += [
                    (model, STRESSED, stress.rows, stress.stressed_accuracy, None, None, {})
                    for model, stress in self.stress.items()
                ]
        measures = ["accuracy", "balanced_accuracy", "auc"]
        table = pd.DataFrame(rows, columns=["model", "on", "rows", *measures, "predicted_shares"])
        return table.astype(dict.fromkeys(measures, float))

    def label_counts(self, label: str | None) -> pd.DataFrame:
        """What F1 over several labels needs of the one that is set against the rest."""
        each = {
            (on, model): Predictions.of(rows.labels, [*self._said(model, on)], [label or ""]).counts
            for on, rows in self.sets.items()
            for model in self.answers[on]
        }
        return pd.concat(each, names=["on", "model"]).reset_index(["on", "model"])


def _auc(shares: pd.DataFrame, rows: Examples) -> float | None:
    """Of each label against the rest, as their mean."""
    if len(rows.classes) < 2:
        return None
    scores = shares.reindex(columns=rows.classes, fill_value=0)
    return float(mean_auc_by_row(scores.to_numpy(), rows.label_ids()).mean())


def score_rows(scores: pd.DataFrame, most: int | None = _MOST_LABELS) -> list[list[str]]:
    """With many labels, those whose shares differ most between the models."""
    shares = pd.DataFrame(list(scores["predicted_shares"]))
    shares[shares.any(axis=1)] = shares.fillna(0)
    moved = shares.groupby(scores["on"]).std().max().sort_values(ascending=False)
    labels = sorted(moved.index[:most])
    more = [f"({len(moved) - len(labels)} more in the report)"] if len(labels) < len(moved) else []
    figures = scores[["accuracy", "balanced_accuracy", "auc"]].to_numpy(), shares[labels].to_numpy()
    firsts = scores["on"].mask(scores["on"].duplicated(), "")
    return [["", "", "accuracy", "balanced", "AUC", *labels, *more]] + [
        [on, model, *("" if np.isnan(x) else f"{100 * x:.1f}" for x in row), *[""] * len(more)]
        for on, model, row in zip(firsts, scores["model"], np.hstack(figures), strict=True)
    ]
