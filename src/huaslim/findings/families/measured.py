"""The families that stand nowhere in a text: length, overlap, one text alone, other columns."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Row
from huaslim.data.examples import OTHER_COLUMN, Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.words import Words, count_words, split_words
from huaslim.findings.editor import Editor
from huaslim.findings.families.family import Corpus, Family, Proposal, sparse_columns
from huaslim.findings.groups import BOTH, Feature
from huaslim.methods.linear import WORDS_C, out_of_fold_lift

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

    def _threshold(self, name: str) -> float:
        return max(
            (f.threshold or 0 for f in self.group.features if f.name == name), default=np.nan
        )

    def remove(self, row: Row) -> list[Change]:
        shortest = self._threshold(SHORT)
        is_short = count_words(row[self.side]) <= shortest
        return self._repeated(row, 2 * shortest) if is_short else []

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        words = count_words(donor[self.side])
        if words <= self._threshold(SHORT):  # a short text stays so, and its control is long
            return [change._replace(control="only") for change in self.remove(row)]
        return self._repeated(row, words) if words >= self._threshold(LONG) else []


class Length(Family):
    name = "length"
    reason = "it is how long the text is, and not what it says"
    least_information = 0.04  # length goes a little with almost any label
    editor = _LengthEditor

    def propose(self, corpus: Corpus) -> list[Proposal]:
        cuts = np.quantile(_lengths(corpus.texts), [0.75, 0.25], method="nearest")
        return [
            Proposal(Feature(name, "length", threshold=float(cut)), "Length")
            for name, cut in zip((LONG, SHORT), cuts, strict=True)
        ]

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        return _beyond(_lengths(examples.texts[features[0].side]), features)


def _beyond(values: Array, features: list[Feature]) -> sparse.sparray:
    cuts = ((each.name in (LONG, HIGH), each.threshold or 0) for each in features)
    return sparse_columns([values >= cut if is_high else values <= cut for is_high, cut in cuts])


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
    reason = "it is how many words the texts share, and not how they relate"
    editor = _OverlapEditor

    def propose(self, corpus: Corpus) -> list[Proposal]:
        if corpus.side == 0:
            return []
        cuts = np.quantile(_overlaps(corpus.examples), [0.75, 0.25], method="nearest")
        return [
            Proposal(Feature(name, "overlap", field=BOTH, threshold=cut), "Overlap")
            for name, cut in zip((HIGH, LOW), cuts.tolist(), strict=True)
        ]

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        return _beyond(_overlaps(examples), features)


ALONE = "[one text alone]"
_MOST_ROWS = 20_000


def _guesses(examples: Examples, side: int) -> Array:
    """Out of fold, once the class prior is taken out. Rows beyond a sample get none."""
    rows = np.random.default_rng(0).permutation(len(examples))[:_MOST_ROWS]
    sample, guessed = examples.take(rows), np.full(len(examples), "", dtype=object)
    lift = out_of_fold_lift(Words.of(sample.texts[side]).presence(), sample, side, C=WORDS_C)
    guessed[rows] = np.array(sample.classes)[lift.argmax(1)]
    return guessed


class OneText(Family):
    """It has no edit of its own: its words stand for it."""

    name = "one text"
    reason = "a label that relates two texts should not follow from one"

    def propose(self, corpus: Corpus) -> list[Proposal]:
        classes = corpus.examples.classes if corpus.examples.paired else []
        return [Proposal(Feature(ALONE, "alone", label=y), "One text alone") for y in classes]

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        guessed = _guesses(examples, features[0].side)
        return sparse_columns([guessed == feature.label for feature in features])


_MOST_VALUES = 30


def _values(cells: list[Any]) -> Array:
    """Many different numbers, such as ids, scores or dates, go by their quarter."""
    values = pd.Series(cells, dtype=object).fillna("").astype(str)
    numbers = pd.to_numeric(values, errors="coerce")
    if (
        values.nunique() > _MOST_VALUES
        and numbers.isna().any()
        and values.str.match(r"\d").mean() > 0.5
    ):
        numbers = pd.to_datetime(values, errors="coerce", format="mixed", utc=True).rank()
    if values.nunique() > _MOST_VALUES and numbers.notna().mean() > 0.5:
        return (
            pd.qcut(numbers, 4, labels=False, duplicates="drop")
            .add(1)
            .map("quarter {:g}".format)
            .to_numpy()
        )
    return values.to_numpy()


def _others(examples: Examples) -> Iterator[tuple[str, Array]]:
    for name, cells in examples.extras.items():
        if name.startswith(OTHER_COLUMN):
            yield name.removeprefix(OTHER_COLUMN), _values(cells)


class Columns(Family):
    name = "column"
    reason = "this column gives the label away"
    least_information = 0.05

    def propose(self, corpus: Corpus) -> list[Proposal]:
        return [
            Proposal(Feature(f"{name} = {value}", "column", field=BOTH), f"The column {name}")
            for name, values in _others(corpus.examples)
            for value, rows in Counter(values).most_common(_MOST_VALUES)
            if rows >= MIN_ROWS and corpus.side == 0
        ]

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        cells = [f"{name} = " + values for name, values in _others(examples)]
        none = np.zeros(len(examples), dtype=bool)
        return sparse_columns(
            [np.any([none, *(column == f.name for column in cells)], axis=0) for f in features]
        )
