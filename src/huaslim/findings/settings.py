"""The finder's section of params.yaml, and the options of a command that give it."""

import os
from pathlib import Path

from pydantic import Field

from huaslim.core.messages import HuaslimError
from huaslim.core.settings import JudgeSettings, Section, Text, Texts
from huaslim.data.readers.unpacking import read_text

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class FinderSettings(Section, JudgeSettings):
    key = "finder"

    encoder: str = "intfloat/e5-small-v2"
    language: str = "en"
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    genuine: Texts = ()
    spurious: Texts = ()
    identity: Texts = ()  # more identity terms


class FinderOptions(JudgeSettings):
    """As a user gives them. A list may name files."""

    language: str = "en"
    finder_model: Text | None = None
    genuine: Texts = ()
    spurious: Texts = ()
    identity: Texts = ()

    @property
    def files(self) -> list[str | None]:
        return [self.finder_model, *self.genuine, *self.spurious, *self.identity]

    def settings(self, earlier: FinderSettings | None = None) -> FinderSettings:
        """An `earlier` audit's word lists stand in for those that are not given."""
        earlier = earlier or FinderSettings()
        default = FinderSettings().encoder if is_english(self.language) else MULTILINGUAL
        return FinderSettings(
            encoder=self.finder_model or default,
            language=self.language,
            reader=self.reader,
            task=self.task,
            genuine=word_list(self.genuine) or earlier.genuine,
            spurious=word_list(self.spurious) or earlier.spurious,
            identity=word_list(self.identity) or earlier.identity,
        )


def is_english(language: str) -> bool:
    return language.lower().startswith("en")


def word_list(entries: tuple[str, ...]) -> tuple[str, ...]:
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
    return tuple(word.strip() for word in words if word.strip())
