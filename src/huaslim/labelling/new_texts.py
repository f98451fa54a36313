"""Texts from where the model will run: reading them, and drawing those to be labelled."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.data.checks import SMALLEST_GROUP, check_matches, text_keys
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.layout import Layout
from huaslim.data.readers.columns import find_column
from huaslim.data.readers.label_sets import NONE, is_filled, labels_in
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.reading import has_labels, open_table, read
from huaslim.data.readers.sources import SUFFIXES, Source
from huaslim.data.readers.table import Table
from huaslim.data.readers.unpacking import PACKED_SUFFIXES
from huaslim.data.task import Task, layout_beside, with_columns
from huaslim.labelling.sampling import MOST_ASKED, TO_LABEL, rows_to_label
from huaslim.labelling.sheet import (
    USERS_COLUMN,
    agreed,
    as_sent,
    is_sheet,
    row_numbers,
    write_sheet,
)

_NEW_TEXTS_FILE = "new_texts.parquet"  # those that later sheets are drawn from
_MOST_NEW = 20_000
_MOST_CHARACTERS = 400_000  # of the new texts that the model is asked about
_OF_BUDGET = 0.2


def sources_in(new: Source | Sequence[Source] | None) -> list[Source]:
    """A list holds files or frames, or else the texts themselves."""

    def is_source(item: object) -> bool:
        if isinstance(item, str):
            return " " not in item and item.lower().endswith(SUFFIXES + PACKED_SUFFIXES)
        return (
            isinstance(item, os.PathLike) or hasattr(item, "columns") or hasattr(item, "features")
        )

    if isinstance(new, list | tuple) and all(map(is_source, new)):
        return list(new)
    return [] if new is None else [new]


def with_new_rows(
    task: Task, new: Source | Sequence[Source] | None, folders: Sequence[Path] = ()
) -> Task:
    """Texts without a label have the label "". A sheet may have been sent from `folders`.

    The rows are numbered through all the files, whose order decides nothing else.
    """
    if new is None:
        return task
    parts, start = [], 0
    for source in sources_in(new):
        table, layout = _opened(source, layout_beside(task.layout, task.train.classes), folders)
        ids = [str(start + row) for row in range(len(table))]
        if is_sheet(table):  # its rows keep their numbers on the next one
            numbered = zip(row_numbers(table), ids, strict=True)
            ids = [str(int(number) - 1) if number.isdecimal() else new for number, new in numbered]
        else:
            start += len(table)
        rows = _rows_of(table, layout, task)
        parts.append(replace(rows, ids=[ids[int(row)] for row in rows.ids]))
    parts.sort(key=lambda part: digest(part.texts, part.labels))
    if sum(map(len, parts)) < SMALLEST_GROUP:
        raise HuaslimError(
            f"--new has {sum(map(len, parts))} texts, and needs {SMALLEST_GROUP} or more."
        )
    rows = sum(parts[1:], parts[0])
    labels, warnings = agreed(
        text_keys(rows), [label or None for label in rows.labels], rows.texts[0]
    )
    for warning in warnings:
        warn(warning)
    rows = replace(rows, labels=[label or "" for label in labels])
    order = np.random.default_rng(task.sampling.seed).permutation(len(rows))
    order = order[np.argsort(np.array(rows.labels)[order] == "", kind="stable")]
    rows = rows.take(np.sort(order[:_MOST_NEW]))
    # Each labelled text counts once, since a copy is no further evidence.
    places = {key: row for row, key in enumerate(text_keys(rows)) if rows.labels[row]}
    return replace(task, new=rows, labelled=rows.take(sorted(places.values())) or None)


def _opened(source: Source, layout: Layout, folders: Sequence[Path]) -> tuple[Table, Layout]:
    """A sheet is our own file, so what the user says of their files need not hold for it."""
    plain = layout.changed(dict.fromkeys(("encoding", "sheet", "header", "quotes")))
    table = None
    if plain != layout:
        with suppress(HuaslimError):
            table = open_table(source, plain, labelled=False)
    if not (table and is_sheet(table)):
        table = open_table(source, layout, labelled=False)
    if not is_sheet(table):
        return table, layout
    beside = [Path(source).parent] if isinstance(source, str | os.PathLike) else []
    columns = {"text": [name for name in FIELDS if name in table.columns]}
    table = as_sent(table, dict.fromkeys(each.resolve() for each in (*folders, *beside)))
    return table, plain.changed(columns | {"label": find_column(table, "label")})


def _rows_of(table: Table, layout: Layout, task: Task) -> Examples:
    """Those that have a text."""
    layout = with_columns(layout, table, task.layout)
    if not layout.label and not layout.label_columns:
        layout = layout.changed({"label": find_column(table, "label")})
    reading = read(table, layout, labelled=False)
    ours = {*reading.layout.text, layout.label, *layout.label_columns}
    ours |= {"row", "key"} if is_sheet(table) else set()
    others = {USERS_COLUMN + name: table.text(name) for name in table.columns if name not in ours}
    rows = replace(reading.examples, extras=reading.examples.extras | others)
    check_matches(rows, table.name, task.train.classes, paired=task.train.paired)
    if has_labels(table, layout):
        if len(task.all_labels) > 1 and task.layout.multi_label:
            _refuse_other_labels(table, layout, task.all_labels)
        reading, filled = read(table, layout, annotated=False), is_filled(table, layout)
        given = dict(zip(reading.rows, reading.examples.labels, strict=True))
        rows = replace(
            rows, labels=[given.get(row, "") if has else "" for row, has in enumerate(filled)]
        )
    whole = (row for row in range(len(rows)) if all(field[row] for field in rows.texts))
    return rows.take(whole)


def _refuse_other_labels(table: Table, layout: Layout, known: Sequence[str]) -> None:
    keys = {NONE, *map(label_key, known)}
    if others := [label for label in labels_in(table, layout) if label_key(label) not in keys]:
        raise HuaslimError(
            f"{table.name} has labels that no training row has: {listed(others)}. With several "
            "labels a row, add such rows to the training file, or pass the label to --drop-label."
        )


def to_ask(task: Task, budget: int | None) -> Examples | None:
    """The new texts that the rows to label are drawn from."""
    if not task.new:
        return None
    length = np.mean([sum(map(len, row)) for row in task.new.rows])
    most = int(np.clip(_MOST_CHARACTERS / length, 2 * TO_LABEL, MOST_ASKED))
    most = min(most, max(int(_OF_BUDGET * budget), 1)) if budget else most
    return task.new.sample(most, task.sampling.seed)


def draw_sheet(
    folder: Path,
    asked: Examples,
    each_task: Mapping[str | None, pd.DataFrame],
    seed: int,
    *,
    examples: bool,
) -> None:
    """`each_task` has the model's probabilities for the texts that were asked, by the label that
    a task sets against the rest."""
    several, scores = len(each_task) > 1, next(iter(each_task.values()))
    if several:
        scores = pd.DataFrame({label: shares[label] for label, shares in each_task.items()})
    strata = rows_to_label(scores.to_numpy(), asked.rows, seed)
    places = strata.pop("place")
    rows, scores = asked.take(places), scores.iloc[places]
    write_sheet(folder, rows, strata, scores, examples=examples, several=several)


def save_texts(folder: Path, asked: Examples) -> None:
    replace(asked, labels=[""] * len(asked)).save(folder / _NEW_TEXTS_FILE)


def saved_texts(folder: Path | None) -> Examples | None:
    is_there = folder and (folder / _NEW_TEXTS_FILE).exists()
    return Examples.load(folder / _NEW_TEXTS_FILE) if folder and is_there else None
