"""`huaslim clean`: the user's rows with the suspects made useless, for any training code."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from huaslim.commands.audit_folder import FINDINGS_FILE, audit_manifest
from huaslim.commands.frames import frame_of, with_added
from huaslim.commands.inputs import with_columns
from huaslim.commands.options import SeededLayout
from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed, say, warn
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.evidence.neutral import neutral_weights
from huaslim.finder.marks import Marks
from huaslim.finder.neutralising import Editing, expert_offsets, is_edited
from huaslim.finder.table import SPURIOUS, load_findings
from huaslim.readers.layout import Layout
from huaslim.readers.reading import Reading, open_table, read
from huaslim.readers.sources import Source


def clean(
    data: Source,
    audit: str | Path,
    *,
    how: str = "remove",
    marks: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `weight` and `changed`.

    The suspects of the audit in the folder `audit` are taken out of the texts or, with
    `how="spread"`, dealt out anew to rows of every label. `weight` undoes what no edit can.
    """
    if how not in ("remove", "spread"):
        raise HuaslimError(f"how is {how!r}. Choose remove or spread.")
    chosen, carried = SeededLayout.parse(options), audit_manifest(Path(audit))["options"]
    findings = Marks.load(marks).applied(load_findings(Path(audit, FINDINGS_FILE)))
    suspects = findings[findings["verdict"] == SPURIOUS]
    earlier = Layout.parse({key: carried[key] for key in carried.keys() & Layout.model_fields})
    table = open_table(data, chosen.layout, labelled=False)
    layout = with_columns(chosen.layout, table, earlier)
    reading = read(table, layout, labelled=False).aloud()
    if reading.examples.paired != (len(earlier.text) > 1 and not earlier.join):
        raise HuaslimError(
            f"the audit read {listed(earlier.text)}, and {table.name} is read as "
            f"{listed(reading.layout.text)}. Choose as many text columns with --text."
        )
    rows, groups = frame_of(data, table).copy(), [list[str]() for _ in range(len(table))]
    if not reading.examples.paired:
        _edit(rows, groups, reading, suspects, findings, chosen.seed if how == "spread" else None)
    weights = np.ones(len(table))
    if layout.label:
        labelled = read(
            table, layout.changed({"keep_labels": [*layout.keep_labels, *earlier.keep_labels]})
        )
        weights[labelled.rows] = _weights(suspects, labelled.examples)
    else:
        say("Every weight is 1, since no label column is known. --label names one.")
    _tell(suspects, groups)
    return with_added(rows, {"weight": weights.round(4), "changed": ["; ".join(g) for g in groups]})


def _edit(
    rows: pd.DataFrame,
    groups: list[list[str]],
    reading: Reading,
    suspects: pd.DataFrame,
    findings: pd.DataFrame,
    seed: int | None,
) -> None:
    """Joined columns are edited one by one. A cell that no edit touches stays as it was."""
    for column in reading.layout.text:
        if column not in reading.table.columns:
            raise HuaslimError(
                f"{column!r} lies inside a nested cell, which `clean` cannot rewrite. "
                "`huaslim inspect FILE --jsonl` prints the rows flat; clean those."
            )
        alone = read(reading.table, Layout(text=(column,)), labelled=False).examples
        filled = np.flatnonzero(list(map(bool, alone.texts[0])))
        editing = Editing(suspects, findings, alone.take(filled))
        edited = editing.removed() if seed is None else editing.spread(seed)
        place = list(reading.table.columns).index(column)
        cells = rows.iloc[:, place].tolist()
        for row, text, names in zip(filled, edited.examples.texts[0], edited.groups, strict=True):
            cells[row] = text if names else cells[row]
            groups[row] += [name for name in names if name not in groups[row]]
        rows.isetitem(place, pd.Series(cells, rows.index, dtype=object))


def _weights(suspects: pd.DataFrame, examples: Examples) -> Array:
    """p(label) / p(label | the suspects that are left), with a mean of 1."""
    left = suspects[~is_edited(suspects, examples) & ~suspects["kind"].isin(("alone", "column"))]
    if left.empty:
        return np.ones(len(examples))
    offsets = expert_offsets(left, examples)
    return len(examples) * neutral_weights(offsets, examples.label_ids(), balance=False)


def _tell(suspects: pd.DataFrame, groups: list[list[str]]) -> None:
    counts = Counter(name for row in groups for name in row)
    leaders = f", most often for {listed(dict(counts.most_common(3)))}" * bool(counts)
    say(f"Edited {sum(map(bool, groups)):,} of {len(groups):,} rows{leaders}.")
    if columns := list(suspects["group"][suspects["kind"] == "column"].unique()):
        warn(f"these give the label away and are kept, so do not train on them: {listed(columns)}")
