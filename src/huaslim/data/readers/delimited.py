"""CSV and TSV: the separator, the header row and the quotes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice

from huaslim.core.messages import HuaslimError, listed, private
from huaslim.data.layout import Layout
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.table import (
    MAX_CELL,
    PROSE,
    Record,
    Table,
    cell_text,
    from_grid,
    is_known_name,
    long_cell,
    plain_name,
)
from huaslim.output.sheets import OWN_COLUMNS, is_formula, unprotected


def check_swallowed_rows(records: Sequence[Record], separator: str, name: str) -> None:
    """Refuse a cell whose lines would each be a row, with values like those of the other rows."""
    width = len(records[0][1])

    @cache
    def fits(column: int) -> Callable[[str], bool]:
        cells = [row[column] for _, row in records[1:] if len(row) > column]
        distinct = set(cells)
        if len(distinct) == len(cells) > 2 and all(map(str.isdecimal, cells)):  # ids
            return lambda cell: cell.isdecimal() and cell not in distinct
        keys = {label_key(cell) for cell in distinct} - {""}
        # A class may occur only in the hidden rows. Then it is one word, as the others are.
        worded = all(map(str.isalpha, keys))
        return lambda cell: label_key(cell) in keys or (worded and len(cell) > 1 and cell.isalpha())

    for line, cells in records if width > 1 else ():
        for place, cell in enumerate(cells):
            if "\n" not in cell or separator not in cell or len(cells) != width:
                continue
            first, *middle, last = (part.split(separator) for part in cell.split("\n"))
            middle = [row for row in middle if "".join(row).strip()]
            rows = [[*cells[:place], *first], *middle, [*last, *cells[place + 1 :]]]
            if any(len(row) < width for row in rows):
                continue
            for column in set(range(width)) - {place}:
                # Without the row's own cell, and counted from the side that holds no text.
                hidden = (
                    [row[column] for row in rows[1:]]
                    if column < place
                    else [row[column - width] for row in rows[:-1]]
                )
                if 2 * sum(map(fits(column), hidden)) >= len(hidden):
                    raise HuaslimError(
                        f"{name}, line {line}: a quote opened here takes in the rows below. If "
                        "quotes belong to the text, pass --quotes text. If the cell is meant so, "
                        "pass --quotes csv."
                    )


LOOK_AHEAD = 50  # rows


def find_header(records: Sequence[Record]) -> int:
    """The first row that is as full as the rows under it. Those above it are a title."""
    rows = [[cell_text(cell) for cell in cells] for _, cells in records[:LOOK_AHEAD]]
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    known = [sum(map(is_known_name, cells)) for cells in rows]
    if known[0] and (filled[0] > 1 or not any(count > 1 for count in known)):
        return 0
    full = [place for place, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    return next((place for place in full[:5] if known[place] > 1), full[0])


def check_header(table: Table, layout: Layout) -> None:
    """A first row that names nothing, and looks like the rows under it, may be one of them."""
    if table.header_line is None or layout.header:
        return
    titles = tuple(table.columns)
    given = {*map(plain_name, (*layout.text, layout.label or ""))}
    named = [title for title in titles if is_known_name(title) or plain_name(title) in given - {""}]

    def recurs(title: str) -> bool:
        rows = zip(*table.columns.values(), strict=True)
        place = titles.index(title)
        again = [row for row in rows if str(row[place]) == title]
        return any(sum(map(str.__eq__, titles, map(str, row))) < min(len(row), 2) for row in again)

    if len(named) == len(titles) or not all(map(recurs, named)):
        return
    where = f"{table.unit} {table.header_line}"
    flag = "If the file has no header, pass --no-header"
    if any(PROSE.search(title) or recurs(title) for title in titles):
        raise HuaslimError(
            f"{table.name}, {where} looks like a row, and not a header: {private(listed(titles))}. "
            f"{flag}. If that is its header, pass --header."
        )
    table.notes.append(f"took {where}, {listed(titles)}, as the header. {flag}")


_SEPARATORS = "\t,;|"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def read_delimited(text: str, name: str, layout: Layout, as_saved: str, *, verbatim: bool) -> Table:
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
    records = _verbatim(records, as_saved, separator)
    return from_grid(name, records if verbatim else _as_meant(records, first), header_at, "line")


def _verbatim(records: list[Record], text: str, separator: str) -> list[Record]:
    """Each cell with the spaces and line ends that the file gives it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    saved = {}
    line = 1
    with _long_cells(), suppress(csv.Error):  # where quotes are text, the cells are exact already
        for cells in reader:
            saved[line], line = cells, reader.line_num + 1

    def exact(line: int, cells: Sequence[str]) -> Sequence[str]:
        verbatim = saved.get(line, cells)
        return (
            verbatim
            if verbatim == cells or [*map(cell_text, verbatim)] == [*map(cell_text, cells)]
            else cells
        )

    return [(line, exact(line, cells)) for line, cells in records]


@contextmanager
def _long_cells() -> Iterator[None]:
    usual = csv.field_size_limit(MAX_CELL)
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
            raise long_cell(f"{name}, line {line}") from None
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
