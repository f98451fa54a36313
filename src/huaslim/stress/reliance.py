"""Which features a model relies on most, so that those are the ones to be tested."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.findings.families.family import SAMPLE_ROWS
from huaslim.findings.groups import Feature, Group, features_of, names_of
from huaslim.findings.matching import presence
from huaslim.predictors.predictor import Predictor

TO_REVIEW = 10
_MOST_WEAK = 5  # a weak shortcut is tested even if it is rare, since a model may obey it blindly
_PENALTY = 30.0  # strong enough that words which occur together share their weight


def _fitted(present: Any, scores: Array) -> Any:
    return Ridge(_PENALTY, solver="lsqr").fit(present, scores)


def reliance_on(
    groups: Sequence[Group], train: Examples, held_out: Examples, model: Predictor | None
) -> dict[Feature, float]:
    """Each feature's standardised weight in a linear imitation of the model.

    That is fitted to the training labels, and then corrected by the model's answers on the
    held-out rows. So it asks the model nothing new.
    """
    if not (features := features_of(groups)):
        return {}
    classes = np.array(train.classes)
    rows = train.sample(SAMPLE_ROWS, 0)
    seen = presence(features, rows).tocsr()
    usual = _fitted(seen, (np.array(rows.labels)[:, None] == classes).astype(float))
    weights = usual.coef_
    if model:
        asked, scores = presence(features, held_out).tocsr(), model(held_out.rows)
        scores = scores[:, [model.classes.index(name) for name in classes]]
        weights = weights + _fitted(asked, scores - usual.predict(asked)).coef_
    labels = np.searchsorted(classes, [feature.label for feature in features])
    rates = seen.mean(axis=0).clip(0, 1)
    scaled = weights[labels, np.arange(len(features))] * np.sqrt(rates * (1 - rates))
    return dict(zip(features, scaled.tolist(), strict=True))


def to_review(groups: Sequence[Group], reliance: Mapping[Feature, float], most: int) -> list[str]:
    """The groups that are no known shortcut and that the model relies on most."""
    rest = [g for g in groups if not g.is_shortcut and g.kind not in ("alone", "column")]
    strongest = sorted(rest, key=lambda group: -max(map(reliance.__getitem__, group.features)))
    weak = [
        g
        for g in rest
        if (g.evidence.is_weak and g.family != "words") or g.kind in ("sentence", "part")
    ][:_MOST_WEAK]
    weak += [g for g in rest if g.family == "identity" or g.holds_elsewhere]
    for kind in ("value", "set", "rest"):
        weak += [group for group in rest if group.kind == kind][:_MOST_WEAK]
    return list(dict.fromkeys(names_of([*strongest[:most], *weak])))
