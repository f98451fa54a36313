"""Which characters of a text belong to a group of findings, and how they are edited.

The stress tests, `train`, `clean` and the report's highlights all ask here, so that what was shown
and tested is what is removed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import regex

from huaslim.data.editing import Change, Phrases, Row, Span, merged, placed_like
from huaslim.data.examples import FIELDS

WORDED = ("word", "phrase")
LINK = r"!?\[[^\[\]\n]{0,80}\]\(https?://\S+|(?:https?://|www\.)\S+|(?<![\w.-])[\w.-]+\.(?:com|org|net|co|ly)/\S+"
MAIL = r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]+)+"
NUMBER = r"(?<![\w#&])\d++(?:[.,:/-]\d++)*+\b"
_HOST = r"(?<![\w.-])[\w-]{2,}+(?:\.[\p{Ll}\d-]{2,}+){2,}"
WHOLES = regex.compile("|".join([LINK, MAIL, _HOST, NUMBER]))  # these stay whole or go whole


@lru_cache(maxsize=1_024)
def compiled(pattern: str) -> Any:
    return regex.compile(pattern)


@lru_cache(maxsize=4_096)
def wholes_in(text: str) -> list[Span]:
    return [match.span() for match in WHOLES.finditer(text)]


@dataclass(frozen=True)
class Editor:
    """Of one group. An edit that does not apply gives no changes."""

    findings: pd.DataFrame
    evidence: frozenset[str] = frozenset()  # words that no edit may add to a text
    genuine: Sequence["Editor"] = ()  # of the groups that the user has marked so

    redresses: ClassVar[bool] = False  # whether it is about the spaces round a text, as saved

    @property
    def rewrites(self) -> bool:
        """Whether it retypes a text, as opposed to cutting something out of it."""
        return False

    @cached_property
    def side(self) -> int:
        return int(self.findings["field"].iloc[0] == FIELDS[1])

    @cached_property
    def patterns(self) -> list[tuple[str, str, str]]:
        """Each one's kind, feature and regular expression."""
        own = zip(*(self.findings[name] for name in ("kind", "feature", "pattern")), strict=True)
        return list({each[2]: each for each in own if each[2]}.values())

    @cached_property
    def _is_marked(self) -> bool:
        return bool(self.findings["by_user"].any())

    @cached_property
    def _phrases(self) -> Phrases:
        own = list(self.findings["feature"][self.findings["kind"].isin(WORDED)])
        possessives = [f"{each}{mark}s" for each in own for mark in "'\u2019"]
        return Phrases(own + possessives * self._is_marked)

    def found(self, text: str) -> list[Span]:
        """Where it stands. A group with patterns is found by them alone, since its words mean
        something else in other places."""
        if not self.patterns:
            return self._phrases.spans(text)
        spans = (span for each in self.patterns for span in self._matches(text, *each))
        return sorted({(start, end) for start, end in spans if start < end})

    def _matches(self, text: str, kind: str, feature: str, pattern: str) -> Iterator[Span]:
        return (match.span() for match in compiled(pattern).finditer(text))

    def spans(self, text: str) -> list[Span]:
        """What is removed. A word that the user has marked takes its link or address with it."""
        spans = self.found(text)
        kept, pieces = self.kept(text) if spans else [], []
        wholes = wholes_in(text) if spans else []
        for start, end in spans:
            split = [(a, b) for a, b in wholes if a < start < b or a < end < b]
            if split and (self.patterns or not self._is_marked):
                continue
            # A mark overrules the audit, and of two marks the narrower one wins.
            width = (end - start, bool(self.patterns))
            is_worded = any(map(str.isalnum, text[start:end]))
            winners = [
                (a, b)
                for (a, b), by_pattern in kept
                if (not self._is_marked or (b - a, by_pattern) <= width)
                and (not is_worded or any(map(str.isalnum, text[a:b])))  # not a tag's full stop
            ]
            ends = [start, end, *(end for span in split for end in span)]
            pieces += _outside(text, (min(ends), max(ends)), winners)
        return self._joined(text, pieces)

    def _joined(self, text: str, spans: list[Span]) -> list[Span]:
        return merged(text, spans)

    def kept(self, text: str) -> list[tuple[Span, bool]]:
        """What is marked genuine, and whether a pattern found it."""
        own = (each for each in self.genuine if each.side == self.side and not each.rewrites)
        return [(span, bool(each.patterns)) for each in own for span in each.found(text)]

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
