"""Finding words in a text, and changing it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import regex
from scipy import sparse

from huaslim.data.words import UNSPACED, UNSPACED_CHARACTER, WORD, split_words

Row = tuple[str, ...]  # one text, or a pair
Span = tuple[int, int]
_GAP = regex.compile(rf"(?<=\S)(?=\s|$)|(?<=[{UNSPACED}])(?=[{UNSPACED}])(?!\p{{M}})")
_NEEDLESS_SPACE = regex.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_words_of = lru_cache(maxsize=8_192)(split_words)  # each group is looked for in the same texts


class Change(NamedTuple):
    """`control` is what the control edit does in its place: the like on neutral words, nothing,
    or the same. With `only`, the control edit alone makes it."""

    side: int
    start: int
    end: int
    new: str
    control: Literal["like", "none", "same", "only"] = "like"


class Phrases:
    """Finds many words and phrases at once, as whole words in any case."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._count = len(phrases)
        self._starting_with: dict[str, list[tuple[int, list[str]]]] = {}
        for column, words in enumerate(map(split_words, phrases)):
            self._starting_with.setdefault(words[0], []).append((column, words))

    def _found(self, words: list[str]) -> Iterator[tuple[int, int, int]]:
        for place, word in enumerate(words):
            for column, wanted in self._starting_with.get(word, ()):
                if len(wanted) == 1 or words[place : place + len(wanted)] == wanted:
                    yield column, place, place + len(wanted) - 1

    def spans(self, text: str) -> list[Span]:
        lowered = text.lower()
        if not any(word in lowered for word in self._starting_with):
            return []
        matches = list(WORD.finditer(text))
        found = self._found([match[0].lower() for match in matches])
        return [(matches[first].start(), matches[last].end()) for _, first, last in found]

    def presence(self, texts: Sequence[str]) -> sparse.csc_array:
        """[texts, phrases]."""
        rows, columns = list[int](), list[int]()
        for row, words in enumerate(map(_words_of, texts if self._count else ())):
            found = {column for column, _, _ in self._found(words)}
            rows += [row] * len(found)
            columns += found
        ones = np.ones(len(rows), dtype=np.float32)
        return sparse.csc_array((ones, (rows, columns)), shape=(len(texts), self._count))


def occurrences(text: str, phrase: str) -> list[Span]:
    return Phrases([phrase]).spans(text)


def merged(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or have only a space between them as one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and text[result[-1][1] : start] in ("", " "):
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def changed(row: Row, changes: Iterable[Change]) -> Row:
    """Where changes overlap, the one that starts first has its way. What is added always is."""
    parts: list[list[str]] = [[] for _ in row]
    reached = [0] * len(row)
    for side, start, end, new, _ in sorted(changes, key=lambda change: change[:3]):
        text = row[side]
        if start < reached[side] and start < end:
            end = end if not new else 0
            new = ""
        elif start < reached[side] and text[reached[side] - 1] == " ":
            new = f"{new.strip(' ')} "  # the space after it went with the word that was cut
        parts[side] += [text[reached[side] : start], new]
        starts_a_word = not text[start - 1 : start].strip() or start == 0
        closes_a_gap = start < end and not new and starts_a_word and text[end : end + 1] == " "
        reached[side] = max(reached[side], start, end + closes_a_gap)
    texts = (
        "".join(pieces) + text[end:] for pieces, text, end in zip(parts, row, reached, strict=True)
    )
    return tuple(new.strip() or "." for new in texts)  # some models cannot read nothing


def placed_like(side: int, text: str, donor: str, span: Span, new: str) -> Change:
    """Put `new` as far into `text` as the span is in `donor`, and as near its neighbours."""
    start, end = span
    if not donor[end:].strip():
        place = len(text)
    elif start == 0:
        place = 0
    else:
        wanted = start if start < len(text) else len(text) * start // len(donor)
        own_line = donor[start - 1] == "\n" and "\n" in text
        gap = regex.compile("(?<=\n)") if own_line else _GAP
        place = found.start() if (found := gap.search(text, wanted)) else len(text)
    before = text[place - 1 : place] if place else ""
    after = text[place : place + 1]
    was_before = donor[start - 1 : start] if start else " "
    was_after = donor[end : end + 1] or " "
    left = _seam(before, new[:1], was_before)
    return Change(side, place, place, left + new + _seam(new[-1:], after, was_after))


def _seam(first: str, second: str, usual: str) -> str:
    if not first.strip() or not second.strip() or UNSPACED_CHARACTER.search(first + second):
        return ""
    if usual.isspace():
        return "\n" if usual == "\n" else " "  # another kind of space would be a second edit
    return " " if first.isalnum() and second.isalnum() else ""


def cased_like(model: str, word: str) -> str:
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.title() if model[0].isupper() else word


def random_gap(text: str, where: float, limit: int | None = None) -> int:
    """The gap between words that `where`, in [0, 1), picks before `limit`."""
    gaps = [
        0,
        *(gap.start() for gap in _GAP.finditer(text) if limit is None or gap.start() <= limit),
    ]
    return gaps[int(where * len(gaps))]


def insert(text: str, phrase: str, where: float, limit: int | None = None) -> str:
    gap = random_gap(text, where, limit)
    return text[:gap] + spaced(phrase, text, gap) + text[gap:]


def spaced(phrase: str, text: str, gap: int) -> str:
    """With the spaces that it needs in that gap. Chinese or Thai needs none between its words."""
    before, after = text[:gap][-1:].strip(), text[gap:][:1].strip()
    seam = _NEEDLESS_SPACE.sub("", " ".join(filter(None, (before, phrase, after))))
    return seam[len(before) : len(seam) - len(after)]
