"""Columns that say where people looked: explanations, highlights and per-word values."""

import math
import re
from collections.abc import Sequence
from typing import Any

from huaslim.core.messages import HuaslimError
from huaslim.data.readers.columns import matching
from huaslim.data.readers.table import Table, cell_text, plain_name

Spans = list[list[int]]
_WORD = re.compile(r"\S+")


def word_spans(text: str) -> Spans:
    return [[match.start(), match.end()] for match in _WORD.finditer(text)]


def starred_spans(text: str, marked: str) -> Spans | None:
    """The spans of `text` that stand between stars in `marked`; None if the two differ."""
    words, copies = text.split(), marked.split()
    pairs = list(zip(words, copies, strict=False))
    # Word by word first: only there can a literal asterisk be told from a mark for certain.
    if len(words) == len(copies) and all(copy in (word, f"*{word}*") for word, copy in pairs):
        return [
            span for span, (word, copy) in zip(word_spans(text), pairs, strict=True) if copy != word
        ]
    places = [place for place, character in enumerate(text) if not character.isspace()]
    spans, matched, opened = [], 0, None
    for character in "".join(copies):
        if matched < len(places) and character == text[places[matched]]:
            matched += 1
        elif character != "*":
            return None
        elif opened is None:
            opened = matched
        else:
            spans += [[places[opened], places[matched - 1] + 1]] if matched > opened else []
            opened = None
    return spans if matched == len(places) and opened is None else None


def read_annotations(
    table: Table, columns: Sequence[str], texts: Sequence[list[str]]
) -> dict[str, list[Any]]:
    extras: dict[str, list[Any]] = {}
    for column in matching(table, "explanation", "explanation1")[:1]:
        extras["explanation"] = table.text(column)
    for side, name, field in zip("ab", map(plain_name, columns), texts, strict=False):
        alone = len(texts) == 1
        for column in matching(table, f"{name}marked", f"{name}marked1")[:1]:
            marked = table.text(column)
            spans = list(map(starred_spans, field, marked))
            if lost := sum(
                bool(copy) and found is None for copy, found in zip(marked, spans, strict=True)
            ):
                table.notes.append(
                    f"{column!r} differs from the text in {lost:,} rows: no highlights there"
                )
            extras[f"highlights_{side}"] = spans
        for column in matching(table, "highlights")[:1]:
            if any(isinstance(cell, dict | list) for cell in table.columns[column]):
                extras[f"highlights_{side}"] = [
                    _indexed_spans(
                        table, row, cell.get(side) if isinstance(cell, dict) else cell, text
                    )
                    for row, (cell, text) in enumerate(
                        zip(table.columns[column], field, strict=True)
                    )
                ]
        for column in matching(table, f"{name}attention", f"attention{'' if alone else side}")[:1]:
            extras[f"attention_{side}"] = [
                _word_values(table, row, column, text) for row, text in enumerate(field)
            ]
    return extras


def _indexed_spans(table: Table, row: int, indices: Any, text: str) -> Spans | None:
    if not indices:
        return None
    spans = word_spans(text)
    if not isinstance(indices, list) or any(index not in range(len(spans)) for index in indices):
        raise HuaslimError(
            f"{table.where(row)}: the highlights {indices} do not fit a text of {len(spans)} "
            "words. Give a list of word numbers, counted from 0."
        )
    return [spans[int(index)] for index in sorted(set(indices))]


def _word_values(table: Table, row: int, column: str, text: str) -> list[float] | None:
    cells = re.findall(r"[^\s,;\[\]]+", cell_text(table.columns[column][row]))
    if not cells:
        return None
    try:
        values = [float(cell) for cell in cells]
    except ValueError:
        values = []
    if len(values) != len(text.split()) or not all(0 <= value < math.inf for value in values):
        raise HuaslimError(
            f"{table.where(row)}: {column!r} needs one number, 0 or more, for each of the text's "
            f"{len(text.split())} words. Mend it, or rename the column if it is not attention."
        )
    return values
