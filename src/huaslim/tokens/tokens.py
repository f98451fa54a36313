"""Token ids with the place of each token in its text."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.artifacts import list_column, read_artifact, write_artifact
from huaslim.core.files import digest
from huaslim.core.ragged import Array, select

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

    def save(self, path: Path) -> None:
        columns: dict[str, Any] = {
            "id": self.example_ids,
            "label": self.labels,
            "truncated": self.truncated,
        }
        columns |= {name: list_column(getattr(self, name), self.bounds) for name in _PER_TOKEN}
        write_artifact(path, "tokens", columns, classes=self.classes, rows=self.rows)

    @classmethod
    def load(cls, path: Path, **expected: Any) -> "Tokens":
        stored = read_artifact(path, "tokens", **expected)
        return cls(
            example_ids=stored.column("id"),
            labels=stored.column("label"),
            truncated=stored.column("truncated"),
            bounds=stored.bounds("ids"),
            classes=stored.about["classes"],
            rows=stored.about["rows"],
            **{name: stored.flat(name) for name in _PER_TOKEN},
        )


def save_token_values(path: Path, kind: str, tokens: Tokens, values: Array, **about: Any) -> None:
    """One number for each token, such as attention."""
    columns = {"id": tokens.example_ids, "values": list_column(values, tokens.bounds)}
    write_artifact(path, kind, columns, rows=tokens.rows, tokens=len(values), **about)


def load_token_values(path: Path, kind: str, tokens: Tokens, **expected: Any) -> Array:
    stored = read_artifact(path, kind, rows=tokens.rows, tokens=len(tokens.ids), **expected)
    return stored.flat("values")
