"""Accuracy by source, and on a source that a model has not seen beside that of a random split.

The user's own model cannot be trained anew, so TF-IDF stands in for it where a source is left out.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from huaslim.core.messages import listed
from huaslim.data.intervals import Score
from huaslim.data.splits import related_groups
from huaslim.data.task import Task
from huaslim.findings.groups import Feature
from huaslim.findings.privacy import Privacy
from huaslim.methods.linear import out_of_fold
from huaslim.predictors.tfidf import TFIDF_HEAD, word_tfidf
from huaslim.stress.assessment import Assessment

_MOST_ROWS, _MOST_FOLDS = 20_000, 12  # more sources than that are left out several at a time


class SourceScores(NamedTuple):
    name: str
    rows: int
    random_split: float  # TF-IDF's accuracy
    left_out: float
    held_out: Score | None  # the audited model's

    def to_dict(self) -> dict[str, Any]:
        found = {"source": self.name, "rows": self.rows}
        found |= {"random_split_accuracy": self.random_split, "left_out_accuracy": self.left_out}
        if score := self.held_out:
            found |= {"held_out_rows": score.rows, "accuracy": score.accuracy.value}
            found["accuracy_interval"] = list(score.accuracy[1:])
            found["balanced_accuracy"] = score.balanced.value
        return found


@dataclass(frozen=True)
class Sources:
    column: str | None
    random_split: Score  # of TF-IDF
    left_out: Score
    each: list[SourceScores]  # the largest first
    features: list[Feature]  # that belong to one source, the strongest first

    @property
    def scored(self) -> dict[str, Score]:
        """The audited model's, on the sources that have held-out rows."""
        return {each.name: each.held_out for each in self.each if each.held_out}

    @property
    def lines(self) -> list[str]:
        lines = []
        if scored := sorted((score.accuracy.value, name) for name, score in self.scored.items()):
            low, high = (
                f"{value:.0%} in {listed([name])}" for value, name in (scored[0], scored[-1])
            )
            lines.append(f"The model's plain accuracy by source runs from {low} to {high}.")
        if names := [feature.name for feature in self.features]:
            lines.append(f"These belong to one source: {listed(names, 5)}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        return {
            "column": self.column,
            "random_split_accuracy": self.random_split.accuracy.value,
            "left_out_accuracy": self.left_out.accuracy.value,
            "random_split_balanced_accuracy": self.random_split.balanced.value,
            "left_out_balanced_accuracy": self.left_out.balanced.value,
            "each": [each.to_dict() for each in self.each],
            "features": [
                {"feature": f.name, "label": f.label, "source": f.source, "rows": f.rows}
                for f in self.features
            ],
        }


def source_names(task: Task, privacy: Privacy) -> dict[str, str]:
    """As they are shown, the largest first."""
    sources = Counter((task.whole_file + task.held_out).extras.get("source", ())).most_common()
    return {
        name: name if privacy.examples else f"source {n}" for n, (name, _) in enumerate(sources, 1)
    }


def about_sources(task: Task, assessment: Assessment, privacy: Privacy) -> Sources | None:
    if "source" not in task.train.extras:
        return None
    rows = task.train + task.held_out if "source" in task.held_out.extras else task.train
    rows = rows.sample(_MOST_ROWS, 0)
    words, labels = word_tfidf().fit_transform(rows.rows), rows.label_ids()
    sources = np.array(rows.extras["source"])
    mixed, left_out = (
        out_of_fold(words, labels, together, len(rows.classes), folds, **TFIDF_HEAD).argmax(1)
        == labels
        for together, folds in ((related_groups(rows), 5), (sources, _MOST_FOLDS))
    )
    names, held_out = source_names(task, privacy), _of_the_model(assessment)
    each = []
    for name, count in Counter(sorted(sources.tolist())).most_common():
        seen, unseen = (float(right[sources == name].mean()) for right in (mixed, left_out))
        each.append(SourceScores(names[name], count, seen, unseen, held_out.get(name)))
    shown = (
        f for group in assessment.groups for f in privacy.shown_features(group, names).values()
    )
    features = sorted((f for f in shown if f.source), key=lambda feature: -feature.score)
    return Sources(
        task.layout.source, Score.of(mixed, labels), Score.of(left_out, labels), each, features
    )


def _of_the_model(assessment: Assessment) -> dict[str, Score]:
    if (right := assessment.right) is None:
        return {}
    sources = np.array(assessment.rows.extras.get("source", []))
    labels = assessment.rows.label_ids()
    return {
        str(name): Score.of(right[sources == name], labels[sources == name])
        for name in np.unique(sources)
    }
