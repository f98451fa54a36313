"""One spelling for each label, and which rows have none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

MAX_LABELS = 1_000
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0{1,2})?")
_UNLABELLED = {"", "-", "-1"}


def _tidy(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFC", label).replace("\u200b", "").split())
    number = _WHOLE_NUMBER.fullmatch(label.replace("\u2212", "-"))
    return number[1] if number else label


def label_key(label: str) -> str:
    """Labels with one key differ only by case, spaces, a full stop, or `1` against `1.0`."""
    key = _tidy(unicodedata.normalize("NFKC", label)).casefold()
    return re.sub(r"(?<=\w)\.$", "", key)


def settle_labels(cells: Sequence[str], keep: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """Each row's label ("" for none), and notes on the spellings that were merged.

    Labels in `keep` are always classes and keep that spelling. Others take their commonest.
    """
    spellings: dict[str, Counter[str]] = {}
    counts = Counter(cells)
    for cell, count in counts.items():
        spellings.setdefault(label_key(cell), Counter())[_tidy(cell)] += count
    names = {
        key: min(found, key=lambda name: (-found[name], name.swapcase()))
        for key, found in spellings.items()
    }
    signed = names.keys() - {"", "-"} == {"-1", "1"}
    names |= dict.fromkeys(_UNLABELLED - ({"-1"} if signed else set()), "")
    names |= {label_key(name): name for name in keep}
    notes = [
        f"read the labels {', '.join(map(repr, sorted(found)))} as {names[key]!r}"
        for key, found in spellings.items()
        if len(found) > 1
    ]
    settled = {cell: names[label_key(cell)] for cell in counts}
    return [settled[cell] for cell in cells], notes
