"""Which columns hold the text and the label. Where two could, the user is asked."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from huaslim.core.messages import HuaslimError, listed, private
from huaslim.data.readers.json_rows import opened, path_steps, paths_in, values_at
from huaslim.data.readers.table import (
    ASIDES,
    LABELS,
    PAIRS,
    PROSE,
    TEXTS,
    TOPICS,
    Table,
    cell_text,
    plain_name,
)

_LOOKED_AT = 200  # rows
_FEW_VALUES = 20
_CODE = re.compile(r"(?=.*\d)[!-~]+|[\d\W]*")  # an id, a number, a date or a file's name
_ANNOTATION = re.compile(r"explanation|marked|attention|highlights")


def matching(table: Table, *wanted: str) -> list[str]:
    return [column for column in table.columns if plain_name(column) in wanted]


def find_column(table: Table, name: str) -> str | None:
    """A column by its name, by its number if it has none, or a path into nested fields."""
    if name in table.columns:
        return name
    found = matching(table, plain_name(name)) if plain_name(name) else []
    if len(found) == 1 or len(found := matching(table, f"column{name}")) == 1:
        return found[0]
    return name if any(values_in(table, name)) else None


def named_column(table: Table, name: str, option: str) -> str:
    if (found := find_column(table, name)) is None:
        choices = listed([*table.columns, *_nested_paths(table)])
        raise HuaslimError(
            f"{table.name} has no column {name!r}. Set {option} to one of {choices}."
        )
    return found


def values_in(table: Table, path: str, *, printed: bool = False) -> list[list[Any]]:
    """For each row, its values in a column or at a path. `printed` also opens lists in text."""
    if path in table.columns:
        cells = table.columns[path]
        return [values_at(opened(cell) if printed else cell, ()) for cell in cells]
    steps, rows = path_steps(path), zip(*table.columns.values(), strict=True)
    return [values_at(dict(zip(table.columns, row, strict=True)), steps) for row in rows]


def choose_label(table: Table, name: str | None, texts: Sequence[str]) -> str:
    if name is not None:
        return named_column(table, name, "--label")
    others = [column for column in table.columns if column not in texts]
    found = [column for column in matching(table, *LABELS) if column in others]
    if (
        len(found) == 1
        and plain_name(found[0]) in TOPICS
        and not _mostly(_CODE.fullmatch, table.text(found[0]))
    ):
        found += [
            column for column in others if column != found[0] and _has_few_values(table, column)
        ]
    if not found and len(others) == 1 and not _is_nested(table, others[0]):
        found = others if 2 * len(set(table.text(others[0]))) <= len(table) else []
    option = "--label COLUMN, or --multi-label if each label has a column of 0 and 1"
    return _the_one(table, [(column,) for column in found], "label", option)[0]


def _has_few_values(table: Table, column: str) -> bool:
    return 2 <= len(set(table.text(column)) - {""}) <= min(_FEW_VALUES, len(table) / 2)


def choose_texts(table: Table, given: Sequence[str], label: str | None) -> tuple[str, ...]:
    if given:
        return tuple(named_column(table, name, "--text") for name in given)
    found: list[tuple[str, ...]] = [
        (first, second)
        for a, b in PAIRS
        for first in matching(table, a)
        for second in matching(table, b)
    ]
    labels = [find_column(table, label)] if label else matching(table, *LABELS)
    others = [column for column in table.columns if column not in labels]
    found = found or [(column,) for column in _single_texts(table, others, bool(labels))]
    option = "--text COLUMN (twice for a pair; add --join to make one text of several)"
    return _the_one(table, found, "text", option)


def _single_texts(table: Table, others: list[str], has_label: bool) -> list[str]:
    prose = [
        column
        for column in others
        if _mostly(PROSE.search, table.columns[column]) and not _is_nested(table, column)
    ]
    if known := [column for column in matching(table, *TEXTS) if column in others]:
        first = next(iter(matching(table, "text", "texta")), known[0])
        longer = [column for column in prose if _length(table, column) > _length(table, first)]
        if plain_name(first) in ("text", "texta"):  # a shorter title beside it is no rival
            return [c for c in known if plain_name(c) not in ASIDES or c in longer]
        if plain_name(first) not in ASIDES:
            return known
        return known + [c for c in longer if c not in known and not _ANNOTATION.search(c.lower())]
    if len(others) == 1:
        cells = table.columns[others[0]]
        is_id = re.search(r"(^|[\W_])id$", others[0].lower())
        is_code = _mostly(_CODE.fullmatch, map(cell_text, cells[:_LOOKED_AT]))
        return [] if is_id or is_code or _is_nested(table, others[0]) else others
    unnamed = all(re.fullmatch(r"column \d+", column) for column in others)
    return prose if has_label or unnamed else []


def _mostly(test: Any, cells: Iterable[Any]) -> bool:
    filled = [cell for cell, _ in zip(cells, range(_LOOKED_AT), strict=False) if cell_text(cell)]
    return sum(isinstance(cell, str) and bool(test(cell)) for cell in filled) > len(filled) / 2


def _length(table: Table, column: str) -> int:
    return sum(len(cell_text(cell)) for cell in table.columns[column][:_LOOKED_AT])


def _is_nested(table: Table, column: str) -> bool:
    return any(isinstance(cell, list | dict) for cell in table.columns[column][:_LOOKED_AT])


def _the_one(table: Table, found: list[tuple[str, ...]], role: str, option: str) -> tuple[str, ...]:
    """Several candidates are no ambiguity when they hold the same cells."""
    contents = [[table.columns[column] for column in candidate] for candidate in found]
    if found and all(content == contents[0] for content in contents):
        return found[0]
    options = listed(" + ".join(candidate) for candidate in found)
    problem = f"the {role} could be {options}" if found else f"no {role} column was recognised"
    raise HuaslimError(
        f"{table.name}: {problem}. Its columns are {private(listed(table.columns))}. "
        f"Pass {option}.{suggestion(table)}"
    )


def _nested_paths(table: Table) -> list[str]:
    return list(
        dict.fromkeys(
            path
            for column, cells in table.columns.items()
            for cell in map(opened, cells[:_LOOKED_AT])
            if isinstance(cell, list | dict)
            for path in paths_in(cell, column)
        )
    )


def suggestion(table: Table) -> str:
    """The nested fields that look most like a text and a label, as flags."""
    head = Table("", {name: cells[:_LOOKED_AT] for name, cells in table.columns.items()}, [])
    texts, labels = [], []
    for path in _nested_paths(head):
        rows = [set(map(cell_text, row)) for row in values_in(head, path, printed=True)]
        values = [value for row in rows for value in row]
        if any(len(row) > 1 for row in rows) or re.search("predict|suggest", path):  # a model's
            continue
        if _mostly(PROSE.search, values):
            texts.append(path)
        elif 1 < len(set(values)) < len(values):
            labels.append((_mostly(_CODE.fullmatch, values), len(set(values)), path))
    flags = [f"--text {path}" for path in texts[:1] if not matching(table, *TEXTS)]
    flags += [f"--label {path}" for *_, path in sorted(labels)[:1]]
    return f" For its nested fields, try: {' '.join(flags)}" if flags else ""
