"""Labelled texts, or pairs of texts, in memory and on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.files import digest

FIELDS = ("text_a", "text_b")
SAVED = ("saved_a", "saved_b")  # extras with the texts as the file has them, where that differs
MAX_CHARACTERS = 1_000_000
OTHER_COLUMN = "column:"  # starts the name of an extra that is one of the file's own columns


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def like_saved(text: str, saved: str | None) -> str:
    """A tidy text, which may have been edited, with the outer spaces and line ends of `saved`."""
    if saved is None or tidy(saved) == text:
        return text if saved is None else saved
    ending = next((each for each in ("\r\n", "\r") if each in saved.strip()), "\n")
    before, after = saved.removesuffix(saved.lstrip()), saved.removeprefix(saved.rstrip())
    return before + text.replace("\n", ending) + after


@dataclass(frozen=True)
class Examples:
    """`texts` holds one list for each field. Unlabelled rows have the label "".

    `extras` are further columns, such as `explanation`, `highlights_a` (character spans),
    `attention_a` (a value for each word) and `group`.
    """

    ids: list[str]
    texts: tuple[list[str], ...]
    labels: list[str]
    extras: dict[str, list[Any]] = field(default_factory=dict)

    @classmethod
    def of_texts(cls, texts: tuple[list[str], ...]) -> "Examples":
        return cls([""] * len(texts[0]), texts, [""] * len(texts[0]))

    @classmethod
    def of_rows(cls, rows: Sequence[tuple[str, ...]], fields: int = 1) -> "Examples":
        """`fields` matters only where there is no row."""
        return cls.of_texts(tuple(map(list, zip(*rows, strict=True))) if rows else ([],) * fields)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def paired(self) -> bool:
        return len(self.texts) == 2

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    @cached_property
    def checksum(self) -> str:
        columns = (self.ids, *self.texts, self.labels)
        return digest(*(digest(column) for column in columns))

    def with_saved(self, texts: Sequence[list[str]]) -> "Examples":
        pairs = zip(SAVED, texts, self.texts, strict=False)
        return replace(
            self,
            extras=self.extras
            | {name: as_saved for name, as_saved, plain in pairs if as_saved != plain},
        )

    @cached_property
    def as_saved(self) -> tuple[list[str], ...]:
        """What a user's model is given, since it may read even a trailing line break."""
        return tuple(
            list(map(like_saved, texts, self.extras[name])) if name in self.extras else texts
            for name, texts in zip(SAVED, self.texts, strict=False)
        )

    @property
    def rows(self) -> list[tuple[str, ...]]:
        """Each row's texts, as saved."""
        return list(zip(*self.as_saved, strict=True))

    def label_ids(self, classes: Sequence[str] | None = None) -> Array:
        """Each label's place among `classes`, or -1."""
        places = {name: place for place, name in enumerate(classes or self.classes)}
        return np.array([places.get(label, -1) for label in self.labels], dtype=np.int64)

    def shares(self, classes: Sequence[str] | None = None) -> Array:
        """Each label's share of the rows."""
        counts = np.bincount(self.label_ids(classes), minlength=len(classes or self.classes))
        return counts / len(self)

    def take(self, rows: Iterable[int]) -> "Examples":
        chosen = [int(row) for row in rows]

        def pick(column: list[Any]) -> list[Any]:
            return [column[row] for row in chosen]

        extras = {name: pick(column) for name, column in self.extras.items()}
        return Examples(pick(self.ids), tuple(map(pick, self.texts)), pick(self.labels), extras)

    def sample(self, most: int | None, seed: int) -> "Examples":
        """A seeded sample in the original order. A smaller one is part of a larger one."""
        if most is None or most >= len(self):
            return self
        return self.take(np.sort(np.random.default_rng(seed).permutation(len(self))[:most]))

    def with_extra(self, name: str, column: list[Any]) -> "Examples":
        return replace(self, extras={**self.extras, name: column})

    def __add__(self, other: "Examples") -> "Examples":
        extras = {
            name: self.extras.get(name, [None] * len(self))
            + other.extras.get(name, [None] * len(other))
            for name in self.extras | other.extras
        }
        texts = tuple(mine + theirs for mine, theirs in zip(self.texts, other.texts, strict=True))
        return Examples(self.ids + other.ids, texts, self.labels + other.labels, extras)

    def save(self, path: Path) -> None:
        from huaslim.core.artifacts import write_artifact  # pyarrow would slow `huaslim inspect`

        texts = dict(zip(FIELDS, self.texts, strict=False))
        columns = {"id": self.ids, **texts, "label": self.labels, **self.extras}
        write_artifact(path, "examples", columns, rows=self.checksum)

    @classmethod
    def load(cls, path: Path) -> "Examples":
        from huaslim.core.artifacts import read_artifact

        columns = read_artifact(path, "examples").table.to_pydict()
        texts = tuple(columns.pop(name) for name in FIELDS if name in columns)
        return cls(columns.pop("id"), texts, columns.pop("label"), columns)
