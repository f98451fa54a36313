"""What the audit knows of other rows than the held-out ones: the new texts, and the sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from huaslim.core.messages import warn
from huaslim.data.checks import SMALLEST_GROUP, new_rows
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.task import Task
from huaslim.findings.elsewhere import only_in_new
from huaslim.findings.groups import Feature, Group
from huaslim.findings.privacy import may_be_shown, redacted
from huaslim.labelling.new_texts import labelled
from huaslim.predictors.predictor import Predictor
from huaslim.stress.assessment import Assessment
from huaslim.stress.decision import accuracy_of
from huaslim.stress.sources import accuracy_by_source, scores_by_source

_MOST_SCORED = 500  # labelled rows, which give an accuracy to within five points


def shown_features(
    group: Group, hidden_language: str | None, sources: Mapping[str, str] | None = None
) -> dict[Feature, Feature]:
    """`hidden_language` is the texts' language, if none of them may be shown."""
    return (
        redacted(group, hidden_language, sources or {})
        if hidden_language
        else {f: f for f in group.features}
    )


def about_new_texts(
    new: Examples,
    train: Examples,
    groups: Sequence[Group],
    reliance: Mapping[Feature, float],
    model: Predictor | None,
    assessment: Assessment,
    hidden_language: str | None,
    to_label: int,
) -> dict[str, Any]:
    differing = [
        (reliance[feature], group, shown)
        for group in groups
        for feature, shown in shown_features(group, hidden_language).items()
        if feature.new_ratio is not None and reliance[feature] > 0
    ]
    features: dict[str, dict[str, Any]] = {}
    for _, group, each in sorted(differing, key=lambda each: -each[0]):
        about = {"feature": each.name, "label": each.label, "group": group.name, "rows": each.rows}
        features.setdefault(each.name.casefold(), about | {"new_ratio": each.new_ratio})
    only = [
        each
        for each in only_in_new(train, new)
        if not hidden_language or may_be_shown(each, hidden_language)
    ]
    return {
        "rows": len(new),
        "to_label": to_label,
        "features": list(features.values()),
        "only_in_new": [{"feature": f.name, "rows": f.rows, "new_rate": f.new_rate} for f in only],
        **_on_labelled(labelled(new), train, model, assessment),
    }


def _on_labelled(
    rows: Examples | None, train: Examples, model: Predictor | None, assessment: Assessment
) -> dict[str, Any]:
    names = ("accuracy", "accuracy_interval", "balanced_accuracy", "balanced_interval")
    rows = rows and new_rows(train, rows).sample(rows_to_score_there(model), 0)
    if rows and len(rows) - max(Counter(rows.labels).values()) < MIN_ROWS:
        warn("nearly all the labelled new rows have one label, so they cannot score a model")
        rows = None
    comparable = np.isin(assessment.rows.labels, rows.classes if rows else [])
    if (
        not (model and rows and assessment.right is not None and comparable.any())
        or len(rows) < SMALLEST_GROUP
    ):
        return {"scored_rows": 0, **dict.fromkeys(names)}
    right = model.is_right(rows)
    plain, balanced = accuracy_of(right), accuracy_of(right, rows.label_ids())
    usual = accuracy_of(assessment.right[comparable], assessment.rows.label_ids()[comparable])
    figures = (plain.value, [*plain[1:]], balanced.value, [*balanced[1:]])
    return {
        "scored_rows": len(rows),
        **dict(zip(names, figures, strict=True)),
        "held_out_on_those_labels": [*usual],
    }


def rows_to_score_there(model: Predictor | None) -> int:
    return min(_MOST_SCORED, model.budget // 10) if model and model.budget else _MOST_SCORED


def source_names(train: Examples, hidden_language: str | None) -> dict[str, str]:
    """As they are shown, the largest first."""
    sources = Counter(train.extras.get("source", ())).most_common()
    return {
        name: f"source {n}" if hidden_language else name for n, (name, _) in enumerate(sources, 1)
    }


def about_sources(
    task: Task, groups: Sequence[Group], assessment: Assessment, hidden_language: str | None
) -> dict[str, Any] | None:
    if "source" not in task.train.extras:
        return None
    rows = task.train + task.held_out if "source" in task.held_out.extras else task.train
    found, names = (
        accuracy_by_source(rows),
        source_names(task.whole_file + task.held_out, hidden_language),
    )
    scores = {} if assessment.right is None else scores_by_source(assessment.right, assessment.rows)
    features = [
        f for g in groups for f in shown_features(g, hidden_language, names).values() if f.source
    ]
    return found | {
        "column": task.layout.source,
        "each": [
            each | scores.get(each["source"], {}) | {"source": names[each["source"]]}
            for each in found["each"]
        ],
        "features": [
            {"feature": f.name, "label": f.label, "source": f.source, "rows": f.rows}
            for f in sorted(features, key=lambda feature: -feature.score)
        ],
    }
