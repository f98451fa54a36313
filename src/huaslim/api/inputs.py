"""A command's training and held-out rows. Everything here runs before torch is imported."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from huaslim.api.options import Options
from huaslim.attention.frequencies import (
    check_language,
    has_frequencies,
    looks_english,
)
from huaslim.attention.human import check_source
from huaslim.core.messages import HuaslimError, listed, say, warn
from huaslim.core.settings import HumanSource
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
from huaslim.data.layout import Layout
from huaslim.data.readers.columns import find_column
from huaslim.data.readers.label_sets import labels_in
from huaslim.data.readers.reading import open_table, read
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.splits import hold_out
from huaslim.shortcuts.finder.marks import check_user_verdicts
from huaslim.shortcuts.settings import FinderSettings
from huaslim.shortcuts.stress.answers import OneLabel

_HELD_OUT, _MOST_HELD_OUT = 0.2, 5_000


@dataclass(frozen=True)
class UserData:
    name: str
    train: Examples
    held_out: Examples
    whole_file: Examples  # also the rows that are held out, or beyond --max-rows
    was_split: bool  # the held-out rows came from the training file
    layout: Layout  # with the columns that were chosen
    attention: HumanSource  # what the model's attention is compared with
    finder: FinderSettings
    warnings: list[str]
    places: tuple[Table, Table]  # where the training and the held-out rows stand; no cells
    one_label: OneLabel | None

    def repeats(self, *, examples: bool) -> list[list[str]]:
        def where(copy: Copy) -> str:
            return self.places[copy.held_out].where(int(copy.id))

        return repeat_rows(self.train, self.held_out, where, examples)

    @property
    def field_names(self) -> list[str]:
        return [" + ".join(self.layout.text)] if self.layout.join else list(self.layout.text)

    @property
    def has_new_dev(self) -> bool:
        """Whether a model that was trained on the file has rows left that it has not seen."""
        return not self.was_split and bool(new_rows(self.whole_file, self.held_out))

    def describe(self) -> str:
        origin = "held out of it" if self.was_split else "from the dev file"
        return (
            f"{self.name}: {len(self.train):,} training rows, and {len(self.held_out):,} {origin}."
        )

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            warn(warning)
        self.warnings.extend(warnings)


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


def layout_beside(options: Options, classes: Sequence[str]) -> Layout:
    """For another file, whose columns may have other names."""
    unnamed = {"text": (), "join": False, "label": None, "label_columns": (), "group": None}
    own = {"source": None, "keep_labels": [*options.keep_labels, *classes]}
    return options.layout.changed(unnamed | own)


def read_beside(
    source: Source, train: Examples, classes: list[str], columns: Layout, options: Options
) -> tuple[Table, Examples]:
    """Rows to score a model on that learns from `train`, which was read by those columns."""
    table = open_table(source, layout := layout_beside(options, classes), labelled=True)
    if options.source and find_column(table, options.source):
        layout = layout.changed({"source": options.source})
    other = read(table, with_columns(layout, table, columns)).aloud()
    rows = other.examples.sample(options.max_rows, options.seed)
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


def read_inputs(data: Source, dev: Source | None, options: Options) -> UserData:
    finder = options.finder()
    check_user_verdicts(finder)
    check_language(options.language)
    reading = read(data, options.layout).aloud()
    name = Path(reading.table.name).name
    examples = reading.examples.sample(options.max_rows, options.seed)
    if lost := [label for label in reading.examples.classes if label not in examples.classes]:
        raise HuaslimError(f"--max-rows leaves no row of {listed(lost)}. Raise it, or remove them.")
    check_trainable(examples, name)
    check_source(options.attention, examples)
    is_chosen = "language" in options.model_fields_set or (options.model and options.finder_model)
    if not is_chosen and not looks_english(examples.texts[0]):
        raise HuaslimError(
            f"{name} does not look English, and the default models read nothing else. Name its "
            "language, as in --language zh, to get multilingual ones. If it is English, pass "
            "--language en."
        )
    if options.source:
        _check_sources(examples.extras["source"], options.source)
    table, label = reading.table, options.one_label
    one_label = (label, labels_in(table, options.layout)) if label else None
    if dev is None:
        train, held_out = hold_out(
            examples, min(_HELD_OUT, _MOST_HELD_OUT / len(examples)), options.seed
        )
    else:
        table, held_out = read_beside(dev, examples, examples.classes, reading.layout, options)
        train = examples
        if len(train) < len(reading.examples):  # later steps know only the sample
            held_out = unseen_rows(reading.examples, held_out, table.name) or held_out
    no_gaze = "gaze" in options.attention and not has_frequencies(options.language)
    attention = "length" if no_gaze else options.attention
    first, second = (Table(Path(t.name).name, {}, t.lines, t.unit) for t in (reading.table, table))
    own = (name, train, held_out, reading.examples, dev is None, reading.layout, attention, finder)
    inputs = UserData(*own, [], (first, second), one_label)
    say(inputs.describe())
    inputs.warn(data_warnings(train, held_out))
    return inputs
