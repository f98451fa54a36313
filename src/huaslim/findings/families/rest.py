"""Everything in a text that is not a word: digits, codes, links, emoji, marks, spacing and case.

It needs no list of forms, because a text can keep its words and take all the rest from another.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from huaslim.data.editing import Change, Row, Span, merged
from huaslim.data.examples import Examples
from huaslim.data.words import UNSPACED, UNSPACED_CHARACTER, unspaced_words
from huaslim.findings.editor import Editor
from huaslim.findings.families.family import Family, any_of
from huaslim.findings.families.form import CODE, PATTERNS
from huaslim.findings.groups import Feature

_THINGS = ("[links]", "[mail addresses]", "[handles]", "[markup]", "[encoding debris]")
_LETTERS = rf"(?![{UNSPACED}])\p{{L}}(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])*+"
_PIECES = regex.compile(
    any_of([*(PATTERNS[name] for name in _THINGS), CODE])
    + rf"|(?P<run>(?:(?=\p{{L}})[{UNSPACED}]\p{{M}}*)++)"
    + rf"|(?P<word>{_LETTERS}(?:['\u2019]{_LETTERS})*+)"
)


class Skeleton(NamedTuple):
    words: list[str]
    gaps: list[str]  # before each word, and after the last
    fixed: set[int]  # the places of those "words" that are stretches to be left as they are

    @classmethod
    def of(
        cls, text: str, is_word: Callable[[str], bool] = bool, kept: Sequence[Span] = ()
    ) -> "Skeleton":
        bounds = [0, *(end for span in kept for end in span), len(text)]
        spans = [
            span
            for start, end in zip(bounds[::2], bounds[1::2], strict=True)
            for span in _words(text, start, end, is_word)
        ]
        spans = sorted([*spans, *kept])
        ends = [0, *(end for span in spans for end in span), len(text)]
        gaps = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
        fixed = {place for place, span in enumerate(spans) if span in kept}
        return cls([text[start:end] for start, end in spans], gaps, fixed)


def _words(text: str, start: int, end: int, is_word: Callable[[str], bool]) -> Iterator[Span]:
    for match in _PIECES.finditer(text, start, end):
        if match["run"]:
            lengths = map(len, unspaced_words(match[0], text))
            yield from pairwise(accumulate(lengths, initial=match.start()))
        elif match["word"] and is_word(match[0].lower()):
            yield match.span()


def _moved(place: int, old: int, new: int) -> int:
    """As far from the nearer end. What a shorter text has no room for gathers in its middle."""
    return min(place, new // 2) if 2 * place <= old else max(new - old + place, (new + 1) // 2)


def _cased(word: str, model: str) -> str:
    """Letter for letter. The rest of a longer word follows the model's last letter."""
    model += model[-1] * len(word) if len(model) > 1 else " " * len(word)
    return "".join(
        c.upper() if m.isupper() else c.lower() for c, m in zip(word, model, strict=False)
    )


def reformed(
    worded: Skeleton, donor: Skeleton, *, anchored: bool = False, recased: bool = True
) -> str:
    """The words of one text with all else of another, at the same places.

    If `anchored`, what follows a word that both texts have stays behind that word.
    """
    size, gaps = len(worded.words), [""] * len(worded.gaps)
    after = {word.lower(): place for place, word in enumerate(worded.words, 1)} if anchored else {}
    models = dict[int, str]()
    for place, gap in enumerate(donor.gaps):
        target = _moved(place, len(donor.words), size)
        target = after.get(donor.words[place - 1].lower(), target) if place else 0
        gaps[target] += gap if gap != " " or target in (0, size) else ""
    for place, word in enumerate(donor.words):
        target = _moved(place, len(donor.words) - 1, size - 1)
        if place not in donor.fixed:
            models[target] = min(models.get(target, word), word, key=str.islower)
    parts = [gaps[0]]
    for place, (word, gap) in enumerate(zip(worded.words, gaps[1:], strict=True)):
        parts += [
            word if place in worded.fixed or not recased else _cased(word, models.get(place, " ")),
            gap,
        ]
    text = ""
    for before, part in pairwise(["", *filter(None, parts)]):
        seam = before[-1:] + part[0]
        joins_words = len(seam) == 2 and seam.isalnum() and not UNSPACED_CHARACTER.search(seam)
        text += f" {part}" if joins_words else part
    return text or "."


class _RestEditor(Editor):
    @property
    def rewrites(self) -> bool:
        return True

    def remove(self, row: Row) -> list[Change]:
        return self.transplant(row, ("",) * len(row), np.random.default_rng(0))

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        text = row[self.side]
        skeleton = Skeleton.of(text, kept=merged(text, self.kept(text)))
        new = reformed(skeleton, Skeleton.of(donor[self.side]))
        return [Change(self.side, 0, len(text), new, control="none")] if new != text else []


class Rest(Family):
    """It is a finding only where a model leans on it, and nothing narrower accounts for that."""

    name = "rest"
    editor = _RestEditor

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        return sparse.csc_array(np.ones((len(examples), len(features))))
