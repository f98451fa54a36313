"""`huaslim inspect`: what was read from a file."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from huaslim.api.display import Block, Result
from huaslim.api.options import SampleOptions
from huaslim.data.checks import data_warnings
from huaslim.data.examples import FIELDS
from huaslim.data.readers.reading import describe_columns, read
from huaslim.data.readers.sources import Source

_MOST_LABELS = 30


@dataclass(frozen=True, repr=False)
class Inspection(Result):
    name: str
    text_columns: tuple[str, ...]
    label_column: str
    examples: list[dict[str, str]]
    notes: list[str]  # rows left out and why, and anything that was inferred
    warnings: list[str]
    _columns: str

    def json_lines(self) -> Iterator[str]:
        return map(json.dumps, self.examples)

    def _blocks(self) -> list[Block]:
        counts = Counter(row["label"] for row in self.examples)
        labels = [
            [label, f"{count:,}", f"{count / len(self.examples):.1%}"]
            for label, count in counts.most_common(_MOST_LABELS)
        ]
        return [
            f"{self.name}: {len(self.examples):,} rows, {len(counts):,} labels",
            self._columns,
            [["label", "rows", "share"], *labels],
            *self.notes,
            *(f"warning: {warning}" for warning in self.warnings),
        ]


def inspect(data: Source, **options: Any) -> Inspection:
    """Read any source as every other command would, and say what was read."""
    chosen = SampleOptions.parse(options)
    reading = read(data, chosen.layout)
    examples = reading.examples.sample(chosen.max_rows, chosen.seed)
    keys = (*FIELDS[: len(examples.texts)], "label")
    rows = [
        dict(zip(keys, row, strict=True))
        for row in zip(*examples.texts, examples.labels, strict=True)
    ]
    return Inspection(
        reading.table.name,
        reading.layout.text,
        reading.layout.label or "",
        rows,
        reading.notes(),
        data_warnings(examples),
        describe_columns(reading.layout),
    )
