"""The audited model's accuracy on new texts, from a sheet that was filled in."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.intervals import Interval
from huaslim.data.layout import Layout
from huaslim.data.readers.columns import named_column
from huaslim.data.readers.label_sets import NONE, label_sets
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.data.scores import Predictions, f1_scores
from huaslim.labelling.sampling import (
    estimated_accuracy,
)
from huaslim.labelling.sheet import ANSWERS_FILE, TO_LABEL_FILE, agreed, places_in, sent_rows

_BETWEEN = "\t"  # no label's key has one


def _labels(table: Table, layout: Layout, classes: list[str], several: bool) -> list[str | None]:
    """Each row's labels as one cell, in one spelling and order. None where it was passed over."""
    cells = table.text(str(layout.label))
    sets = label_sets(table, layout) if several else [{cell} - {""} for cell in cells]
    known = {*map(label_key, [*classes, *layout.keep_labels])}
    nothing = {NONE} - known if several else set()
    for row, label in ((row, label) for row, labels in enumerate(sets) for label in labels):
        if label_key(label) not in known | nothing:
            raise HuaslimError(
                f"{table.where(row)}: {label!r} is no label. Use {listed(classes)}. If it is a new "
                "class, on which the model is always wrong, pass it to --keep-label."
            )
    return [
        _BETWEEN.join(sorted({*map(label_key, labels)} - nothing)) if cell else None
        for labels, cell in zip(sets, cells, strict=True)
    ]


def _returned(
    sources: Sequence[Source], sent: pd.DataFrame, classes: list[str], layout: Layout, several: bool
) -> dict[int, set[str]]:
    """The labels that the copies agree on, by the place of the row that was sent."""
    places, cells = list[int](), list[str | None]()
    for source in sources:
        table = read_table(source, layout)
        column = named_column(table, layout.label or "label", "--label")
        labels = _labels(table, layout.changed({"label": column}), classes, several)
        for place, label in zip(places_in(sent, table, column), labels, strict=True):
            if place is not None:
                places.append(place)
                cells.append(label)
            elif label is not None:
                raise HuaslimError(
                    f"the rows of {table.name} are not those of the audit's {TO_LABEL_FILE}. Check "
                    "--audit, and leave the sheet's columns `row` and `key` as they are."
                )
    cells, warnings = agreed(places, cells, [f"row {number}" for number in sent["row"][places]])
    for warning in warnings:
        warn(warning)
    labelled = {place: cell for place, cell in zip(places, cells, strict=True) if cell is not None}
    return {place: {*labelled[place].split(_BETWEEN)} - {""} for place in sorted(labelled)}


def estimated(
    sheets: Sequence[Source], folder: Path, layout: Layout, *, several: bool
) -> tuple[Interval, int, int, dict[str, Any]]:
    """The accuracy, the rows with a label and those without, and F1 if rows have several."""
    if not (folder / ANSWERS_FILE).exists():
        raise HuaslimError(
            f"the audit in {folder} chose no rows to label. Audit a model with --new."
        )
    sent, classes = sent_rows(folder)
    gold = _returned(sheets, sent, classes, layout, several)
    if len(gold) < SMALLEST_GROUP:
        raise HuaslimError(
            f"the sheet has {len(gold)} labels, and an estimate takes at least {SMALLEST_GROUP}. "
            "Fill in its column `label`."
        )
    done = sent.loc[list(gold)]
    said = [{*map(label_key, each if several else [each])} for each in done["answer"]]
    predictions = Predictions.of_sets(list(gold.values()), said)
    found = estimated_accuracy(
        predictions.right, done["stratum"].to_numpy(), done["size"].to_numpy()
    )
    scores = f1_scores(predictions.counts) if several else {}
    return found, len(done), len(sent) - len(done), scores
