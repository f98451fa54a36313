"""Weights for held-out rows under which the suspects say nothing of the label."""

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.finder.experts import class_prior, fit_predict
from huaslim.finder.table import presence, trained_against

_LARGEST_WEIGHT = 20.0
_MOST_ROWS = 100_000  # plenty for a linear expert


def neutral_weights(offsets: Array, labels: Array, *, balance: bool) -> Array:
    """p(y) / p(y | suspects), from its negative logarithm `offsets` [rows, classes].

    Counter-examples count for more, and a model gains nothing by following or by opposing them.
    """
    weights = np.exp(-offsets[np.arange(len(labels)), labels]).clip(max=_LARGEST_WEIGHT)
    if balance:
        weights = weights / np.bincount(labels, weights)[labels]
    return weights / weights.sum()


def held_out_weights(
    findings: pd.DataFrame,
    train: Examples,
    held_out: Examples,
    classes: list[str],
    *,
    balance: bool,
) -> Array:
    """From an expert that learns the suspects on `train`."""
    train = train.sample(_MOST_ROWS, 0)
    suspects, labels = trained_against(findings), train.label_ids(classes)
    seen, asked = (presence(suspects, rows).tocsr() for rows in (train, held_out))
    expert = fit_predict(seen, labels, asked, len(classes))
    offsets = expert - np.log(class_prior(labels, len(classes)))
    return neutral_weights(offsets, held_out.label_ids(classes), balance=balance)
