"""Accuracy on a source that a model has not seen, beside that of a random split."""

from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.scores import balanced_accuracy
from huaslim.data.splits import related_groups
from huaslim.methods.linear import out_of_fold
from huaslim.predictors.tfidf import TFIDF_HEAD, word_tfidf
from huaslim.stress.decision import accuracy_of

_MOST_ROWS, _MOST_FOLDS = 20_000, 12  # more sources than that are left out several at a time


def accuracy_by_source(examples: Examples) -> dict[str, Any]:
    """Of TF-IDF under a logistic regression, since the user's own model cannot be trained anew."""
    rows = examples.sample(_MOST_ROWS, 0)
    features, labels = word_tfidf().fit_transform(rows.rows), rows.label_ids()
    sources, classes = np.array(rows.extras["source"]), len(rows.classes)
    right = pd.DataFrame(
        {
            name: out_of_fold(features, labels, groups, classes, folds, **TFIDF_HEAD).argmax(1)
            == labels
            for name, groups, folds in (
                ("random_split", related_groups(rows), 5),
                ("left_out", sources, _MOST_FOLDS),
            )
        }
    )
    each = [
        {"source": str(name), "rows": len(hits), **hits.mean().add_suffix("_accuracy").to_dict()}
        for name, hits in right.groupby(sources)
    ]
    return {
        **{f"{name}_accuracy": float(right[name].mean()) for name in right},
        **{f"{name}_balanced_accuracy": balanced_accuracy(right[name], labels) for name in right},
        **{
            f"{name}_interval": list(accuracy_of(right[name].to_numpy(), labels)[1:])
            for name in right
        },
        "each": sorted(each, key=lambda source: -source["rows"]),
    }


def scores_by_source(right: Array, held_out: Examples) -> dict[str, dict[str, Any]]:
    """Of the audited model, on each source's held-out rows."""
    sources, labels = np.array(held_out.extras.get("source", [])), np.array(held_out.labels)
    return {
        str(name): {
            "held_out_rows": int(rows.sum()),
            "accuracy": (found := accuracy_of(right[rows])).value,
            "accuracy_interval": [found.low, found.high],
            "balanced_accuracy": balanced_accuracy(right[rows], labels[rows]),
            "balanced_interval": list(accuracy_of(right[rows], labels[rows])[1:]),
        }
        for name in np.unique(sources)
        for rows in [sources == name]
    }
