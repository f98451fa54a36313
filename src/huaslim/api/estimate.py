"""`huaslim estimate`: the audited model's accuracy on new texts, from a few labels."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from huaslim.api.audit_folder import ANSWERS_FILE, TO_LABEL_FILE, audit_manifest
from huaslim.api.display import Block, Result
from huaslim.api.options import Options
from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, listed
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.layout import Layout
from huaslim.data.readers.columns import named_column
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.output.sheets import rows_of, write_csv
from huaslim.shortcuts.stress.estimate import (
    MOST_ASKED,
    TO_LABEL,
    estimated_accuracy,
    rows_to_label,
)
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in

_MOST_CHARACTERS = 400_000  # of the new texts that the model is asked about
_OF_BUDGET = 0.2


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    accuracy: float
    interval: tuple[float, float]
    rows: int
    unlabelled: int

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def _blocks(self) -> list[Block]:
        low, high = self.interval
        left = (
            f"{self.unlabelled} rows have no label. If those were the hard ones, this is too high."
        )
        return [
            f"Accuracy on the new texts is about {self.accuracy:.0%} (95% CI {low:.0%} to "
            f"{high:.0%}), from {self.rows} labels.",
            *([left] if self.unlabelled else []),
        ]


def _key(text: str) -> str:
    """Of its letters, which a spreadsheet leaves alone. It must not look like a number."""
    return f"k{digest(''.join(filter(str.isalpha, text)))[:8]}"


def _check_sheet(table: Table, chosen: pd.DataFrame, numbers: list[str], cells: list[str]) -> None:
    """Refuses a sheet of another audit, or one that was sorted by one column alone."""
    keys = table.text("key") if "key" in table.columns else None
    keys = list(map(_key, table.text(FIELDS[0]))) if FIELDS[0] in table.columns else keys
    if keys and "key" in chosen:
        own = dict(zip(map(str, chosen.index), chosen["key"], strict=True))
        others = [
            key for number, key in zip(numbers, keys, strict=True) if own.get(number, key) != key
        ]
        if {*others} & {*own.values()} or 2 * len(others) > len(keys):
            raise HuaslimError(
                f"the texts in {table.name} are not those of its rows in this audit. Check "
                "--audit, and sort a sheet only with all its columns selected."
            )
    labels = [label_key(cell) for cell in cells if cell]
    is_sorted = 1 < len(list(groupby(labels))) == len(set(labels))
    if (
        is_sorted
        and numbers == list(map(str, chosen.index))
        and max(Counter(labels).values()) < len(labels) - 1
    ):
        raise HuaslimError(
            f"the labels in {table.name} are sorted, and its rows are not. Undo that sort, and "
            "sort a sheet only with all its columns selected."
        )


def write_rows_to_label(
    folder: Path, new: Examples, model: ModelUnderTest, options: Options
) -> None:
    """The sheet does not show the model's answers, which would sway the labeller."""
    length = np.mean([sum(map(len, row)) for row in rows_in(new)])
    most = int(np.clip(_MOST_CHARACTERS / length, 2 * TO_LABEL, MOST_ASKED))
    most = min(most, max(int(_OF_BUDGET * model.budget), 1)) if model.budget else most
    new = new.sample(most, options.seed)
    chosen = rows_to_label(model(rows_in(new)), options.seed)
    rows = new.take(chosen.pop("place"))
    numbers, keys = [int(name) + 1 for name in rows.ids], list(map(_key, rows.texts[0]))
    shown = dict(zip(FIELDS, rows.texts, strict=False)) if options.examples else {"key": keys}
    sheet = pd.DataFrame({"row": numbers, **shown, "label": ""})
    write_csv(folder / TO_LABEL_FILE, rows_of(sheet))
    columns = {
        "row": numbers,
        "key": keys,
        "answer": model.labels(rows_in(rows)),
        **dict(chosen.items()),
    }
    write_artifact(folder / ANSWERS_FILE, "rows to label", columns, classes=model.classes)


def estimate(labelled: Source, audit: str | Path, **options: Any) -> Estimate:
    """`labelled` is the to_label.csv of the audit in the folder `audit`, filled in."""
    if ANSWERS_FILE not in audit_manifest(Path(audit))["files"]:
        raise HuaslimError(
            f"the audit in {audit} chose no rows to label. Audit a model with --new."
        )
    stored = read_artifact(Path(audit, ANSWERS_FILE), "rows to label")
    chosen, classes = stored.table.to_pandas().set_index("row"), stored.about["classes"]
    layout = Layout.parse(options)
    table = read_table(labelled, layout)
    numbers = [*map(label_key, table.text(named_column(table, "row", "the first column's name")))]
    cells = table.text(named_column(table, layout.label or "label", "--label"))
    given = [(number, cell) for number, cell in zip(numbers, cells, strict=True) if cell]
    labels = {number: label_key(cell) for number, cell in given}
    if len(labels) < len(given) or labels.keys() - set(map(str, chosen.index)):
        raise HuaslimError(
            f"the rows of {table.name} are not those of {Path(audit, TO_LABEL_FILE)}. Fill in that "
            "file, and leave its column `row` as it is."
        )
    for row, cell in enumerate(cells):
        if cell and label_key(cell) not in map(label_key, [*classes, *layout.keep_labels]):
            raise HuaslimError(
                f"{table.where(row)}: {cell!r} is no label. Use {listed(classes)}. If it is a new "
                "class, on which the model is always wrong, pass it to --keep-label."
            )
    if len(labels) < SMALLEST_GROUP:
        raise HuaslimError(
            f"{table.name} has {len(labels)} labels, and an estimate takes at least "
            f"{SMALLEST_GROUP}. Fill in its column `label`."
        )
    _check_sheet(table, chosen, numbers, cells)
    done = chosen.loc[list(map(int, labels))]
    right = done["answer"].map(label_key).to_numpy() == np.array(list(labels.values()))
    found = estimated_accuracy(right, done["stratum"].to_numpy(), done["size"].to_numpy())
    return Estimate(found.value, (found.low, found.high), len(done), len(chosen) - len(done))
