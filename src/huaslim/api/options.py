"""The options that commands share. Each is a keyword in Python and a flag on the command line."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from huaslim.core.messages import HuaslimError
from huaslim.core.settings import (
    OWN_READER,
    ComputeSettings,
    GazeSettings,
    HumanSource,
    Settings,
    Text,
    Texts,
)
from huaslim.data.layout import Layout
from huaslim.data.readers.unpacking import read_text
from huaslim.shortcuts.settings import FinderSettings

LOADING = ("label_map", "device", "max_tokens", "model_version")
TRAINING_OPTIONS = ("model", "epochs", "learning_rate", "batch_size", "max_tokens")
WORD_LISTS = ("genuine", "spurious", "identity")
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


Percent = Annotated[float, Field(ge=0, le=100)]


class SeededLayout(Layout):
    seed: int = Field(default=0, ge=0, lt=2**32)


class SampleOptions(SeededLayout):
    max_rows: int | None = Field(default=None, ge=1)


class GazeOptions(SampleOptions):
    readers: int = Field(default=GazeSettings().readers, ge=1, le=100_000)
    language: str = "en"


class GateOptions(Settings):
    """How a model is tested, and what it must reach."""

    max_tokens: int | None = Field(default=None, ge=8)
    max_drop: float = Field(default=3, ge=0, le=100)  # points
    min_accuracy: Percent | None = None
    min_macro_f1: Percent | None = None
    min_recall: dict[Text, Percent] = Field(default_factory=dict)  # by label
    max_regression: float | None = Field(default=None, ge=0, le=100)
    budget: int | None = Field(default=None, ge=1)


class Asking(NamedTuple):
    """How `audit` and `check` ask a classifier."""

    label_map: Mapping[str, str] | None = None
    budget: int | None = None
    windows: bool = False
    unseen: bool = False
    model_version: str | None = None


class Options(SampleOptions, ComputeSettings):
    model: Text | None = None
    epochs: float | None = Field(default=None, gt=0)
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    batch_size: int = Field(default=32, ge=1)
    max_tokens: int | None = Field(default=None, ge=8)
    language: str = "en"
    attention: HumanSource = "gaze"
    finder_model: Text | None = None
    reader: Text | Callable[..., Any] = FinderSettings().reader
    task: Text | None = None
    genuine: Texts = ()
    spurious: Texts = ()
    identity: Texts = ()
    top: int | None = Field(default=None, ge=0)
    max_drop: float = Field(default=3, ge=0, le=100)  # points
    stress_rows: int | None = Field(default=None, ge=30)
    examples: bool = True

    @property
    def english(self) -> bool:
        return self.language.lower().startswith("en")

    @property
    def compute(self) -> ComputeSettings:
        return ComputeSettings.parse(self.model_dump(include=set(ComputeSettings.model_fields)))

    @property
    def gaze(self) -> GazeSettings:
        return GazeSettings(language=self.language, seed=self.seed)

    @property
    def files(self) -> list[str | None]:
        """What may name a file or a folder that the run reads."""
        return [self.model, self.finder_model, *self.genuine, *self.spurious, *self.identity]

    @property
    def fine_tunes(self) -> bool:
        return bool(self.model or self.epochs or self.learning_rate)

    def finder(self) -> FinderSettings:
        default = FinderSettings().encoder if self.english else MULTILINGUAL
        words = {name: word_list(getattr(self, name)) for name in WORD_LISTS}
        reader = OWN_READER if callable(self.reader) else self.reader
        own = {"encoder": self.finder_model or default, "reader": reader, "task": self.task}
        own["language"] = self.language
        return FinderSettings.parse(own | words)


def word_list(entries: tuple[str, ...]) -> list[str]:
    """Each entry is a file with a word or phrase on each line, or words separated by commas."""
    words = []
    for entry in entries:
        if entry.startswith("re:"):  # a regular expression, whose commas are its own
            words.append(entry)
        elif os.path.isfile(entry):  # noqa: PTH113 (unlike Path.is_file, any string is safe here)
            words += read_text(Path(entry))[0].splitlines()
        elif entry.lower().endswith((".txt", ".csv")):
            raise HuaslimError(f"the word list {entry} does not exist. Check its path.")
        else:
            words += entry.split(",") if entry.strip(", ") else [entry]
    return [word.strip() for word in words if word.strip()]


_FLAGS = {"keep_labels": "keep-label", "drop_labels": "drop-label", "label_columns": "label"}


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """Keywords as the command line spells them. What it cannot spell is left out."""
    words = []
    for name, value in options.items():
        flag = _FLAGS.get(name, name.replace("_", "-"))
        if isinstance(value, bool):
            is_default = name != "header" and value == (
                name in ("examples", "speedups", "length_groups")
            )
            words += [] if is_default else [f"--{'' if value else 'no-'}{flag}"]
        elif isinstance(value, Mapping):
            words += [f"--{flag}={old}={new}" for old, new in value.items()]
        elif value is not None and not callable(value):
            for each in value if isinstance(value, tuple | list) else [value]:
                text = f"{each:g}" if isinstance(each, float) else str(each)
                words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return words
