"""What a kind of shortcut must be able to do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
import regex
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.data.editing import Phrases
from huaslim.data.examples import FIELDS, Examples
from huaslim.findings.editor import Editor, compiled
from huaslim.findings.groups import BOTH, Feature, Group
from huaslim.findings.settings import FinderSettings

SAMPLE_ROWS = 5_000  # enough for a small model, and to see what one row in a thousand has
NEARLY_ALL = 0.9


class Corpus(NamedTuple):
    examples: Examples
    side: int
    settings: FinderSettings

    @property
    def texts(self) -> list[str]:
        return self.examples.texts[self.side]


class Proposal(NamedTuple):
    feature: Feature
    group: str
    rows: Array | None = None  # that have it, found out of fold, if it was learned from the labels
    is_suspect: bool = True  # if its family is


class Family:
    """By default a feature is a word, a phrase or a `pattern`, and is edited where it stands."""

    name: ClassVar[str]
    # Why it is spurious by its nature. A family without a reason gets no verdict.
    reason: ClassVar[str] = ""
    # The share of the label's entropy from which a group of it is strong enough to be listed.
    least_information: ClassVar[float] = 0.01
    editor: ClassVar[type[Editor]] = Editor
    claims_from: ClassVar[tuple[str, ...]] = ("words",)

    def propose(self, corpus: Corpus) -> list[Proposal]:
        return []

    def proposals(self, corpus: Corpus) -> list[Proposal]:
        """With their family and their field."""

        def placed(feature: Feature) -> Feature:
            field = BOTH if feature.field == BOTH else FIELDS[corpus.side]
            return replace(feature, family=self.name, field=field)

        return [each._replace(feature=placed(each.feature)) for each in self.propose(corpus)]

    def claim(self, words: list[Feature], groups: list[Group], corpus: Corpus) -> Sequence[str]:
        """For each of the `words`, the group of this family that it is in, or "".

        A word that is claimed under its own name is of the family, and stays a group of its own.
        """
        return [""] * len(words)

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        """[rows, features], for features of one field that are not words."""
        texts = examples.texts[features[0].side]
        searches = {feature.pattern: compiled(feature.pattern).search for feature in features}
        masks = {p: np.array([bool(find(text)) for text in texts]) for p, find in searches.items()}
        return sparse_columns([masks[feature.pattern] for feature in features])


def sparse_columns(masks: Sequence[Array]) -> sparse.sparray:
    return sparse.hstack([sparse.csc_array(mask[:, None], dtype=np.float32) for mask in masks])


def mostly_inside(found: list[Feature], patterns: Mapping[str, str], texts: list[str]) -> list[str]:
    """For each word or form that most of its rows have only inside these patterns, the name of
    the first of them that often holds it, and for the others "". One that many rows have only
    outside them has a life of its own, and keeps its own name."""
    if not (patterns and found):
        return [""] * len(found)
    step = len(texts) // SAMPLE_ROWS + 1
    is_worded = np.array([each.is_worded for each in found])
    texts = texts[::step]
    phrases = Phrases([each.name for each in found if each.is_worded])

    def rows_with(parts: list[str]) -> Array:
        counts, parts = np.zeros(len(found)), list(filter(None, parts))
        counts[is_worded] = phrases.presence(parts).sum(0)
        searches = (compiled(each.pattern).search for each in found if not each.is_worded)
        counts[~is_worded] = [sum(map(bool, map(search, parts))) for search in searches]
        return counts

    inside, outside = [], texts
    for pattern in map(compiled, patterns.values()):
        inside.append(rows_with(["\n".join(pattern.findall(text)) for text in outside]))
        outside = [pattern.sub(" | ", text) for text in outside]
    touched = [row for row, text in enumerate(texts) if outside[row] != text]
    before, after = (rows_with([each[row] for row in touched]) for each in (texts, outside))
    every, anywhere = rows_with(texts), compiled(any_of(patterns.values()))
    within = rows_with(["\n".join(anywhere.findall(texts[row])) for row in touched])
    first = (np.array(inside) >= np.max(inside, axis=0) / 2).argmax(0)
    names = np.array(list(patterns))[first]
    names = np.where(within >= NEARLY_ALL * every, names, [each.name for each in found])
    return list(np.where(before - after >= every.clip(1) / 2, names, ""))


def any_of(patterns: Iterable[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns)


def literal(text: str) -> str:
    """Matches the text in any case and spacing, and with any number in place of a number."""
    parts = regex.split(r"(\d+|\s+)", text.strip())
    generic = (
        r"\d+" if p.isdecimal() else r"\s+" if p.isspace() else regex.escape(p) for p in parts
    )
    return "".join(generic)


def spelling(text: str) -> str:
    """The same for the texts that one `literal` matches."""
    return regex.sub(r"\d+", "0", " ".join(text.lower().split()))
