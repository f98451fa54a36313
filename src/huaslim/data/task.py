"""A user's file as tasks, each with training and held-out rows of one label each."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from huaslim.core.messages import HuaslimError, listed, say, warn
from huaslim.data.checks import (
    Copy,
    check_matches,
    check_trainable,
    data_warnings,
    new_rows,
    repeat_rows,
)
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.columns import find_column
from huaslim.data.readers.label_sets import has_several_labels, labels_in
from huaslim.data.readers.reading import Reading, layouts_for_each_label, open_table, read
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.splits import hold_out

_HELD_OUT, _MOST_HELD_OUT = 0.2, 5_000


@dataclass(frozen=True)
class Task:
    """Where rows have several labels, there is a task for each, which sets it against the rest."""

    name: str  # of the file
    train: Examples
    held_out: Examples
    whole_file: Examples  # also the rows that are held out, or beyond --max-rows
    has_dev: bool  # the held-out rows came from another file
    layout: Layout  # with the columns that were chosen
    all_labels: list[str]  # of the file, if its rows have several
    where: Callable[[Copy], str]  # a row stands in its file
    sampling: Sampling = field(default_factory=Sampling)
    new: Examples | None = None  # texts from where the model will run, to draw a sheet from
    labelled: Examples | None = None  # new rows that have a label
    tests: Mapping[str, Examples] = field(default_factory=dict)  # more rows to report on, by file

    @property
    def label(self) -> str | None:
        return self.layout.one_label

    @property
    def field_names(self) -> list[str]:
        return [" + ".join(self.layout.text)] if self.layout.join else list(self.layout.text)

    @cached_property
    def has_unseen_dev(self) -> bool:
        """Whether a model that was trained on the file has rows left that it has not seen."""
        return self.has_dev and bool(new_rows(self.whole_file, self.held_out))

    def describe(self) -> str:
        origin = "from the dev file" if self.has_dev else "held out of it"
        return (
            f"{self.name}: {len(self.train):,} training rows, and {len(self.held_out):,} {origin}."
        )

    def duplicates(self, *, examples: bool) -> list[list[str]]:
        return repeat_rows(self.train, self.held_out, self.where, examples)


def read_tasks(data: Source, dev: Source | None, layout: Layout, sampling: Sampling) -> list[Task]:
    table = open_table(data, layout, labelled=True)
    several = has_several_labels(table, layout)
    layouts = layouts_for_each_label(table, layout) if several else [layout]
    all_labels = labels_in(table, layouts[0]) if layouts[0].one_label else []
    readings = [read(table, each) for each in layouts]
    readings[0].aloud()
    return [_task(reading, dev, layout, sampling, all_labels) for reading in readings]


def _task(
    reading: Reading, dev: Source | None, given: Layout, sampling: Sampling, all_labels: list[str]
) -> Task:
    table, whole_file, layout = reading.table, reading.examples, reading.layout
    name, examples = Path(table.name).name, sampling.sample(whole_file)
    if lost := [label for label in whole_file.classes if label not in examples.classes]:
        raise HuaslimError(f"--max-rows leaves no row of {listed(lost)}. Raise it, or remove them.")
    check_trainable(examples, name)
    if layout.source:
        _check_sources(examples.extras["source"], layout.source)
    if dev is None:
        share = min(_HELD_OUT, _MOST_HELD_OUT / len(examples))
        train, held_out = hold_out(examples, share, sampling.seed)
    else:
        table, held_out = read_beside(dev, examples, examples.classes, layout)
        train, held_out = examples, sampling.sample(held_out)
        if len(train) < len(whole_file):  # later steps know only the sample
            held_out = unseen_rows(whole_file, held_out, table.name) or held_out
    # Without their cells, which need not stay in memory.
    files = [Table(Path(t.name).name, {}, t.lines, t.unit) for t in (reading.table, table)]

    def where(copy: Copy) -> str:
        return files[copy.held_out].where(int(copy.id))

    has_dev = dev is not None
    task = Task(name, train, held_out, whole_file, has_dev, layout, all_labels, where, sampling)
    say(f"{task.label}: {task.describe()}" if task.label != given.one_label else task.describe())
    for warning in data_warnings(train, held_out):
        warn(warning)
    return task


def with_columns(layout: Layout, table: Table, earlier: Layout) -> Layout:
    """The columns of an earlier file, where this one has them and the user names none."""
    if not layout.text and all(find_column(table, name) for name in earlier.text):
        layout = layout.changed({"text": earlier.text, "join": earlier.join or layout.join})
    if (
        not (layout.label or layout.label_columns)
        and earlier.label
        and find_column(table, earlier.label)
    ):
        layout = layout.changed({"label": earlier.label})
    if not (layout.label or layout.label_columns) and all(
        find_column(table, name) for name in earlier.label_columns
    ):
        layout = layout.changed({"label_columns": earlier.label_columns})
    return layout.changed({"one_label": layout.one_label or earlier.one_label})


def layout_beside(layout: Layout, classes: Sequence[str]) -> Layout:
    """For another file, whose columns may have other names."""
    unnamed = {"text": (), "join": False, "label": None, "label_columns": (), "group": None}
    return layout.changed(
        unnamed | {"source": None, "keep_labels": [*layout.keep_labels, *classes]}
    )


def read_beside(
    source: Source, train: Examples, classes: list[str], columns: Layout
) -> tuple[Table, Examples]:
    """Rows to score a model on that learns from `train`, which was read by those columns."""
    table = open_table(source, layout := layout_beside(columns, classes), labelled=True)
    if columns.source and find_column(table, columns.source):
        layout = layout.changed({"source": columns.source})
    rows = read(table, with_columns(layout, table, columns)).aloud().examples
    check_matches(rows, table.name, classes, paired=train.paired)
    return table, rows


def _check_sources(sources: list[str], column: str) -> None:
    if len(sizes := Counter(sources)) < 2:
        raise HuaslimError(f"every row has the same {column!r}. Leave out --source.")
    if 2 * sum(size for size in sizes.values() if size >= MIN_ROWS) < len(sources):
        raise HuaslimError(
            f"{column!r} has {len(sizes):,} values in {len(sources):,} rows, which are too many "
            "for sources. Name a column with fewer, such as the month of a timestamp."
        )


def unseen_rows(seen: Examples, rows: Examples, name: str) -> Examples:
    if 0 < len(unseen := new_rows(seen, rows)) < len(rows):
        warn(
            f"{name}: left out {len(rows) - len(unseen):,} rows that a model may have learned from"
        )
    return unseen
