"""`huaslim inspect`: what was read from a file."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from huaslim.api.options import Keywords
from huaslim.data.checks import data_warnings
from huaslim.data.examples import FIELDS
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.label_sets import NONE
from huaslim.data.readers.reading import describe_columns, open_table, read_label_sets
from huaslim.data.readers.sources import Source
from huaslim.report.result import Block, Result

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
    _counts: Counter[str]  # the rows of each label

    def json_lines(self) -> Iterator[str]:
        return map(json.dumps, self.examples)

    def _blocks(self) -> list[Block]:
        labels = [
            [label, f"{count:,}", f"{count / len(self.examples):.1%}"]
            for label, count in self._counts.most_common(_MOST_LABELS)
        ]
        return [
            f"{self.name}: {len(self.examples):,} rows, {len(self._counts):,} labels",
            self._columns,
            [["label", "rows", "share"], *labels],
            *self.notes,
            *(f"warning: {warning}" for warning in self.warnings),
        ]


def inspect(data: Source, **options: Any) -> Inspection:
    """Read any source as every other command would, and say what was read."""
    given = Keywords(options, Layout, Sampling)
    table = open_table(data, layout := given[Layout], labelled=True)
    reading, sets = read_label_sets(table, layout)
    examples = given[Sampling].sample(reading.examples)
    labels = [[label] for label in examples.labels]
    labels = labels if sets is None else [sorted(sets[int(row)]) for row in examples.ids]
    keys = (*FIELDS[: len(examples.texts)], "label")
    rows = [
        dict(zip(keys, row, strict=True))
        for row in zip(*examples.texts, (";".join(each) or NONE for each in labels), strict=True)
    ]
    return Inspection(
        reading.table.name,
        reading.layout.text,
        reading.layout.label or "",
        rows,
        reading.notes(),
        data_warnings(examples) if sets is None else [],
        describe_columns(reading.layout),
        Counter(label for each in labels for label in each),
    )
