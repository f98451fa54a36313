"""What to do next, as commands that can be pasted."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

MARKS_FILE = "marks.json"


class NextStep(NamedTuple):
    purpose: str
    command: str


def argument(value: object, stand_in: str) -> str:
    """A path as the user gave it. What is in memory has none."""
    if not isinstance(value, str | os.PathLike):
        return stand_in
    return f"./{value}" if str(value).startswith("-") else str(value)


@dataclass(frozen=True)
class Commands:
    data: str
    folder: str  # of the audit, or of the trained model
    same_rows: Sequence[str] = ()  # the flags that decided which rows were held out
    is_audit: bool = True

    def train(self, *more: str) -> str:
        reuse = ["--audit", self.folder] if self.is_audit else []
        out = "model" if os.path.normpath(self.folder) != "model" else "new-model"
        return _line("train", self.data, *self.same_rows, *reuse, *more, "--out", out)

    def with_marks(self) -> str:
        return self.train("--marks", MARKS_FILE)

    def steps(self, status: str, *, has_model: bool, has_suspects: bool) -> list[NextStep]:
        if not self.is_audit:
            score = _line("evaluate", self.folder, "OTHER_FILE")
            return [NextStep("Score it on rows from another source", score)]
        gate = _line("check", "YOUR_MODEL", "--audit", self.folder, "--max-drop", "3")
        clean = _line("clean", self.data, "--audit", self.folder, "--out", "clean.csv")
        mends = [
            NextStep("Train a model that does without the suspects", self.train()),
            NextStep("Or take cleaned rows to your own training code", clean),
        ]
        if status == "clear":
            return [NextStep("Keep it so, with a gate in CI", gate)]
        if not has_suspects:
            flags = [*self.same_rows, "--spurious", "WORD", "--out", self.folder, "--force"]
            return [
                NextStep("Name what you suspect, or add rows", _line("audit", self.data, *flags))
            ]
        return mends if has_model else [NextStep("See what they cost your model", gate), mends[0]]


def _line(*words: str) -> str:
    return shlex.join(["huaslim", *words])
