"""A source as named columns of cells, with the usual names of columns and the limits on size."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from huaslim.core.messages import HuaslimError
from huaslim.data.examples import FIELDS, tidy

MAX_BYTES = 2_000_000_000  # after unpacking; four times the largest public task
MAX_ROWS = 20_000_000  # in a text file, lines
MAX_COLUMNS = 16_384  # as in a spreadsheet
MAX_LABELS = 1_000
MAX_CELL = 12_000_000  # the longest text, with every character escaped at JSON's longest


class PastLimit(HuaslimError):
    def __init__(self, where: str, limit: int, unit: str, mend: str) -> None:
        super().__init__(f"{where}: past the limit of {limit:,} {unit}. {mend}.")


def check_size(name: str, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES:
        raise PastLimit(name, MAX_BYTES, "bytes, unpacked", "Save a sample, or fewer columns")
    if rows > MAX_ROWS:
        raise PastLimit(name, MAX_ROWS, "rows or lines", "Save a sample of them")
    if columns > MAX_COLUMNS:
        raise PastLimit(name, MAX_COLUMNS, "columns", "Give every row the same few")


def long_cell(where: str) -> PastLimit:
    return PastLimit(
        where, MAX_CELL, "bytes in a cell", "Shorten it, or look for an unclosed quote"
    )


PAIRS = (
    ("texta", "textb"),
    ("text1", "text2"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("evidence", "claim"),
    ("evidencesentence", "claim"),
    ("question", "sentence"),
    ("question", "answer"),
)
ASIDES = ("title", "subject", "description", "comment", "message")  # often beside the real text
TEXTS = (
    *("text", "texta", "sentence", "review", "reviewtext", "commenttext", "body", "content"),
    *("tweet", "document", "utterance", *ASIDES),
)
LABELS = (
    *("label", "labels", "goldlabel", "class", "category", "target", "sentiment", "intent"),
    *("isduplicate", "topic", "y"),
)
TOPICS = (
    "target",
    "topic",
    "category",
)  # a label in some files, and in others what a text is about
_KNOWN = {*TEXTS, *LABELS, *(name for pair in PAIRS for name in pair), "id"}


def plain_name(column: str) -> str:
    """A column's name without case, spaces, or the number that marks a repeated header."""
    return re.sub(r" \(\d+\)$|[\W_]+", "", column.casefold())


def is_known_name(column: str) -> bool:
    return plain_name(column) in _KNOWN


Record = tuple[int, Sequence[Any]]  # the line where it starts, and its cells
# Three words, or five characters of a script that has no spaces.
PROSE = re.compile(r"\S\s+\S+\s+\S|[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{5}")


@dataclass
class Table:
    name: str
    columns: dict[str, list[Any]]
    lines: list[int]
    unit: str = "line"
    header_line: int | None = None  # where a row was taken to be the header
    notes: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # each column's in a grid, from 0
    sheet: str | None = None  # of a workbook

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.lines[row]}"

    def text(self, column: str) -> list[str]:
        return [cell_text(cell) for cell in self.columns[column]]


def cell_text(cell: Any) -> str:
    if not isinstance(cell, str):
        missing = cell is None or (isinstance(cell, float) and math.isnan(cell))
        cell = cell.decode(errors="replace") if isinstance(cell, bytes) else cell
        return "" if missing else str(cell).strip()
    return tidy(encodable(cell))


def encodable(text: str) -> str:
    """JSON can hold half a surrogate pair."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def from_objects(name: str, objects: Iterable[tuple[int, Any]], unit: str) -> Table:
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for line, item in objects:
        if not isinstance(item, Mapping):
            raise HuaslimError(
                f'{name}, {unit} {line}: expected an object such as {{"text": ..., "label": ...}}.'
            )
        for key in item:
            if key not in columns:
                columns[key] = [None] * len(lines)
                check_size(name, columns=len(columns))
        for key, column in columns.items():
            column.append(item.get(key))
        lines.append(line)
    return Table(name, columns, lines, unit)


def from_columns(name: str, columns: Mapping[Any, Sequence[Any]]) -> Table:
    lengths = {len(column) for column in columns.values()}
    if len(lengths) > 1:
        raise HuaslimError(f"{name}: its columns differ in length. Give each a value for each row.")
    lines = list(range(1, max(lengths, default=0) + 1))
    return Table(name, {str(key): list(cells) for key, cells in columns.items()}, lines, "row")


def from_texts(items: Sequence[Any]) -> Table:
    """A list with a text for each row, or a pair."""
    rows = [each if isinstance(each, list | tuple) else (each,) for each in items]
    sizes = set(map(len, rows))
    if sizes not in ({1}, {2}) or any(isinstance(cell, Mapping) for row in rows for cell in row):
        raise HuaslimError("pass a list with a text for each row, or one with a pair for each.")
    names = ["text"] if sizes == {1} else FIELDS
    return from_columns("the list", dict(zip(names, zip(*rows, strict=True), strict=True)))


def from_grid(name: str, records: Sequence[Record], header_at: int | None, unit: str) -> Table:
    """Rows of cells under a header, or none. A row of another width is an error, never dropped."""
    header_line, first = records[header_at or 0]
    header = ["" if header_at is None else cell_text(cell) for cell in first]
    check_size(name, columns=len(header))
    named = max((place + 1 for place, title in enumerate(header) if title), default=len(header))
    rows, lines = [], []
    for line, cells in records if header_at is None else records[header_at + 1 :]:
        if len(cells) < named or any(map(cell_text, cells[len(header) :])):
            raise HuaslimError(
                f"{name}, {unit} {line}: {len(cells)} cell{'' if len(cells) == 1 else 's'}, "
                f"but {unit} {header_line} has {len(header)}. "
                "Mend that row; a text that holds the separator or a line break needs quotes."
            )
        rows.append([*cells, *[""] * (len(header) - len(cells))])
        lines.append(line)
    columns: dict[str, list[Any]] = {}
    seen, places = Counter[str](), []
    for place, title in enumerate(header):
        cells = [row[place] for row in rows]
        if title or any(map(cell_text, cells)):
            title = title or f"column {place + 1}"
            seen[title] += 1
            places.append(place)
            columns[title if seen[title] == 1 else f"{title} ({seen[title]})"] = cells
    notes = [f"took {unit} {header_line} as the header"] if header_at else []
    return Table(
        name, columns, lines, unit, None if header_at is None else header_line, notes, places
    )
