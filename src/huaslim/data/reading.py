"""From a file to examples, with an account of every row."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from huaslim.core.errors import HuaslimError
from huaslim.data.annotations import read_annotations
from huaslim.data.columns import choose_label, choose_texts, named_column
from huaslim.data.examples import MAX_CHARACTERS, Examples
from huaslim.data.formats import Source, read_table
from huaslim.data.labels import MAX_LABELS, label_key, settle_labels
from huaslim.data.table import Table

_BYTES_LITERAL = re.compile(r"""b(['"]).*\1""", re.DOTALL)


@dataclass(frozen=True)
class Columns:
    """The user's choices. What is left empty is recognised from the header."""

    text: Sequence[str] = ()
    label: str | None = None
    join: bool = False
    group: str | None = None
    keep_labels: Sequence[str] = ()


@dataclass(frozen=True)
class Reading:
    table: Table
    examples: Examples
    rows: list[int]  # where each example stands in the table
    text_columns: tuple[str, ...]
    label_column: str | None
    left_out: dict[str, list[int]]  # reason -> lines

    def notes(self) -> list[str]:
        notes = list(self.table.notes)
        for reason, lines in self.left_out.items():
            shown = ", ".join(map(str, lines[:5])) + (", ..." if len(lines) > 5 else "")
            rows = "1 row" if len(lines) == 1 else f"{len(lines):,} rows"
            notes.append(f"left out {rows} ({self.table.unit} {shown}): {reason}")
        return notes


def read(source: Source | Table, columns: Columns, *, labelled: bool = True) -> Reading:
    """Read labelled examples or, with `labelled=False`, the text of every row."""
    table = source if isinstance(source, Table) else read_table(source)
    if not len(table):
        raise HuaslimError(f"{table.name} has no rows under its header. Check the file.")
    text_columns = choose_texts(table, columns.text, columns.label)
    texts = _texts(table, text_columns, join=columns.join)
    ids = [str(row) for row in range(len(table))]
    if not labelled:
        examples = Examples(ids, texts, [""] * len(table))
        return Reading(table, examples, list(range(len(table))), text_columns, None, {})

    label_column = choose_label(table, columns.label, text_columns)
    if label_column in text_columns:
        raise HuaslimError(f"{label_column!r} is both text and label. Check --text and --label.")
    labels, left_out, kept = _labels(table, label_column, text_columns[0], texts, columns)
    extras = {} if columns.join else read_annotations(table, text_columns, texts)
    if columns.group:
        extras["group"] = table.text(named_column(table, columns.group, "--group"))
    examples = Examples(ids, texts, labels, extras).take(kept)
    _check_labels(table, label_column, examples)
    _check_swallowed_rows(table, examples.classes)
    return Reading(table, examples, kept, text_columns, label_column, left_out)


def _texts(table: Table, columns: Sequence[str], *, join: bool) -> tuple[list[str], ...]:
    if len(columns) > 2 and not join:
        raise HuaslimError("a model reads one text or two. Add --join to make one of several.")
    for column in columns:
        _refuse_nested(table, column, "one text")
    texts = [_unwrap_bytes(table.text(column)) for column in columns]
    if join:
        texts = [["\n".join(filter(None, parts)) for parts in zip(*texts, strict=True)]]
    for field in texts:
        longest = max(range(len(field)), key=lambda row: len(field[row]))
        if len(field[longest]) > MAX_CHARACTERS:
            raise HuaslimError(
                f"{table.where(longest)}: a text of {len(field[longest]):,} characters is past "
                f"the limit of {MAX_CHARACTERS:,}. Shorten it, or look for an unclosed quote."
            )
    return tuple(texts)


def _refuse_nested(table: Table, column: str, wanted: str) -> None:
    for row, cell in enumerate(table.columns[column]):
        if isinstance(cell, list | dict):
            raise HuaslimError(
                f"{table.where(row)}: {column!r} holds a list or an object. Give each row {wanted}."
            )


def _unwrap_bytes(texts: list[str]) -> list[str]:
    """PAWS-QQP is published with every text printed as a Python bytes value."""
    if not all(map(_BYTES_LITERAL.fullmatch, texts)):
        return texts
    try:
        return [ast.literal_eval(text).decode() for text in texts]
    except (ValueError, SyntaxError, AttributeError):
        return [text[2:-1] for text in texts]


def _labels(
    table: Table, column: str, text_column: str, texts: Sequence[list[str]], columns: Columns
) -> tuple[list[str], dict[str, list[int]], list[int]]:
    _refuse_nested(table, column, "one label")
    cells = table.text(column)
    headers = {
        row for row, cell in enumerate(cells) if (cell, texts[0][row]) == (column, text_column)
    }
    labels, notes = settle_labels(
        ["" if row in headers else cell for row, cell in enumerate(cells)], columns.keep_labels
    )
    table.notes += notes
    left_out: dict[str, list[int]] = {}
    kept = []
    for row, label in enumerate(labels):
        if row in headers:
            reason = "the header again"
        elif not label:
            reason = f"labelled {cells[row]!r}" if cells[row] else "no label"
            if label_key(cells[row]) == "-1":
                reason += " (if that is a class, pass --keep-label=-1)"
        elif not all(field[row] for field in texts):
            reason = "an empty text"
        else:
            kept.append(row)
            continue
        left_out.setdefault(reason, []).append(table.lines[row])
    return labels, left_out, kept


def _check_labels(table: Table, column: str, examples: Examples) -> None:
    if not len(examples):
        raise HuaslimError(
            f"{table.name}: no row has both a text and a label in {column!r}. Check --text and "
            "--label; for unlabelled text use `huaslim predict`."
        )
    if len(examples.classes) > MAX_LABELS:
        raise HuaslimError(
            f"{table.name}: {column!r} has {len(examples.classes):,} different values, past the "
            f"limit of {MAX_LABELS:,} labels. Check --label, or merge rare classes."
        )
    blanks = {"na", "n/a", "#n/a", "nan", "null", "none", "?"}
    for label, count in Counter(examples.labels).items():
        if label.casefold() in blanks:
            table.notes.append(f"{label!r} is read as a class ({count:,} rows); blank it if not")


def _check_swallowed_rows(table: Table, classes: Sequence[str]) -> None:
    """A stray quote that a later one happens to close is valid CSV, and hides the rows between."""
    if table.separator is None:
        return
    names, separator = "|".join(map(re.escape, classes)), re.escape(table.separator)
    row_break = re.compile(f"{separator}(?:{names})\n|\n(?:{names}){separator}")
    for cells in table.columns.values():
        for row, cell in enumerate(cells):
            if "\n" in cell and row_break.search(cell):
                lines = cell.split("\n")[:-1] if len(table.columns) > 1 else []
                if all(table.separator in line for line in lines[1:]):
                    raise HuaslimError(
                        f"{table.where(row)}: a quote opened here takes in the rows below. Close "
                        "it; if the cell is meant so, save the file as JSON Lines or xlsx."
                    )
