"""A text before and after an edit, cut down to where they differ."""

from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from huaslim.data.editing import Row
from huaslim.data.words import UNSPACED

_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+|\s+")
_LEAD, _SHOWN, _LONGEST = 16, 90, 60  # pieces before the first change, pieces in all, characters


class Stretch(NamedTuple):
    text: str
    is_changed: bool


def contrast(before: Row, after: Row) -> tuple[list[Stretch], list[Stretch]]:
    first, second = (_PIECE.findall(" // ".join(row)) for row in (before, after))
    parting = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    start = max(next(parting, min(len(first), len(second))) - _LEAD, 0)
    # Compared over more than is shown, so that a shifted end does not pass for a change.
    first, second = first[start : start + 10 * _SHOWN], second[start : start + 10 * _SHOWN]
    steps = SequenceMatcher(str.isspace, first, second, autojunk=False).get_opcodes()

    def side(pieces: list[str], spans: list[tuple[str, int, int]]) -> list[Stretch]:
        shown = [piece[:_LONGEST] for piece in pieces[:_SHOWN]]
        parts = [Stretch("".join(shown[low:high]), tag != "equal") for tag, low, high in spans]
        dots = Stretch("...", False)
        return [dots] * bool(start) + [p for p in parts if p.text] + [dots] * (len(pieces) > _SHOWN)

    return (
        side(first, [(tag, low, high) for tag, low, high, _, _ in steps]),
        side(second, [(tag, low, high) for tag, _, _, low, high in steps]),
    )
