"""CSV and TSV: finding the separator, the quoting and the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from huaslim.core.errors import HuaslimError
from huaslim.data.columns import is_known_name
from huaslim.data.table import Record, Table, cell_text, from_grid

_SEPARATORS = "\t,;|"
_LOOK_AHEAD = 50
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def read_delimited(text: str, name: str) -> Table:
    csv.field_size_limit(2**31 - 1)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))
        if not _fit(text, separator)[1]:
            separator = "\t" if name.lower().endswith((".tsv", ".txt")) else ","
    records = _unquoted_tsv(text) if separator == "\t" else None
    if records is None:
        records = list(_quoted(text, separator, name, strict=True))
    if not records:
        raise HuaslimError(f"{name} is empty. It needs a header and rows.")
    header_at = find_header(records)
    if len(records[header_at][1]) == 1:  # with one column, "" is a row with an empty text
        every = _quoted(text, separator, name, strict=False, keep_empty=True)
        empty = [
            (line, cells) for line, cells in every if cells == [""] and line > records[header_at][0]
        ]
        records = sorted([*records, *empty], key=lambda record: record[0])
    table = from_grid(name, records, header_at, "line")
    table.separator = separator
    return table


def find_header(records: Sequence[Record]) -> int:
    """The first row that is as full as the rows under it. Those above it are a title."""
    rows = [[cell_text(cell) for cell in cells] for _, cells in records[:_LOOK_AHEAD]]
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    known = [sum(map(is_known_name, cells)) for cells in rows]
    if known[0] and (filled[0] > 1 or not any(count > 1 for count in known)):
        return 0
    full = [place for place, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    return next((place for place in full[:5] if known[place] > 1), full[0])


def _fit(text: str, separator: str) -> tuple[int, float]:
    """How well a separator splits the start: the column names it reveals, then its evenness."""
    records = list(islice(_quoted(text[:500_000], separator, "", strict=False), _LOOK_AHEAD))
    if not records:
        return 0, 0.0
    header_at = find_header(records)
    header = records[header_at][1]
    if len(header) < 2 or (header_at and any(map(is_known_name, records[0][1]))):
        return 0, 0.0
    even = sum(len(cells) == len(header) for _, cells in records) / len(records)
    return sum(map(is_known_name, header)), even


def _quoted(
    text: str, separator: str, name: str, *, strict: bool, keep_empty: bool = False
) -> Iterator[Record]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, strict=strict, skipinitialspace=separator != "\t"
    )
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) or (cells == [""] and keep_empty):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise HuaslimError(
            f"{name}, line {line}: a quote is not closed, or text follows the closing quote. "
            'Put quotes round the whole cell, and write each quote inside it twice ("").'
        ) from None


def _unquoted_tsv(text: str) -> list[Record] | None:
    """Most published TSVs have a row a line and no quoting: their quotes belong to the text."""
    lines = enumerate(text.split("\n"), 1)
    records: list[Record] = [(number, line.split("\t")) for number, line in lines if line.strip()]
    if not records:
        return None
    rows = [cells for _, cells in records[find_header(records) :]]
    if any(len(cells) != len(rows[0]) for cells in rows):
        return None
    with_quotes = [cell for cells in rows for cell in cells if '"' in cell]
    if not with_quotes or not all(map(_QUOTED_CELL.fullmatch, with_quotes)):
        return records
    needed = any('"' in cell[1:-1] or "," in cell for cell in with_quotes)
    return None if needed or len(with_quotes) >= len(rows) - 1 else records
