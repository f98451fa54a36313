"""From a table to examples, with an account of every row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from huaslim.core.messages import HuaslimError, listed, private, say, warn
from huaslim.data.examples import MAX_CHARACTERS, OTHER_COLUMN, Examples
from huaslim.data.layout import Layout
from huaslim.data.readers import columns
from huaslim.data.readers.annotations import read_annotations
from huaslim.data.readers.delimited import check_header
from huaslim.data.readers.json_rows import OPENINGS
from huaslim.data.readers.label_sets import has_several_labels, label_columns, label_sets, labels_in
from huaslim.data.readers.labels import FAILED_CELL, doubts, joins_several, label_key, settle_labels
from huaslim.data.readers.sources import Source, first_rows, read_table
from huaslim.data.readers.table import (
    LABELS,
    PastLimit,
    Table,
    cell_text,
    encodable,
    is_known_name,
    plain_name,
)

_MOST_OTHERS, _SHORT = 50, 60  # columns, and characters
_TOTAL = re.compile(r"(grand|sub)?totals?|sum|count|average")
# The columns in which Prodigy and Argilla judge a label: what lets it stand, and what does not.
_VERDICTS = {
    "answer": ({"accept"}, {"reject", "ignore"}),
    "status": ({"submitted", "validated", "draft", "edited", "default"}, {"discarded"}),
}


@dataclass(frozen=True)
class Reading:
    table: Table
    examples: Examples
    rows: list[int]  # where each example stands in the table
    layout: Layout  # with the columns that were chosen
    left_out: dict[str, list[int]]  # reason -> lines

    def notes(self) -> list[str]:
        notes = list(self.table.notes)
        for reason, lines in self.left_out.items():
            shown = ", ".join(map(str, lines[:5])) + (", ..." if len(lines) > 5 else "")
            rows = "1 row" if len(lines) == 1 else f"{len(lines):,} rows"
            notes.append(f"left out {rows} ({self.table.unit} {shown}): {reason}")
        return notes

    def aloud(self) -> "Reading":
        say(f"{self.table.name}: {describe_columns(self.layout)}")
        for note in self.notes():
            warn(f"{self.table.name}: {note}")
        return self


def describe_columns(layout: Layout) -> str:
    paired = len(layout.text) > 1 and not layout.join
    texts = (" and " if paired else " joined with ").join(map(repr, layout.text))
    label = f"; label: {layout.label!r}" if layout.label else ""
    label = f"; labels: {listed(layout.label_columns)}" if layout.label_columns else label
    return f"{'pair' if paired else 'text'}: {texts}{label}"


def read(
    source: Source | Table, layout: Layout, *, labelled: bool = True, annotated: bool = True
) -> Reading:
    """Read labelled examples or, with `labelled=False`, the text of every row."""
    table = source if isinstance(source, Table) else open_table(source, layout, labelled=labelled)
    check_header(table, layout)
    if not len(table):
        raise HuaslimError(f"{table.name} has no rows under its header. Check the file.")
    text_columns = columns.choose_texts(table, layout.text, layout.label)
    texts = _texts(table, text_columns, join=layout.join)
    ids = [str(row) for row in range(len(table))]
    saved = [] if layout.join else list(map(partial(_as_saved, table), text_columns, texts))
    if not labelled:
        chosen = layout.changed({"text": text_columns, "label": None})
        examples = Examples(ids, texts, [""] * len(ids)).with_saved(saved)
        return Reading(table, examples, list(range(len(ids))), chosen, {})

    each = label_columns(table, layout)
    if (each or layout.multi_label) and not layout.one_label:
        raise HuaslimError(
            f"{table.name} has several labels a row. Set one against the rest with --one-label."
        )
    label_column = each[0] if each else columns.choose_label(table, layout.label, text_columns)
    if label_column in text_columns:
        raise HuaslimError(f"{label_column!r} is both text and label. Check --text and --label.")
    label_flags = {"label": None, "label_columns": each} if each else {"label": label_column}
    chosen = layout.changed({"text": text_columns, **label_flags})
    labels, left_out, kept = _labels(table, label_column, texts, chosen)
    extras = {} if layout.join or not annotated else read_annotations(table, text_columns, texts)
    if layout.group:
        extras["group"] = _one_each(table, columns.named_column(table, layout.group, "--group"))
    if layout.source:
        extras["source"] = _one_each(table, columns.named_column(table, layout.source, "--source"))
    extras |= _other_columns(table, chosen)
    examples = Examples(ids, texts, labels, extras).with_saved(saved).take(kept)
    certain = examples.classes if layout.one_label else layout.keep_labels
    _check_classes(table, label_column, examples, kept, certain)
    return Reading(table, examples, kept, chosen, left_out)


def has_labels(table: Table, layout: Layout) -> bool:
    if not layout.label:
        return bool(layout.label_columns and layout.one_label)
    column = columns.named_column(table, layout.label, "--label")
    cells = _label_cells(table, column, layout)
    return any(settle_labels(cells, layout.keep_labels, layout.drop_labels, table.name)[0])


def read_label_sets(table: Table, layout: Layout) -> tuple[Reading, list[set[str]] | None]:
    """The labelled rows. If they have several labels each, also those of each row of the table."""
    if not has_several_labels(table, layout):
        return read(table, layout), None
    first, *_ = layouts_for_each_label(table, layout)
    return read(table, first), label_sets(table, first)


def layouts_for_each_label(table: Table, layout: Layout) -> list[Layout]:
    """Of rows with several labels. Each sets one against the rest."""
    layout = layout.changed({"multi_label": True})
    if not (every := labels_in(table, layout)):
        raise HuaslimError(f"{table.name}: no row has a label. Check --label.")
    return [layout.changed({"one_label": label}) for label in every]


def open_table(source: Source, layout: Layout, *, labelled: bool) -> Table:
    """A large file's first rows are read first, so that a limit stops it before it is in memory."""
    try:
        if (start := first_rows(source, layout)) is not None:
            read(start, layout, labelled=labelled)
    except PastLimit:
        raise
    except HuaslimError:
        pass  # those rows were cut off anywhere, so only the whole file can tell
    return read_table(source, layout, plain_text=not labelled)


