"""Which features a model relies on most. It is an estimate that asks the model nothing new."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.findings.families.family import SAMPLE_ROWS
from huaslim.findings.groups import UNREAD, Feature, Group, features_of
from huaslim.findings.matching import presence
from huaslim.predictors.predictor import Predictor

_PENALTY = 30.0  # strong enough that words which occur together share their weight


def _fitted(present: Any, scores: Array) -> Any:
    return Ridge(_PENALTY, solver="lsqr").fit(present, scores)


def reliance_on(
    groups: Sequence[Group], train: Examples, held_out: Examples, model: Predictor | None
) -> dict[Feature, float]:
    """Each feature's standardised weight in a linear imitation of the model.

    That is fitted to the training labels, and then corrected by the model's answers on the
    held-out rows.
    """
    if not (features := [each for each in features_of(groups) if each.label in train.classes]):
        return {}
    classes = np.array(train.classes)
    rows = train.sample(SAMPLE_ROWS, 0)
    seen = presence(features, rows).tocsr()
    usual = _fitted(seen, (np.array(rows.labels)[:, None] == classes).astype(float))
    weights = usual.coef_
    if model:
        held_out = model.to_score(held_out)
        asked, scores = presence(features, held_out).tocsr(), model(held_out.rows)
        scores = scores[:, [model.classes.index(name) for name in classes]]
        weights = weights + _fitted(asked, scores - usual.predict(asked)).coef_
    labels = np.searchsorted(classes, [feature.label for feature in features])
    rates = seen.mean(axis=0).clip(0, 1)
    scaled = weights[labels, np.arange(len(features))] * np.sqrt(rates * (1 - rates))
    return dict(zip(features, scaled.tolist(), strict=True))


def by_reliance(groups: Sequence[Group], reliance: Mapping[Feature, float]) -> list[Group]:
    """Those that are no known shortcut and that a model can see, the most relied on first."""
    rest = [g for g in groups if not g.is_shortcut and g.kind not in UNREAD]
    return sorted(rest, key=lambda group: -max(reliance.get(each, 0) for each in group.features))
