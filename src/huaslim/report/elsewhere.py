"""What the audit knows of other rows than the held-out ones: the new texts, and the sources."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from huaslim.data.examples import Examples
from huaslim.data.task import Task
from huaslim.findings.elsewhere import only_in_new
from huaslim.findings.groups import Feature, Group
from huaslim.findings.privacy import may_be_shown, redacted
from huaslim.labelling.new_texts import labelled
from huaslim.predictors.predictor import Predictor
from huaslim.stress.assessment import Assessment
from huaslim.stress.decision import accuracy_of
from huaslim.stress.edits import MISSING
from huaslim.stress.sources import accuracy_by_source, scores_by_source

_MOST_SCORED = 500  # labelled rows, which give an accuracy to within five points


def shown_features(
    group: Group, private: str | None, sources: Mapping[str, str] | None = None
) -> dict[Feature, Feature]:
    """`private` is the texts' language, if none of them may be shown."""
    return redacted(group, private, sources or {}) if private else {f: f for f in group.features}


def about_new_texts(
    new: Examples,
    train: Examples,
    groups: Sequence[Group],
    reliance: Mapping[Feature, float],
    model: Predictor | None,
    assessment: Assessment,
    private: str | None,
) -> dict[str, Any]:
    differing = [
        (reliance[feature], group, shown)
        for group in groups
        for feature, shown in shown_features(group, private).items()
        if feature.new_ratio is not None and reliance[feature] > 0
    ]
    features: dict[str, dict[str, Any]] = {}
    for _, group, each in sorted(differing, key=lambda each: -each[0]):
        about = {"feature": each.name, "label": each.label, "group": group.name, "rows": each.rows}
        features.setdefault(each.name.casefold(), about | {"new_ratio": each.new_ratio})
    only = [each for each in only_in_new(train, new) if not private or may_be_shown(each, private)]
    cut = next(
        (e for e in assessment.stress.outcomes if (e.group, e.edit) == (MISSING, "remove")), None
    )
    rows, accuracy = labelled(new), None
    if model and rows and {*rows.classes} & {*train.classes} and not model.budget:
        accuracy = accuracy_of(model.is_right(rows := rows.sample(_MOST_SCORED, 0)))
    return {
        "rows": len(new),
        "share_of_answers": cut and cut.changed,
        "features": list(features.values()),
        "only_in_new": [{"feature": f.name, "rows": f.rows, "new_rate": f.new_rate} for f in only],
        "scored_rows": len(rows) if rows and accuracy else 0,
        "accuracy": accuracy and accuracy.value,
        "accuracy_interval": accuracy and [accuracy.low, accuracy.high],
    }


def source_names(train: Examples, private: str | None) -> dict[str, str]:
    """As they are shown, the largest first."""
    sources = Counter(train.extras.get("source", ())).most_common()
    return {name: f"source {n}" if private else name for n, (name, _) in enumerate(sources, 1)}


def about_sources(
    task: Task, groups: Sequence[Group], assessment: Assessment, private: str | None
) -> dict[str, Any] | None:
    if "source" not in task.train.extras:
        return None
    rows = task.train + task.held_out if "source" in task.held_out.extras else task.train
    found, names = accuracy_by_source(rows), source_names(task.whole_file + task.held_out, private)
    scores = {} if assessment.right is None else scores_by_source(assessment.right, assessment.rows)
    features = [f for g in groups for f in shown_features(g, private, names).values() if f.source]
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
