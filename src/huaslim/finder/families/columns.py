"""The file's other columns. One that gives the label away shows how the rows were gathered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.editing import Phrases
from huaslim.data.examples import OTHER_COLUMN, Examples
from huaslim.finder.association import excess
from huaslim.finder.families.family import BOTH, MIN_ROWS, Corpus, Family, as_columns

_MOST_VALUES = 30
_BETRAYS = 4  # standard errors, among the rows of one label


def _values(cells: list[Any]) -> Array:
    """Many different numbers, such as ids or scores, go by their quarter."""
    values = pd.Series(cells, dtype=object).fillna("").astype(str)
    numbers = pd.to_numeric(values, errors="coerce")
    if values.nunique() > _MOST_VALUES and numbers.notna().all():
        return (
            pd.qcut(numbers, 4, labels=False, duplicates="drop")
            .add(1)
            .map("quarter {}".format)
            .to_numpy()
        )
    return values.to_numpy()


def _others(examples: Examples) -> Iterator[tuple[str, Array]]:
    for name, cells in examples.extras.items():
        if name.startswith(OTHER_COLUMN):
            yield name.removeprefix(OTHER_COLUMN), _values(cells)


class Columns(Family):
    name = "column"
    lean = 9
    reason = "another column tells the label: it is its source, or shows how rows were gathered"
    claims_suspects = True

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        return [
            {
                "feature": f"{name} = {value}",
                "kind": "column",
                "group": f"column {name}",
                "field": BOTH,
            }
            for name, values in _others(corpus.examples)
            for value, rows in Counter(values).most_common(_MOST_VALUES)
            if rows >= MIN_ROWS and corpus.side == 0
        ]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        named = {f"column {name}": f"{name} = " + values for name, values in _others(examples)}
        absent, own = (
            np.full(len(examples), ""),
            zip(findings["group"], findings["feature"], strict=True),
        )
        return as_columns([named.get(group, absent) == feature for group, feature in own])

    def claim(self, words: pd.DataFrame, own: pd.DataFrame, corpus: Corpus) -> Sequence[str]:
        """The words that go with one of the column's values more than their label explains."""
        if own.empty:
            return [""] * len(words)
        values = sparse.csr_array(self.has(own, corpus.examples))
        present = Phrases(list(words["feature"])).presence(corpus.texts).tocsr()
        labels, best = np.array(corpus.examples.labels), np.zeros((len(words), len(own)))
        for label in set(words["label"]) & set(own["label"]):
            rows, its = np.flatnonzero(labels == label), (words["label"] == label).to_numpy()
            both = (present[rows].T @ values[rows]).toarray()
            z = excess(both, present[rows].sum(0)[:, None], values[rows].mean(0))
            best[its] = (z * (own["label"] == label).to_numpy())[its]
        groups = own["group"].to_numpy()[best.argmax(1)]
        return list(np.where(best.max(1) >= _BETRAYS, groups, ""))
