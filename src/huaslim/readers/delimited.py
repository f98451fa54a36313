"""CSV and TSV: finding the separator and the quoting."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice

from huaslim.core.errors import HuaslimError
from huaslim.core.formulas import OWN_COLUMNS, is_formula, unprotected
from huaslim.readers import limits
from huaslim.readers.header import LOOK_AHEAD, find_header
from huaslim.readers.layout import Layout
from huaslim.readers.names import is_known_name
from huaslim.readers.swallowed import check_swallowed_rows
from huaslim.readers.table import Record, Table, cell_text, from_grid

_SEPARATORS = "\t,;|"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def read_delimited(text: str, name: str, layout: Layout, as_saved: str | None = None) -> Table:
    with _long_cells():
        text, separator = _separated(text, name)
        records = _records(text, separator, name, layout)
        if not records:
            raise HuaslimError(f"{name} is empty. It needs a header and rows.")
        header_at = None if layout.header is False else find_header(records)
        first_line, first = records[header_at or 0]
        if len(first) == 1 and layout.quotes != "text":  # then "" is a row with an empty text
            every = _quoted(text, separator, name, strict=False, keep_empty=True)
            empty = [(line, cells) for line, cells in every if cells == [""] and line > first_line]
            records = sorted([*records, *empty], key=lambda record: record[0])
    if layout.quotes is None:
        check_swallowed_rows(records[header_at or 0 :], separator, name)
    records = (
        _as_meant(records, first) if as_saved is None else _verbatim(records, as_saved, separator)
    )
    return from_grid(name, records, header_at, "line")


def _verbatim(records: list[Record], text: str, separator: str) -> list[Record]:
    """Each cell with the spaces and line ends that the file gives it."""
    reader, saved, line = csv.reader(io.StringIO(text, newline=""), delimiter=separator), {}, 1
    with _long_cells(), suppress(csv.Error):  # where quotes are text, the cells are exact already
        for cells in reader:
            saved[line], line = cells, reader.line_num + 1

    def exact(line: int, cells: Sequence[str]) -> Sequence[str]:
        is_same = list(map(cell_text, saved.get(line, []))) == list(map(cell_text, cells))
        return saved[line] if is_same else cells

    return [(line, exact(line, cells)) for line, cells in records]


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(limits.MAX_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _separated(text: str, name: str) -> tuple[str, str]:
    """The text without Excel's `sep=` line, and its separator."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        return text[declared.end() :], declared[1]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))
    if not _fit(text, separator)[1]:
        separator = "\t" if name.lower().endswith((".tsv", ".txt")) else ","
    return text, separator


def _records(text: str, separator: str, name: str, layout: Layout) -> list[Record]:
    if layout.quotes == "text" or (separator == "\t" and layout.quotes is None):
        lines = enumerate(text.split("\n"), 1)
        records: list[Record] = [
            (number, line.split(separator))
            for number, line in lines
            if line.replace(separator, "").strip()
        ]
        if layout.quotes or (records and _quotes_are_text(records)):
            return records
    return list(_quoted(text, separator, name, strict=True))


def _fit(text: str, separator: str) -> tuple[int, float]:
    """How well a separator splits the start: the column names it reveals, then its evenness."""
    records = list(islice(_quoted(text[:500_000], separator, "", strict=False), LOOK_AHEAD))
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
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.long_cell(f"{name}, line {line}") from None
        raise HuaslimError(
            f"{name}, line {line}: a quote is not closed, or text follows the closing quote. "
            'Put quotes round the whole cell, and write each quote inside it twice (""). '
            "If the file has a row on each line and quotes nothing, pass --quotes text."
        ) from None


def _quotes_are_text(records: Sequence[Record]) -> bool:
    """Most published TSVs have a row a line and no quoting: their quotes belong to the text."""
    rows = [cells for _, cells in records[find_header(records) :]]
    if any(len(cells) != len(rows[0]) for cells in rows):
        return False
    with_quotes = [cell for cells in rows for cell in cells if '"' in cell]
    if not with_quotes or not all(map(_QUOTED_CELL.fullmatch, with_quotes)):
        return True
    needed = any('"' in cell[1:-1] or "," in cell for cell in with_quotes)
    return not needed and len(with_quotes) < len(rows) - 1


def _as_meant(records: list[Record], header: Sequence[str]) -> list[Record]:
    """A sheet that huaslim wrote loses the apostrophes that kept its texts from being formulas."""
    if OWN_COLUMNS.isdisjoint(header) or any(is_formula(c) for _, row in records for c in row):
        return records
    return [(line, list(map(unprotected, cells))) for line, cells in records]
