"""How the new texts differ from the training rows, and the model's score on the labelled ones."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from huaslim.core.messages import listed, warn
from huaslim.data.checks import SMALLEST_GROUP, new_rows
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.intervals import Interval, Score, accuracy_of
from huaslim.data.task import Task
from huaslim.findings.elsewhere import only_in_new
from huaslim.findings.groups import Feature
from huaslim.findings.privacy import Privacy
from huaslim.predictors.predictor import Predictor
from huaslim.stress.assessment import Assessment
from huaslim.stress.suite import Suite

_MOST_SCORED = 500  # labelled rows, which give an accuracy to within five points


class Drift(NamedTuple):
    """A feature that the model leans on, and that the new texts have far less or more often."""

    feature: str
    label: str
    group: str
    rows: int
    new_ratio: float


class LabelledScore(NamedTuple):
    new: Score
    held_out: Interval  # balanced accuracy there, on the labels that the new rows have


@dataclass(frozen=True)
class NewTexts:
    rows: int
    to_label: int
    drifts: list[Drift]  # the most relied on first
    only_in_new: list[Feature]
    score: LabelledScore | None

    @property
    def lines(self) -> list[str]:
        """What differs. That is no forecast."""
        fewer = [each.feature for each in self.drifts if each.new_ratio < 1]
        more = [each.feature for each in self.drifts if each.new_ratio > 1]
        more += [feature.name for feature in self.only_in_new if feature.name not in more]
        lines = [f"The new texts have far less of {listed(fewer, 4)}."] if fewer else []
        if more:
            subject = "They" if fewer else "The new texts"
            lines.append(f"{subject} have far more of {listed(dict.fromkeys(more), 4)}.")
        return lines or [
            f"The {self.rows:,} new texts differ in nothing that the model was seen to lean on."
        ]

    def to_dict(self) -> dict[str, Any]:
        score = self.score.new if self.score else None
        return {
            "rows": self.rows,
            "to_label": self.to_label,
            "features": [each._asdict() for each in self.drifts],
            "only_in_new": [
                {"feature": f.name, "rows": f.rows, "new_rate": f.new_rate}
                for f in self.only_in_new
            ],
            "scored_rows": score.rows if score else 0,
            "accuracy": score and score.accuracy.value,
            "accuracy_interval": score and list(score.accuracy[1:]),
            "balanced_accuracy": score and score.balanced.value,
            "balanced_interval": score and list(score.balanced[1:]),
        }


def about_new_texts(
    task: Task, suite: Suite, score: LabelledScore | None, privacy: Privacy, to_label: int
) -> NewTexts | None:
    if not task.new:
        return None
    differing = [
        (suite.reliance[feature], Drift(shown.name, shown.label, group.name, shown.rows, ratio))
        for group in suite.groups
        for feature, shown in privacy.shown_features(group, {}).items()
        if (ratio := feature.new_ratio) is not None and suite.reliance[feature] > 0
    ]
    drifts: dict[str, Drift] = {}
    for _, drift in sorted(differing, key=lambda each: -each[0]):
        drifts.setdefault(drift.feature.casefold(), drift)
    only = list(filter(privacy.shows, only_in_new(task.train, task.new)))
    return NewTexts(len(task.new), to_label, list(drifts.values()), only, score)


def labelled_to_score(task: Task, model: Predictor) -> Examples | None:
    """The labelled new rows that are no repeats of training rows, within a tenth of a budget."""
    most = min(_MOST_SCORED, model.budget // 10) if model.budget else _MOST_SCORED
    rows = task.labelled and new_rows(task.train, task.labelled).sample(most, 0)
    if rows and len(rows) - max(Counter(rows.labels).values()) < MIN_ROWS:
        warn("nearly all the labelled new rows have one label, so they cannot score a model")
        return None
    return rows if rows and len(rows) >= SMALLEST_GROUP else None


def labelled_score(rows: Examples, model: Predictor, held_out: Assessment) -> LabelledScore | None:
    comparable = np.isin(held_out.rows.labels, rows.classes)
    if held_out.right is None or not comparable.any():
        return None
    usual = accuracy_of(held_out.right[comparable], held_out.rows.label_ids()[comparable])
    return LabelledScore(Score.of(model.is_right(rows), rows.label_ids()), usual)
