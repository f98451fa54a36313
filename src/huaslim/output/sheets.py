"""Tables as CSV, xlsx, Markdown, LaTeX and plain text. In each, a user's text stays text."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from tabulate import tabulate

from huaslim.core.files import atomic, write_text
from huaslim.core.messages import HuaslimError, printable, shortened

# Each table that huaslim writes has one of these columns.
OWN_COLUMNS = frozenset({"predicted_label", "predicted_labels", "gaze_ms", "q_value", "text_a"})
_FORMULA = re.compile(r"\s*[=+\-@\t\r].", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text.strip())


def protected(text: str) -> str:
    """A text that only looks protected gets an apostrophe too, or it would lose its own."""
    return f"'{text}" if is_formula(text.lstrip("'")) else text


def unprotected(text: str) -> str:
    return text[1:] if text.startswith("'") and is_formula(text.lstrip("'")) else text


Rows = Iterable[Sequence[Any]]
_SHEET_ROWS, _SHEET_CELL = 1_048_576, 32_767  # what Excel can hold
_PRINTED_CELL = 48  # characters


def _text(cell: Any) -> str:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def _one_line(cell: Any) -> str:
    return " ".join(_text(cell).split())


def plus_minus(mean: float, deviation: float) -> str:
    """One value has no deviation: NaN."""
    return f"{mean:.1f}" if math.isnan(deviation) else f"{mean:.1f} ± {deviation:.1f}"


def rows_of(frame: Any) -> list[Sequence[Any]]:
    """A DataFrame's header and rows."""
    return [list(frame.columns), *frame.itertuples(index=False, name=None)]


def as_csv(rows: Rows, separator: str = ",", *, guarded: bool = True) -> str:
    lines: list[str] = []
    # The writer quotes only the line breaks that are in its terminator, so that has both kinds.
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)
    writer.writerows([protected(_text(c)) if guarded else _text(c) for c in row] for row in rows)
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def write_csv(path: Path, rows: Rows, separator: str = ",", *, guarded: bool = True) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark."""
    text = as_csv(rows, separator, guarded=guarded)
    write_text(path, text if text.isascii() else f"\ufeff{text}")


def escaped(text: str) -> str:
    """As a workbook holds what XML cannot."""
    unsafe = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[\dA-Fa-f]{4}_)"
    return re.sub(unsafe, lambda match: f"_x{ord(match[0]):04X}_", text)


def _fill(cell: Any, value: Any) -> None:
    """Give a workbook's cell a number, or else text that stays text."""
    if isinstance(value, float) or not _text(value) or (type(value) is int and abs(value) < 1e15):
        cell.value = value if _text(value) else None
    else:
        cell.value = escaped(str(value))
        cell.data_type = "s"


def write_workbook(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    """The one form in which a spreadsheet leaves `007`, `1-2` and `=A1` as they are."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > _SHEET_ROWS or any(len(_text(c)) > _SHEET_CELL for row in rows for c in row):
        raise HuaslimError(
            f"a sheet holds {_SHEET_ROWS:,} rows, and {_SHEET_CELL:,} characters in a cell. "
            "Write .jsonl, .parquet or .csv."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def stored(value: Any) -> Any:
        cell = WriteOnlyCell(sheet)
        _fill(cell, value)
        return cell

    for row in rows:
        sheet.append(list(map(stored, row)))
    with atomic(path) as scratch:
        workbook.save(scratch)


def _tabulated(cells: list[list[str]], form: str, align: str | None = "left") -> str:
    return str(tabulate(cells[1:], cells[0], form, stralign=align, disable_numparse=True))


def markdown_text(text: Any) -> str:
    """An invisible joiner keeps a handle in the data from notifying anyone in a pull request."""
    escaped = re.sub(r"([\\|<`*&~]|\](?=\()|\b_|_\b)", r"\\\1", printable(_one_line(text)))
    return escaped.replace("@", "@\u2060")


def as_markdown(rows: Rows) -> str:
    cells = [list(map(markdown_text, row)) for row in rows]
    return _tabulated(cells, "github", None) + "\n"


def as_latex(rows: Rows, caption: str, label: str) -> str:
    """Needs the booktabs package."""
    table = _tabulated([list(map(_one_line, row)) for row in rows], "latex_booktabs")
    escaped = (
        _tabulated([[caption], [caption]], "latex").splitlines()[2].removesuffix(r"\\").strip()
    )
    # After a row's end, a bracket would open an argument.
    body = f"\\caption{{{escaped}}}\n\\label{{{label}}}\n{table}".replace("[", "{[}").replace(
        "±", r"$\pm$"
    )
    return f"\\begin{{table}}\n{body}\n\\end{{table}}\n"


def as_columns(rows: Rows) -> str:
    cells = [[shortened(printable(_one_line(cell)), _PRINTED_CELL) for cell in row] for row in rows]
    return _tabulated(cells, "plain")
