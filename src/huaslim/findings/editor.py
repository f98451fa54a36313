"""Which characters of a text belong to a group of findings, and how they are edited.

The stress tests, `train`, `clean` and the report's highlights all ask here, so that what was shown
and tested is what is removed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
import regex

from huaslim.data.editing import Change, Phrases, Row, Span, merged, placed_like
from huaslim.data.words import WORD
from huaslim.findings.groups import FIXED_WORDING, WORDED, Feature, Group

LINK = r"!?\[[^\[\]\n]{0,80}\]\(https?://\S+|(?:https?://|www\.)\S+|(?<![\w.-])[\w.-]+\.(?:com|org|net|co|ly)/\S+"
MAIL = r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)+"
_HOST = r"(?<![\w.-])[\w-]{2,}+(?:\.[\p{Ll}\d-]{2,}+){2,}"
# With its sign, as in -5, .5, #1 and 5%.
AMOUNT = r"(?:(?<![^\s(])(?:[-+\u2212]\.?|\.|#(?=\d)))?\b(?<!&#?)\d++(?:[.,:/-]\d++)*+\b%?"
_SIGNED_NAME = r"\b\p{L}{1,2}(?:#|\+\+?)(?![\w#+])"  # C#, C++
# These stay whole or go whole, since a part of one means something else.
WHOLES = regex.compile("|".join([LINK, MAIL, _HOST, AMOUNT, _SIGNED_NAME]))


@lru_cache(maxsize=1_024)
def compiled(pattern: str) -> Any:
    return regex.compile(pattern)


@lru_cache(maxsize=4_096)
def wholes_in(text: str) -> list[Span]:
    return [match.span() for match in WHOLES.finditer(text)]


@dataclass(frozen=True)
class Editor:
    """Of one group. An edit that does not apply gives no changes."""

    group: Group
    evidence: frozenset[str] = frozenset()  # words that no edit may add to a text
    genuine: Sequence["Editor"] = ()  # of the groups that the user has marked so

    is_outer_spacing: ClassVar[bool] = False  # it is about the spaces round a text, as saved

    @property
    def rewrites(self) -> bool:
        """Whether it retypes a text, as opposed to cutting something out of it."""
        return False

    @property
    def side(self) -> int:
        return self.group.side

    @cached_property
    def patterns(self) -> list[Feature]:
        """Its features that a regular expression finds, one for each expression."""
        return list({each.pattern: each for each in self.group.features if each.pattern}.values())

    @cached_property
    def _words(self) -> list[str]:
        return [feature.name for feature in self.group.features if feature.is_worded]

    @cached_property
    def _phrases(self) -> Phrases:
        possessives = [f"{each}{mark}s" for each in self._words for mark in "'\u2019"]
        return Phrases(self._words + possessives if self.group.is_marked else self._words)

    def found(self, text: str) -> list[Span]:
        """Where it stands. A group with patterns is found by them alone, since its words mean
        something else in other places."""
        if not self.patterns:
            return self._phrases.spans(text) + self._in_compounds(text)
        spans = (span for feature in self.patterns for span in self._matches(text, feature))
        return sorted({(start, end) for start, end in spans if start < end})

    def _matches(self, text: str, feature: Feature) -> Iterator[Span]:
        return (match.span() for match in compiled(feature.pattern).finditer(text))

    def _in_compounds(self, text: str) -> list[Span]:
        """A word that the user has marked is that word in "acme-brand" too, with its hyphen."""
        spans = []
        for whole in WORD.finditer(text) if self.group.is_marked and "-" in text else ():
            for start, end in (
                self._phrases.spans(whole[0].replace("-", " ")) if "-" in whole[0] else ()
            ):
                start, end = (start - 1, end) if start else (start, min(end + 1, len(whole[0])))
                spans.append((whole.start() + start, whole.start() + end))
        return spans

    def _breadth(self, span: Span) -> tuple[int, ...]:
        """A mark on given words is narrower than one on a class of things, such as rare words.
        Of two on the same characters, it is the one that fewer rows have."""
        is_class = self.group.kind not in (*WORDED, *FIXED_WORDING)
        rows = sum(feature.rows for feature in self.group.features)
        return is_class, span[1] - span[0], bool(self.patterns), rows

    def spans(self, text: str) -> list[Span]:
        """What is removed. A word that the user has marked takes its link or address with it."""
        spans = self.found(text)
        kept = self.kept(text) if spans else {}
        pieces = []
        wholes = wholes_in(text) if spans else []
        for start, end in spans:
            split = [(a, b) for a, b in wholes if a < start < b or a < end < b]
            if split and (self.patterns or not self.group.is_marked):
                continue
            # A mark overrules the audit, and of two marks the narrower one wins.
            is_worded = any(map(str.isalnum, text[start:end]))
            winners = [
                (a, b)
                for (a, b), breadth in kept.items()
                if (not self.group.is_marked or breadth <= self._breadth((start, end)))
                and (not is_worded or any(map(str.isalnum, text[a:b])))  # not a tag's full stop
            ]
            ends = [start, end, *(end for span in split for end in span)]
            pieces += _outside(text, (min(ends), max(ends)), winners)
        return self._joined(text, pieces)

    def _joined(self, text: str, spans: list[Span]) -> list[Span]:
        return merged(text, spans)

    def kept(self, text: str) -> dict[Span, tuple[int, ...]]:
        """What is marked genuine, and how broad that mark is."""
        beside = (each for each in self.genuine if each.side == self.side and not each.rewrites)
        found = [(span, each._breadth(span)) for each in beside for span in each.found(text)]
        return dict(sorted(found, reverse=True))

    def remove(self, row: Row) -> list[Change]:
        return [Change(self.side, *span, "") for span in self.spans(row[self.side])]

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        """The row gives up its own, and takes the donor's where the donor has it."""
        text, given = row[self.side], donor[self.side]
        return self.remove(row) + [
            placed_like(self.side, text, given, span, self._given(given[slice(*span)]))
            for span in self.spans(given)
        ]

    def swap(self, row: Row, random: np.random.Generator) -> list[Change]:
        return []

    def _given(self, part: str) -> str:
        """What another text gets of one of its stretches."""
        return part


def _outside(text: str, span: Span, holes: list[Span]) -> list[Span]:
    """The span's pieces round the holes. One that is only a space stays, to part them."""
    start, end = span
    pieces = []
    for low, high in sorted(hole for hole in holes if hole[0] < end and start < hole[1]):
        pieces.append((start, low))
        start = max(start, high)
    if not pieces:
        return [span]
    found = (
        compiled(r"(?s)\S(?:.*\S)?").search(text, a, max(a, b)) for a, b in [*pieces, (start, end)]
    )
    return [match.span() for match in found if match]
