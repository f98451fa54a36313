"""Tables as CSV, Markdown, LaTeX and plain text. In each, a user's text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from huaslim.core.messages import printable

Rows = Iterable[Sequence[Any]]
_FORMULA = re.compile(r"\s*[=+\-@\t\r].", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "±": r"$\pm$",
}


def _text(cell: Any) -> str:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def _inert(cell: Any) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    text = _text(cell)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text.strip()) else text


def plus_minus(mean: float, deviation: float) -> str:
    """One value has no deviation: NaN."""
    return f"{mean:.1f}" if math.isnan(deviation) else f"{mean:.1f} ± {deviation:.1f}"


def rows_of(frame: Any) -> list[Sequence[Any]]:
    """A DataFrame's header and rows."""
    return [list(frame.columns), *frame.itertuples(index=False, name=None)]


def as_csv(rows: Rows, separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        map(_inert, row) for row in rows
    )
    return text.getvalue()


def as_markdown(rows: Rows) -> str:
    def escaped(cell: Any) -> str:
        return re.sub(r"([\\|<`*&]|\](?=\()|\b_|_\b)", r"\\\1", " ".join(_text(cell).split()))

    header, *body = ([escaped(cell) for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))


def as_latex(rows: Rows, caption: str) -> str:
    """Needs the booktabs package."""

    def escaped(cell: Any) -> str:
        return "".join(_LATEX.get(character, character) for character in _text(cell))

    header, *body = ([escaped(cell) for cell in row] for row in rows)
    lines = [
        r"\begin{table}",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{{'l' * len(header)}}}",
        r"\toprule",
        " & ".join(header) + r" \\ \midrule",
        *(" & ".join(row) + r" \\" for row in body),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def as_columns(rows: Rows) -> str:
    cells = [[printable(" ".join(_text(cell).split()))[:48] for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
