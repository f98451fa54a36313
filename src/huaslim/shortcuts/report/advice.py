"""What to do next, as commands that can be pasted."""

import os
import shlex
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from huaslim.shortcuts.finder.marks import MARKS_FILE


class NextStep(NamedTuple):
    purpose: str
    words: Sequence[str]
    marks: str | None = None  # the file of marks that the user gave
    takes_marks: bool = True

    @property
    def command(self) -> str:
        return self._given(self.marks)

    @property
    def with_new_marks(self) -> str:
        """It writes elsewhere, since the plain command may have been run already."""
        words = list(self.words)
        if self.takes_marks and words[-2] == "--out":
            words[-1] = unused(f"{Path(words[-1]).stem}-marked", Path(words[-1]).suffix)
        return self._replace(words=words)._given(MARKS_FILE)

    def _given(self, marks: str | None) -> str:
        more = ["--marks", marks] if marks and self.takes_marks else []
        return shlex.join(["huaslim", *self.words, *more])


def argument(value: object, stand_in: str = "FILE") -> str:
    """A path as the user gave it. What is in memory has none."""
    if not isinstance(value, str | os.PathLike):
        return stand_in
    return f"./{value}" if str(value).startswith("-") else str(value)


def unused(stem: str, suffix: str, *taken: object) -> str:
    """The first of stem, stem-2, stem-3 and so on that would replace nothing."""
    reserved = {Path(argument(each)).resolve() for each in taken}

    def is_free(name: str) -> bool:
        return not os.path.lexists(name) and Path(name).resolve() not in reserved

    names = (f"{stem}{'' if number == 1 else f'-{number}'}{suffix}" for number in count(1))
    return next(name for name in names if is_free(name) and is_free(f"{name}-report"))
