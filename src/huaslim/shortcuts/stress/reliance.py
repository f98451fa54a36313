"""Which features a model leans on most, so that those are the ones to be tested."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import Ridge

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.shortcuts.finder.families.family import SAMPLE_ROWS, SPURIOUS
from huaslim.shortcuts.finder.table import group_order, is_held, presence
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in

TO_REVIEW = 10
_MOST_WEAK = 5  # a weak shortcut is tested even if it is rare, since a model may obey it blindly
_PENALTY = 30.0  # strong enough that words which occur together share their weight


def _fitted(present: Any, scores: Array) -> Any:
    return Ridge(_PENALTY, solver="lsqr").fit(present, scores)


def leaning(
    findings: pd.DataFrame,
    present: sparse.csc_array,
    train: Examples,
    held_out: Examples,
    model: ModelUnderTest | None,
) -> pd.Series:
    """Each feature's standardised weight in a linear imitation of the model.

    That is fitted to the training labels, and then corrected by the model's answers on the
    held-out rows. So it asks the model nothing new. `present` is of the training rows.
    """
    if findings.empty:
        return pd.Series(0.0, findings.index)
    classes = np.array(train.classes)
    rows = np.random.default_rng(0).permutation(len(train))[:SAMPLE_ROWS]
    seen = present.tocsr()[rows]
    usual = _fitted(seen, (np.array(train.labels)[rows, None] == classes).astype(float))
    weights = usual.coef_
    if model:
        asked, scores = presence(findings, held_out).tocsr(), model(rows_in(held_out))
        scores = scores[:, [model.classes.index(name) for name in classes]]
        weights = weights + _fitted(asked, scores - usual.predict(asked)).coef_
    own = weights[np.searchsorted(classes, findings["label"]), np.arange(len(findings))]
    rates = seen.mean(axis=0).clip(0, 1)
    return pd.Series(own * np.sqrt(rates * (1 - rates)), findings.index)


def to_review(findings: pd.DataFrame, leans: pd.Series, most: int) -> list[str]:
    """The groups that are no known shortcut and that the model leans on most."""
    rest = findings[(findings["verdict"] != SPURIOUS) & ~findings["kind"].isin(("alone", "column"))]
    strongest = leans[rest.index].groupby(rest["group"]).max().sort_values(ascending=False)
    is_weak = (rest["minor"] & (rest["family"] != "words")) | rest["kind"].isin(
        ("sentence", "part")
    )
    weak = [
        *group_order(rest[is_weak])[:_MOST_WEAK],
        *rest["group"][(rest["family"] == "identity") | is_held(rest)],
    ]
    weak += [
        name
        for kind in ("value", "set", "rest")
        for name in group_order(rest[rest["kind"] == kind])[:_MOST_WEAK]
    ]
    return list(dict.fromkeys([*strongest.index[:most], *weak]))
