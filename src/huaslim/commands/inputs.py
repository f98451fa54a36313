"""A command's training and held-out rows. Everything here runs before torch is imported."""

from dataclasses import dataclass, replace
from pathlib import Path

from huaslim.commands.options import Options
from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed, say, warn
from huaslim.data.checks import check_matches, check_trainable, data_warnings
from huaslim.data.examples import Examples
from huaslim.data.formats import Source
from huaslim.data.reading import Columns, Reading, read
from huaslim.data.splits import hold_out
from huaslim.human.frequencies import language_warnings
from huaslim.human.sources import check_source
from huaslim.shortcuts.settings import FinderSettings
from huaslim.shortcuts.user_verdicts import check_user_verdicts

_HELD_OUT, _MOST_HELD_OUT = 0.2, 5_000


@dataclass(frozen=True)
class Inputs:
    name: str
    train: Examples
    held_out: Examples
    was_split: bool  # the held-out rows came from the training file
    columns: Columns  # as they were resolved
    finder: FinderSettings
    warnings: list[str]

    @property
    def field_names(self) -> list[str]:
        return [" + ".join(self.columns.text)] if self.columns.join else list(self.columns.text)

    def describe(self) -> str:
        origin = "held out of it" if self.was_split else "from the dev file"
        return (
            f"{self.name}: {len(self.train):,} training rows, and {len(self.held_out):,} {origin}."
        )

    def warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            warn(warning)
        self.warnings.extend(warnings)


def read_aloud(source: Source, columns: Columns, *, labelled: bool = True) -> Reading:
    reading = read(source, columns, labelled=labelled)
    for note in reading.notes():
        warn(f"{reading.table.name}: {note}")
    return reading


def read_inputs(data: Source, dev: Source | None, options: Options) -> Inputs:
    finder = options.finder()
    check_user_verdicts(finder)
    reading = read_aloud(data, options.columns)
    name = Path(reading.table.name).name
    examples = reading.examples.sample(options.max_rows, options.seed)
    if lost := [label for label in reading.examples.classes if label not in examples.classes]:
        raise HuaslimError(f"--max-rows leaves no row of {listed(lost)}. Raise it, or remove them.")
    check_trainable(examples, name)
    check_source(options.attention, examples)
    if dev is None:
        train, held_out = hold_out(
            examples, min(_HELD_OUT, _MOST_HELD_OUT / len(examples)), options.seed
        )
    else:
        other = read_aloud(dev, replace(options.columns, keep_labels=examples.classes, group=None))
        train, held_out = examples, other.examples.sample(options.max_rows, options.seed)
        check_matches(held_out, other.table.name, train.classes, paired=train.paired)
    columns = replace(options.columns, text=reading.text_columns, label=reading.label_column)
    inputs = Inputs(name, train, held_out, dev is None, columns, finder, [])
    say(inputs.describe())
    inputs.warn(
        data_warnings(train, held_out) + language_warnings(train.texts[0], options.language)
    )
    return inputs
