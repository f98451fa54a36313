"""`huaslim estimate`: the audited model's accuracy on new texts, from a few labels."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from huaslim.api.audit_folder import ANSWERS_FILE, TO_LABEL_FILE, audit_manifest, label_folders
from huaslim.api.display import Block, Result
from huaslim.api.options import Options
from huaslim.core.arrays import Array
from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, listed
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.layout import Layout
from huaslim.data.readers.columns import named_column
from huaslim.data.readers.label_sets import NONE, label_sets
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.data.scores import chosen_labels, chosen_sets, label_set_scores
from huaslim.output.folders import read_manifest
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


def to_ask(new: Examples, model: ModelUnderTest, seed: int) -> Examples:
    """The new texts that the rows to label are drawn from."""
    length = np.mean([sum(map(len, row)) for row in rows_in(new)])
    most = int(np.clip(_MOST_CHARACTERS / length, 2 * TO_LABEL, MOST_ASKED))
    most = min(most, max(int(_OF_BUDGET * model.budget), 1)) if model.budget else most
    return new.sample(most, seed)


def write_sheet(folder: Path, asked: Examples, scores: Array, options: Options) -> pd.DataFrame:
    """It does not show the model's answers, which would sway the labeller."""
    chosen = rows_to_label(scores, rows_in(asked), options.seed)
    rows = asked.take(chosen["place"])
    chosen = chosen.assign(
        row=[int(name) + 1 for name in rows.ids], key=[*map(_key, rows.texts[0])]
    )
    shown = (
        dict(zip(FIELDS, rows.texts, strict=False)) if options.examples else {"key": chosen["key"]}
    )
    write_csv(
        folder / TO_LABEL_FILE, rows_of(pd.DataFrame({"row": chosen["row"], **shown, "label": ""}))
    )
    return chosen


def write_rows_to_label(
    folder: Path, asked: Examples, scores: pd.DataFrame, options: Options
) -> None:
    """With the answers that `estimate` needs. `scores` has a column for each label."""
    chosen = write_sheet(folder, asked, scores.to_numpy(), options)
    own, several = scores.iloc[chosen.pop("place")], options.multi_label and not options.one_label
    answers = chosen_sets(own) if several else list(chosen_labels(own))
    columns = {"answer": answers, **dict(chosen.items())}
    write_artifact(folder / ANSWERS_FILE, "rows to label", columns, classes=list(scores))


def estimate(labelled: Source, audit: str | Path, **options: Any) -> Estimate:
    """`labelled` is the to_label.csv of the audit in the folder `audit`, filled in."""
    several = bool(label_folders(audit))
    if ANSWERS_FILE not in (read_manifest if several else audit_manifest)(Path(audit))["files"]:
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
    sets = [{cell} - {""} for cell in cells]
    if several:
        sets = label_sets(table, layout.changed({"label": layout.label or "label"}))
    known = {*map(label_key, [*classes, *layout.keep_labels, *[NONE] * several])}
    for row, cell in ((row, cell) for row, own in enumerate(sets) for cell in own):
        if label_key(cell) not in known:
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
    gold = [{*map(label_key, own)} for own, cell in zip(sets, cells, strict=True) if cell]
    gold = [own - ({NONE} - {*map(label_key, classes)}) if several else own for own in gold]
    said = [{*map(label_key, own if several else [own])} for own in done["answer"]]
    right = np.array([first == second for first, second in zip(gold, said, strict=True)])
    found = estimated_accuracy(right, done["stratum"].to_numpy(), done["size"].to_numpy())
    scores = label_set_scores(said, gold) if several else {}
    own = (len(done), len(chosen) - len(done), scores.get("micro_f1"), scores.get("macro_f1"))
    return Estimate(found.value, (found.low, found.high), *own)
