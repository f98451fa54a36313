"""Token ids with the place of each token in its text, and long rows cut into windows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.arrays import Array, bounds_of, select
from huaslim.core.artifacts import Artifact, list_column, read_artifact, write_artifact
from huaslim.core.files import digest

SPECIAL = -1
_PER_TOKEN = ("ids", "type_ids", "fields", "starts", "ends")


@dataclass(frozen=True)
class Tokens:
    """Per-token arrays are flat; row i is `bounds[i]:bounds[i + 1]`."""

    example_ids: Array
    labels: Array  # places among `classes`; -1 where there is none
    truncated: Array
    bounds: Array
    ids: Array
    type_ids: Array
    fields: Array  # 0 in the first text, 1 in the second, SPECIAL in neither
    starts: Array  # character offsets
    ends: Array
    classes: list[str]
    rows: str  # the checksum of the examples

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def lengths(self) -> Array:
        return np.diff(self.bounds)

    @property
    def in_text(self) -> Array:
        return self.fields != SPECIAL

    @property
    def checksum(self) -> str:
        """Of what a model is given."""
        return digest(self.ids, self.type_ids, self.bounds, self.labels, self.classes)

    def span(self, row: int) -> slice:
        return slice(self.bounds[row], self.bounds[row + 1])

    def take(self, rows: Array) -> "Tokens":
        return self.gathered(rows, *select(self.bounds, rows))

    def gathered(self, rows: Array, places: Array, bounds: Array) -> "Tokens":
        """New rows, of the tokens at `places`, with the labels of `rows`."""
        per_token: dict[str, Any] = {name: getattr(self, name)[places] for name in _PER_TOKEN}
        return replace(
            self,
            example_ids=self.example_ids[rows],
            labels=self.labels[rows],
            truncated=self.truncated[rows],
            bounds=bounds,
            **per_token,
        )

    def columns(self) -> dict[str, Any]:
        per_row = {"id": self.example_ids, "label": self.labels, "truncated": self.truncated}
        return per_row | {
            name: list_column(getattr(self, name), self.bounds) for name in _PER_TOKEN
        }

    def save(self, path: Path) -> None:
        write_artifact(path, "tokens", self.columns(), classes=self.classes, rows=self.rows)

    @classmethod
    def load(cls, path: Path, **expected: Any) -> "Tokens":
        return cls.of(read_artifact(path, "tokens", **expected))

    @classmethod
    def of(cls, stored: Artifact) -> "Tokens":
        return cls(
            example_ids=stored.column("id"),
            labels=stored.column("label"),
            truncated=stored.column("truncated"),
            bounds=stored.bounds("ids"),
            classes=stored.about["classes"],
            rows=stored.about["rows"],
            **{name: stored.flat(name) for name in _PER_TOKEN},
        )


_PRIME, _MULTIPLIER = 1_000_003, 7_919


@dataclass(frozen=True)
class Windows:
    tokens: Tokens
    owners: Array  # each window's row, in order

    @classmethod
    def of(cls, whole: Tokens, most: int) -> "Windows":
        """From rows that were not cut. A row within the limit is its own one window."""
        parts = [
            [np.arange(length)] if length <= most else _places(whole, row, most)
            for row, length in enumerate(whole.lengths)
        ]
        owners = np.repeat(np.arange(len(whole)), [len(spans) for spans in parts])
        pieces = [whole.bounds[row] + each for row, spans in enumerate(parts) for each in spans]
        places = np.concatenate([np.arange(0), *pieces])
        tokens = whole.gathered(owners, places, bounds_of(np.array(list(map(len, pieces)), int)))
        return cls(replace(tokens, truncated=np.zeros(len(owners), dtype=bool)), owners)

    def within(self, budget: int, *, staggered: bool = False) -> "Windows":
        """As many of each row's windows as the tokens allow, evenly spaced, and at least one.

        Staggered, each row starts at another window, so that no part of the texts goes unread.
        """
        for most in range(int(np.bincount(self.owners).max(initial=1)), 0, -1):
            if self.tokens.lengths[self._spaced(most, staggered)].sum() <= budget:
                break
        return self.at_most(most, staggered=staggered)

    def at_most(self, most: int, *, staggered: bool = False) -> "Windows":
        kept = self._spaced(most, staggered)
        return Windows(self.tokens.take(np.flatnonzero(kept)), self.owners[kept])

    def _spaced(self, most: int, staggered: bool) -> Array:
        counts = np.bincount(self.owners)
        place = np.arange(len(self.owners)) - bounds_of(counts)[self.owners]
        return np.asarray((place + staggered * self.owners) * most % counts[self.owners] < most)

    def mean(self, values: Array) -> Array:
        """[windows, columns] to [rows, columns]. A window counts by its length."""
        starts = bounds_of(np.bincount(self.owners))[:-1]
        lengths = self.tokens.lengths[:, None]
        return np.asarray(
            np.add.reduceat(values * lengths, starts) / np.add.reduceat(lengths, starts)
        )


def _places(whole: Tokens, row: int, most: int) -> list[Array]:
    """The longer text is cut up. The other stands in every window, in up to half of the room."""
    span = whole.span(row)
    fields = whole.fields[span]
    special = np.flatnonzero(fields == SPECIAL)
    other, text = sorted((np.flatnonzero(fields == side) for side in (0, 1)), key=len)
    fixed = np.concatenate([special, other[: (most - len(special)) // 2]])
    starts_word = whole.starts[span][text] > np.roll(whole.ends[span][text], 1)
    cuts = _cuts(whole.ids[span][text], starts_word, most - len(fixed))
    return [np.sort(np.concatenate([fixed, piece])) for piece in np.split(text, cuts)]


def _cuts(ids: Array, starts_word: Array, room: int) -> list[int]:
    """The words themselves decide where, so an edit leaves most windows as they were."""
    pair = ids.astype(np.int64) * _MULTIPLIER + np.roll(ids, 1)
    merit, cuts = pair * pair % _PRIME + _PRIME * starts_word, [0]
    while len(ids) - cuts[-1] > room:
        low = cuts[-1] + max(room // 2, 1)
        cuts.append(low + int(merit[low : cuts[-1] + room + 1].argmax()))
    return cuts[1:]
