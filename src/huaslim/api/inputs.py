"""A command's training and held-out rows. Everything here runs before torch is imported."""

from dataclasses import dataclass
from pathlib import Path

from huaslim.api.options import Options
from huaslim.attention.frequencies import (
    check_language,
    has_frequencies,
    language_warnings,
    looks_english,
)
from huaslim.attention.human import check_source
from huaslim.core.messages import HuaslimError, listed, say, warn
from huaslim.core.settings import FinderSettings, HumanSource, Layout
from huaslim.data.checks import Copy, check_matches, check_trainable, data_warnings, repeat_rows
from huaslim.data.examples import Examples
from huaslim.data.readers.columns import find_column
from huaslim.data.readers.reading import open_table, read
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.splits import hold_out
from huaslim.shortcuts.finder.marks import check_user_verdicts
from huaslim.shortcuts.report.advice import argument

_HELD_OUT, _MOST_HELD_OUT = 0.2, 5_000


@dataclass(frozen=True)
class UserData:
    name: str
    train: Examples
    held_out: Examples
    was_split: bool  # the held-out rows came from the training file
    layout: Layout  # with the columns that were chosen
    attention: HumanSource  # what the model's attention is compared with
    finder: FinderSettings
    warnings: list[str]
    places: tuple[Table, Table]  # where the training and the held-out rows stand; no cells

    def repeats(self, *, examples: bool) -> list[list[str]]:
        def where(copy: Copy) -> str:
            return self.places[copy.held_out].where(int(copy.id))

        return repeat_rows(self.train, self.held_out, where, examples)

    @property
    def field_names(self) -> list[str]:
        return [" + ".join(self.layout.text)] if self.layout.join else list(self.layout.text)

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
    if not layout.label and earlier.label and find_column(table, earlier.label):
        layout = layout.changed({"label": earlier.label})
    return layout


def same_rows(dev: Source | None, options: Options) -> list[str]:
    """The flags with which a later command holds out the same rows."""
    given = {"--seed": options.seed, "--max-rows": options.max_rows}
    flags = [] if dev is None else ["--dev", argument(dev, "DEV_FILE")]
    return flags + [word for flag, value in given.items() if value for word in (flag, str(value))]


def read_beside(
    source: Source, train: Examples, columns: Layout, options: Options
) -> tuple[Table, Examples]:
    """Rows to score a model on that learns from `train`, which was read by those columns."""
    layout = options.layout.changed({"keep_labels": train.classes, "group": None})
    table = open_table(source, layout, labelled=True)
    unnamed = layout.changed({"text": (), "label": None, "join": False})
    other = read(table, with_columns(unnamed, table, columns)).aloud()
    rows = other.examples.sample(options.max_rows, options.seed)
    check_matches(rows, table.name, train.classes, paired=train.paired)
    return table, rows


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
    table = reading.table
    if dev is None:
        train, held_out = hold_out(
            examples, min(_HELD_OUT, _MOST_HELD_OUT / len(examples)), options.seed
        )
    else:
        table, held_out = read_beside(dev, examples, reading.layout, options)
        train = examples
    no_gaze = "gaze" in options.attention and not has_frequencies(options.language)
    attention = "length" if no_gaze else options.attention
    first, second = (Table(Path(t.name).name, {}, t.lines, t.unit) for t in (reading.table, table))
    inputs = UserData(
        name, train, held_out, dev is None, reading.layout, attention, finder, [], (first, second)
    )
    say(inputs.describe())
    inputs.warn(
        data_warnings(train, held_out) + language_warnings(train.texts[0], options.language)
    )
    return inputs