def _other_columns(table: Table, layout: Layout) -> dict[str, list[str]]:
    """Those with short, plain values, such as a source or a date. They may give the label away."""
    others = [
        name
        for name in table.columns
        if name not in (*layout.text, layout.label, *layout.label_columns)
    ]
    return {
        OTHER_COLUMN + name: table.text(name)
        for name in others[:_MOST_OTHERS]
        if all(
            not isinstance(cell, list | dict) and len(cell_text(cell)) <= _SHORT
            for cell in table.columns[name][:200]
        )
    }


def _one_each(table: Table, column: str, *, is_label: bool = False) -> list[str]:
    cells = table.columns.get(column)
    if cells and all(type(cell) is str and not (is_label and _may_nest(cell)) for cell in cells):
        return table.text(column)
    result = []
    for row, values in enumerate(columns.values_in(table, column, printed=is_label)):
        if any(isinstance(value, dict) for value in values):
            raise HuaslimError(
                f"{table.where(row)}: {column!r} holds an object. Name a path into it, as in "
                f"{column}.KEY.{columns.suggestion(table)}"
            )
        cells = [cell_text(value) for value in values]
        cells = [line.strip() for cell in cells for line in cell.split("\n")] if is_label else cells
        distinct = list(dict.fromkeys(filter(None, cells)))
        if len(distinct) > 1:
            raise _several(table, row, column, distinct, "labels" if is_label else "values")
        result.append(distinct[0] if distinct else "")
    return result


def _label_cells(table: Table, column: str, layout: Layout) -> list[str]:
    if not (label := layout.one_label):
        return _one_each(table, column, is_label=True)
    sets = label_sets(table, layout)
    has = [label_key(label) in map(label_key, row_labels) for row_labels in sets]
    if not any(has) and label not in layout.keep_labels:
        found = listed(sorted(set().union(*sets)))
        raise HuaslimError(
            f"{table.name} has no label {label!r}. Set --one-label to one of {found}."
        )
    return [label if each else f"not {label}" for each in has]


def _may_nest(cell: str) -> bool:
    return cell.lstrip().startswith(OPENINGS) or "\n" in cell.strip()


def _several(table: Table, row: int, column: str, values: Any, kind: str) -> HuaslimError:
    found = private(listed(values, 5))
    problem = f"{table.where(row)}: {column!r} has several {kind} in one row ({found})"
    if kind != "labels":
        return HuaslimError(f"{problem}. Keep one in each row, or leave such rows out.")
    return HuaslimError(
        f"{problem}. If rows may have several, pass --multi-label. If not, keep one in each row."
    )


