"""One sheet of an xlsx workbook."""

import warnings
from bisect import bisect_left
from dataclasses import replace
from typing import IO, Any
from xml.etree.ElementTree import ParseError, iterparse

from huaslim.core.messages import HuaslimError, listed
from huaslim.data.layout import Layout
from huaslim.data.readers.delimited import find_header
from huaslim.data.readers.table import Record, Table, cell_text, from_grid


def read_workbook(file: IO[bytes], name: str, layout: Layout) -> Table:
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            workbook = load_workbook(file, read_only=True, data_only=True)
            sheet, records = _chosen(workbook.worksheets, name, layout.sheet)
        header_at = None if layout.header is False else find_header(records)
        _fill_merged(sheet, records if header_at is None else records[header_at + 1 :])
    except (KeyError, OSError, ValueError, ParseError):
        raise HuaslimError(f"{name} is damaged, or not a workbook. Save it as xlsx.") from None
    return replace(from_grid(name, records, header_at, "row"), sheet=sheet.title)


def _chosen(sheets: list[Any], name: str, wanted: str | None) -> tuple[Any, list[Record]]:
    titles = [sheet.title for sheet in sheets]
    if wanted is None:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    elif wanted in titles or wanted in map(str, range(1, len(titles) + 1)):
        sheets = [sheets[titles.index(wanted) if wanted in titles else int(wanted) - 1]]
    else:
        raise HuaslimError(f"{name} has no sheet {wanted!r}. Set --sheet to {listed(titles)}.")
    filled = [(sheet, records) for sheet in sheets if len(records := _records(sheet)) > 1]
    if len(filled) > 1:
        found = listed(sheet.title for sheet, _ in filled)
        raise HuaslimError(f"{name} has several sheets with rows ({found}). Name one with --sheet.")
    if not filled:
        raise HuaslimError(f"{name} has no rows. Check the file, and --sheet.")
    return filled[0]


def _records(sheet: Any) -> list[Record]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # formatting alone can stretch them over a million rows
    rows = {}
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if used := [place for place, cell in enumerate(cells) if cell_text(cell)]:
            rows[number] = [unescape(c) if isinstance(c, str) else c for c in cells[: used[-1] + 1]]
    width = max(map(len, rows.values()), default=0)
    return [(number, cells + [None] * (width - len(cells))) for number, cells in rows.items()]


def _fill_merged(sheet: Any, records: list[Any]) -> None:
    """A cell that is merged down over several rows stands for each of them."""
    from openpyxl.utils import range_boundaries

    numbers = [number for number, _ in records]
    with sheet._get_source() as source:  # openpyxl lists merged cells only with every cell loaded
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                column, top, _, bottom = range_boundaries(element.attrib["ref"])
                rows = records[bisect_left(numbers, top) : bisect_left(numbers, bottom + 1)]
                if rows and rows[0][0] == top and column <= len(rows[0][1]):
                    for _, cells in rows:
                        cells[column - 1] = rows[0][1][column - 1]
            element.clear()
