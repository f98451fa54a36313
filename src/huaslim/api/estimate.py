"""`huaslim estimate`: the audited model's accuracy on new texts, from a few labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from huaslim.api.audit_folder import ANSWERS_FILE, TO_LABEL_FILE, audit_manifest, label_folders
from huaslim.api.display import Block, Result
from huaslim.api.new_texts import sources_in
from huaslim.api.sheet import agreed, places_in, sent_rows
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.layout import Layout
from huaslim.data.readers.columns import named_column
from huaslim.data.readers.label_sets import NONE, label_sets
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.data.scores import label_set_scores
from huaslim.output.folders import read_manifest
from huaslim.shortcuts.stress.estimate import (
    estimated_accuracy,
)

_BETWEEN = "\t"  # no label's key has one


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    accuracy: float
    interval: tuple[float, float]
    rows: int
    unlabelled: int
    micro_f1: float | None = None  # with several labels a row, where accuracy needs them all right
    macro_f1: float | None = None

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
            *(
                []
                if self.micro_f1 is None
                else [
                    f"That counts a row with all its labels right. Micro-F1 is "
                    f"{self.micro_f1:.0%}, and macro-F1 {self.macro_f1:.0%}."
                ]
            ),
            *([left] if self.unlabelled else []),
        ]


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
                places, cells = [*places, place], [*cells, label]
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


def estimate(labelled: Source | Sequence[Source], audit: str | Path, **options: Any) -> Estimate:
    """`labelled` is the to_label.csv of the audit in the folder `audit`, filled in, or a list of
    several labellers' copies."""
    several = bool(label_folders(audit))
    if ANSWERS_FILE not in (read_manifest if several else audit_manifest)(Path(audit))["files"]:
        raise HuaslimError(
            f"the audit in {audit} chose no rows to label. Audit a model with --new."
        )
    sent, classes = sent_rows(Path(audit))
    gold = _returned(sources_in(labelled), sent, classes, Layout.parse(options), several)
    if len(gold) < SMALLEST_GROUP:
        raise HuaslimError(
            f"the sheet has {len(gold)} labels, and an estimate takes at least {SMALLEST_GROUP}. "
            "Fill in its column `label`."
        )
    done = sent.loc[list(gold)]
    said = [{*map(label_key, each if several else [each])} for each in done["answer"]]
    right = np.array([first == second for first, second in zip(gold.values(), said, strict=True)])
    found = estimated_accuracy(right, done["stratum"].to_numpy(), done["size"].to_numpy())
    scores = label_set_scores(said, list(gold.values())) if several else {}
    more = (len(done), len(sent) - len(done), scores.get("micro_f1"), scores.get("macro_f1"))
    return Estimate(found.value, (found.low, found.high), *more)
