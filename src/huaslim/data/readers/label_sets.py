"""Several labels a row: as a list, a cell such as `joy;anger`, or a 0 or 1 for each label."""

import re

from huaslim.core.messages import HuaslimError, listed
from huaslim.data.layout import Layout
from huaslim.data.readers import columns
from huaslim.data.readers.delimited import check_header
from huaslim.data.readers.json_rows import opened
from huaslim.data.readers.labels import column_order, label_key, settle_labels
from huaslim.data.readers.table import LABELS, Table, cell_text

NONE = "none"  # on a sheet to fill in, where an empty cell is a row that was passed over
_ON, _OFF = {"1", "true", "yes"}, {"0", "false", "no"}


def _is_binary(table: Table, column: str) -> bool:
    return {*map(label_key, {*table.text(column)})} <= {*_ON, *_OFF, ""}


def label_columns(table: Table, layout: Layout) -> tuple[str, ...]:
    """Those that are named or, where several labels are expected and no column holds them, all
    that have only a 0 or a 1."""
    if layout.label or not (layout.label_columns or layout.multi_label or layout.one_label):
        return ()
    if not layout.label_columns:
        found = tuple(
            name for name in table.columns if any(table.text(name)) and _is_binary(table, name)
        )
        return found if len(found) > 1 and not columns.matching(table, *LABELS[:2]) else ()
    named = tuple(columns.named_column(table, name, "--label") for name in layout.label_columns)
    if others := [
        name for name in named if name not in table.columns or not _is_binary(table, name)
    ]:
        raise HuaslimError(
            f"{table.name}: with --label given several times, each column must hold a 0 or a 1, "
            f"and {listed(others)} does not. Name one column of labels, or only such columns."
        )
    return named


def _label_column(table: Table, layout: Layout) -> str:
    return columns.choose_label(
        table, layout.label, columns.choose_texts(table, layout.text, layout.label)
    )


def has_several_labels(table: Table, layout: Layout) -> bool:
    """Whether the rows are meant to have several each, and the layout does not pick one."""
    check_header(table, layout)
    if layout.one_label or not len(table):
        return False
    if layout.multi_label or label_columns(table, layout):
        return True
    column = _label_column(table, layout)
    # Anything but a list may be an annotation tool's record of a disagreement.
    is_list = [isinstance(opened(cell), list) for cell in table.columns.get(column, ())]
    rows = columns.values_in(table, column, printed=True) if any(is_list) else ()
    return any(
        is_list[row] and len({cell_text(v) for v in values if not isinstance(v, dict)} - {""}) > 1
        for row, values in enumerate(rows)
    )


def label_sets(table: Table, layout: Layout) -> list[set[str]]:
    """Each row's labels. An empty cell has none."""
    if names := label_columns(table, layout):
        cells = zip(*map(table.text, names), strict=True)
        return [
            {n for n, cell in zip(names, row, strict=True) if label_key(cell) in _ON}
            for row in cells
        ]
    column = _label_column(table, layout)
    rows = [
        list(map(cell_text, values)) for values in columns.values_in(table, column, printed=True)
    ]
    sizes = set(map(len, rows)) - {0}
    digits = {label_key(cell) for row in rows for cell in row}
    if (
        len(sizes) == 1
        and max(sizes) > 1
        and digits <= _ON | _OFF
        and (all(rows) or max(sizes) > 2)
    ):
        return [{str(n) for n, cell in enumerate(row) if label_key(cell) in _ON} for row in rows]
    if not any(isinstance(opened(cell), list) for cell in table.columns.get(column, ())):
        rows = [[part for cell in row for part in re.split(r"[#|;,\n]", cell)] for row in rows]
    parts = [part.strip() for row in rows for part in row]
    spelled = iter(settle_labels(parts, layout.keep_labels, layout.drop_labels, table.name)[0])
    return [{next(spelled) for _ in row} - {""} for row in rows]


def labels_in(table: Table, layout: Layout) -> list[str]:
    """In the order of an array that has a column for each."""
    found = set().union(*label_sets(table, layout))
    return [
        name for name in label_columns(table, layout) or column_order([*found]) if name in found
    ]


def is_filled(table: Table, layout: Layout) -> list[bool]:
    """For each row of a file in which only some have been labelled."""
    names = label_columns(table, layout) or [_label_column(table, layout)]
    return list(map(any, zip(*map(table.text, names), strict=True)))
