"""Findings gathered into groups, and what each group is worth."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from huaslim.core.ragged import Array
from huaslim.finder.meaning import Embed

_ALIKE = 0.5  # the mean cosine, or share of rows in common, within a group of words
_MOST_WORDS = 1_000  # of a label; weaker ones stay alone
_NAMED_BY = 3  # words
_ACROSS_LABELS = ("header lines", "quoted lines", "signatures", "length", "overlap")


def grouped(found: pd.DataFrame, present: sparse.csc_array, embed: Embed) -> pd.Series:
    """Each finding's group. `present` has a column for each of them."""
    names, places = found["group"].copy(), pd.Series(range(len(found)), found.index)
    loose = found[(names == "") & (found["family"] == "words")].sort_values(
        "score", ascending=False
    )
    for _, own in loose.groupby(["label", "verdict"]):
        own = own.head(_MOST_WORDS)
        clusters = _clusters(list(own["feature"]), present[:, places[own.index].to_numpy()], embed)
        names[own.index] = (
            own["feature"]
            .groupby(clusters)
            .transform(lambda words: " / ".join(words.head(_NAMED_BY)))
        )
    by_label = (found["group"] != "") & ~found["group"].str.startswith(("[", "column ", "one text"))
    by_label &= ~found["group"].isin(_ACROSS_LABELS)
    names[by_label] += " (" + found["label"][by_label] + ")"
    return names.where(names != "", found["feature"])


def _clusters(words: list[str], present: sparse.csc_array, embed: Embed) -> Array:
    if len(words) < 2:
        return np.zeros(len(words))
    vectors, together = embed(words), (present.T @ present).toarray()
    rows = together.diagonal()
    alike = np.maximum(vectors @ vectors.T, together / (rows + rows[:, None] - together))
    tree = linkage(squareform((1 - alike).clip(0), checks=False), "average")
    return np.asarray(fcluster(tree, 1 - _ALIKE, "distance"))


def worth(found: pd.DataFrame, present: sparse.csc_array, labels: list[str]) -> pd.Series:
    """The share of the label's entropy that each finding's group removes, by its features' vote."""
    classes, gold = np.unique(labels, return_inverse=True)
    whole, result = entropy(np.bincount(gold)), pd.Series(0.0, found.index)
    targets, strength = np.searchsorted(classes, found["label"]), found["score"].to_numpy().clip(0)
    for places in found.reset_index(drop=True).groupby("group").indices.values():
        cells = present[:, places].tocoo()
        rows, members = np.unique(cells.row, return_inverse=True)
        votes = np.zeros((len(rows), len(classes)))
        np.add.at(votes, (members, targets[places][cells.col]), strength[places][cells.col])
        table = np.zeros((len(classes) + 1, len(classes)), dtype=int)
        np.add.at(table, (votes.argmax(1), gold[rows]), 1)
        table[-1] = np.bincount(gold) - table.sum(0)
        result.iloc[places] = mutual_info_score(None, None, contingency=table) / whole
    return result
