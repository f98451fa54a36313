"""The families that stand nowhere in a text: length, overlap, one text alone, other columns."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Phrases, Row
from huaslim.data.examples import FIELDS, OTHER_COLUMN, Examples
from huaslim.data.splits import first_alike
from huaslim.data.words import Words, count_words, split_words
from huaslim.shortcuts.finder.association import MIN_ROWS, excess
from huaslim.shortcuts.finder.experts import class_prior, out_of_fold
from huaslim.shortcuts.finder.families.family import (
    BOTH,
    Corpus,
    Editor,
    Family,
    sparse_columns,
)

LONG, SHORT = "[long]", "[short]"
_MOST_COPIES = 30


def _lengths(texts: list[str]) -> Array:
    return np.array(list(map(count_words, texts)))


class _LengthEditor(Editor):
    """Saying a text again makes it longer and says nothing new. Cutting it would lose evidence."""

    def _repeated(self, row: Row, words: float) -> list[Change]:
        text = row[self.side]
        copies = min(math.ceil(words / max(count_words(text), 1)), _MOST_COPIES) - 1
        more = f" {text}" * copies
        return [Change(self.side, len(text), len(text), more, control="none")] if copies > 0 else []

    def _threshold(self, feature: str) -> float:
        return float(self.findings["threshold"][self.findings["feature"] == feature].max())

    def remove(self, row: Row) -> list[Change]:
        shortest = self._threshold(SHORT)
        is_short = count_words(row[self.side]) <= shortest
        return self._repeated(row, 2 * shortest) if is_short else []

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        words = count_words(donor[self.side])
        return self._repeated(row, words) if words >= self._threshold(LONG) else []


class Length(Family):
    name = "length"
    spurious_prior = 9
    reason = "how long the text is, not what it says"
    editor = _LengthEditor

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        cuts = np.quantile(_lengths(corpus.texts), [0.75, 0.25], method="nearest")
        return [
            {"feature": feature, "kind": "length", "group": "length", "threshold": float(cut)}
            for feature, cut in zip((LONG, SHORT), cuts, strict=True)
        ]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        lengths = _lengths(examples.texts[FIELDS.index(findings["field"].iloc[0])])
        cuts = zip(findings["feature"], findings["threshold"], strict=True)
        return sparse_columns(
            [lengths >= cut if name == LONG else lengths <= cut for name, cut in cuts]
        )


HIGH, LOW = "[high overlap]", "[low overlap]"
# Words that claim nothing, in the manner of the tautologies of Naik et al. (2018).
_FILLER = (
    "well indeed anyway besides meanwhile furthermore moreover incidentally basically frankly "
    "honestly naturally obviously clearly overall altogether essentially literally generally "
    "plainly simply truly actually surely certainly additionally likewise thus hence okay"
)


def _words(text: str) -> set[str]:
    return {word for word in split_words(text) if word[0].isalnum()}


def _overlap(row: Row) -> float:
    second = _words(row[1])
    return len(second & _words(row[0])) / max(len(second), 1)


def _overlaps(examples: Examples) -> Array:
    return np.array(list(map(_overlap, zip(*examples.texts, strict=True))))


class _OverlapEditor(Editor):
    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        """Filler in both texts raises the overlap, and in the second alone lowers it."""
        now, wanted, size = _overlap(row), _overlap(donor), len(_words(row[1]))
        room = 1 - wanted if wanted > now else wanted
        count = math.ceil(size * abs(wanted - now) / max(room, 1e-9))
        if not (filler := "".join(f" {word}" for word in _FILLER.split()[:count])):
            return []
        first, second = (len(text) for text in row)
        # The control has the filler in the first text alone, which leaves the overlap as it was.
        in_first = Change(0, first, first, filler, control="same" if wanted > now else "only")
        return [in_first, Change(1, second, second, filler, control="none")]


class Overlap(Family):
    name = "overlap"
    spurious_prior = 9
    reason = "how many words the texts share, not how they relate"
    editor = _OverlapEditor

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        if corpus.side == 0:
            return []
        cuts = np.quantile(_overlaps(corpus.examples), [0.75, 0.25], method="nearest")
        return [
            {
                "feature": name,
                "kind": "overlap",
                "group": "overlap",
                "field": BOTH,
                "threshold": cut,
            }
            for name, cut in zip((HIGH, LOW), cuts.tolist(), strict=True)
        ]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        shares, cuts = (
            _overlaps(examples),
            zip(findings["feature"], findings["threshold"], strict=True),
        )
        return sparse_columns(
            [shares >= cut if name == HIGH else shares <= cut for name, cut in cuts]
        )


ALONE = "[one text alone]"
_MOST_ROWS = 20_000


def _guesses(examples: Examples, side: int) -> Array:
    """Out of fold, once the class prior is taken out. Rows beyond a sample get none."""
    rows = np.random.default_rng(0).permutation(len(examples))[:_MOST_ROWS]
    sample, guesses = examples.take(rows), np.full(len(examples), "", dtype=object)
    labels, classes = sample.label_ids(), len(sample.classes)
    words, groups = Words.of(sample.texts[side]).presence(), first_alike(sample.texts[side])
    scores = out_of_fold(words, labels, groups, classes, C=0.3)
    guesses[rows] = np.array(sample.classes)[
        (scores - np.log(class_prior(labels, classes))).argmax(1)
    ]
    return guesses


class OneText(Family):
    """It has no edit of its own: its words stand for it."""

    name = "one text"
    spurious_prior = 9
    reason = "a label that relates two texts should not follow from one"

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        classes = corpus.examples.classes if corpus.examples.paired else []
        alone = {"feature": ALONE, "kind": "alone", "group": "one text alone"}
        return [alone | {"label": label} for label in classes]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        guesses = _guesses(examples, FIELDS.index(findings["field"].iloc[0]))
        return sparse_columns([guesses == label for label in findings["label"]])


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
    spurious_prior = 9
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
        return sparse_columns([named.get(group, absent) == feature for group, feature in own])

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