def _texts(table: Table, names: Sequence[str], *, join: bool) -> tuple[list[str], ...]:
    if len(names) > 2 and not join:
        raise HuaslimError("a model reads one text or two. Add --join to make one of several.")
    texts = [_one_each(table, column) for column in names]
    if join:
        texts = [["\n".join(filter(None, parts)) for parts in zip(*texts, strict=True)]]
    for field in texts:
        longest = max(range(len(field)), key=lambda row: len(field[row]))
        if len(field[longest]) > MAX_CHARACTERS:
            mend = "Shorten it, or look for an unclosed quote"
            raise PastLimit(table.where(longest), MAX_CHARACTERS, "characters in a text", mend)
    return tuple(texts)


def _as_saved(table: Table, column: str, texts: list[str]) -> list[str]:
    cells = (next(iter(values), None) for values in columns.values_in(table, column))
    cells = (cell.decode(errors="replace") if isinstance(cell, bytes) else cell for cell in cells)
    return [
        encodable(cell)
        if cell != text and isinstance(cell, str) and cell_text(cell) == text
        else text
        for cell, text in zip(cells, texts, strict=True)
    ]


def _not_examples(
    table: Table, cells: list[str], texts: list[str], layout: Layout
) -> dict[int, str]:
    """The rows that are something else, and what they are."""
    titles = {plain_name(title) for title in table.columns}
    heads = {cell for cell in set(cells) if plain_name(cell) in {*titles, *LABELS} - {""}}
    found = {
        row: "the header again"
        for row, (cell, text) in enumerate(zip(cells, texts, strict=True))
        if cell in heads and (plain_name(text) in titles or is_known_name(text))
    }
    if _TOTAL.fullmatch(plain_name(texts[-1])) and _is_number(cells[-1]):
        found[len(cells) - 1] = "a row of totals"
    for column in table.columns.keys() - {layout.label, *layout.text}:
        found |= _rejected(table, column)
    return found


def _rejected(table: Table, column: str) -> dict[int, str]:
    if (name := column.lower().rpartition(".")[2]) not in _VERDICTS:
        return {}
    standing, falling = _VERDICTS[name]
    rows = [
        {cell_text(value).lower() for value in values} - {""}
        for values in columns.values_in(table, column, printed=True)
    ]
    if not set().union(*rows) <= standing | falling:
        return {}
    return {
        row: f"its {column!r} is {min(verdicts)!r} (to learn that, pass --label {column})"
        for row, verdicts in enumerate(rows)
        if verdicts and verdicts <= falling
    }


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d[\d.,]*", cell))


def _labels(
    table: Table, column: str, texts: Sequence[list[str]], layout: Layout
) -> tuple[list[str], dict[str, list[int]], list[int]]:
    cells = _label_cells(table, column, layout)
    others = _not_examples(table, cells, texts[0], layout)
    labels, notes = settle_labels(
        ["" if row in others else cell for row, cell in enumerate(cells)],
        layout.keep_labels,
        layout.drop_labels,
        f"{table.name}, column {column!r}",
    )
    table.notes += notes
    left_out: dict[str, list[int]] = {}
    kept = []
    for row, label in enumerate(labels):
        if row in others:
            reason = others[row]
        elif not label:
            reason = f"labelled {cells[row]!r}" if cells[row] else "no label"
            if cells[row] and cells[row] not in layout.drop_labels:
                reason += " (if that is a class, pass it to --keep-label)"
        elif not all(field[row] for field in texts):
            reason = "an empty text"
        elif any(FAILED_CELL.fullmatch(field[row]) for field in texts):
            reason = "an error code in place of the text"
        else:
            kept.append(row)
            continue
        left_out.setdefault(reason, []).append(table.lines[row])
    return labels, left_out, kept


def _check_classes(
    table: Table, column: str, examples: Examples, rows: list[int], keep: Sequence[str]
) -> None:
    if not len(examples):
        raise HuaslimError(
            f"{table.name}: no row has both a text and a label in {column!r}. Check --text and "
            "--label; for unlabelled text use `huaslim predict`."
        )
    for label in joins_several(examples.classes):
        if label not in keep:
            error = _several(table, rows[examples.labels.index(label)], column, [label], "labels")
            raise HuaslimError(f"{error} If that is one class, pass it to --keep-label.")
    if doubtful := list(doubts(examples.labels, keep, column)):
        raise HuaslimError(
            f"{table.name}, column {column!r}: the label {'; '.join(doubtful[:10])}. Pass a class "
            "to --keep-label, or leave its rows out with --drop-label."
        )
