"""`huaslim clean`: the user's rows with the shortcuts made useless, for any training code."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from huaslim.api.audit_folder import FINDINGS_FILE, audit_manifest, marks_for
from huaslim.api.frames import frame_of, with_added
from huaslim.api.inputs import read_inputs, with_columns
from huaslim.api.options import Options, SeededLayout
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, listed, progress, say, warn
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import has_labels, read
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.output.sheets import unprotected
from huaslim.shortcuts.finder.excision import Cleaner
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.neutralising import expert_offsets, is_edited, neutral_weights
from huaslim.shortcuts.finder.table import UNEDITED, load_findings
from huaslim.shortcuts.report.wording import contrasted

_ADDED = ["weight", "changed"]
_SHOWN = 3


class Edit(NamedTuple):
    column: str
    row: int
    before: str
    after: str
    groups: list[str]


@dataclass(frozen=True)
class Cleaning:
    frame: pd.DataFrame
    table: Table  # as it was read
    edits: list[Edit]


def clean(
    data: Source,
    audit: str | Path,
    *,
    how: str = "remove",
    marks: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `weight` and `changed`.

    The shortcuts of the audit in the folder `audit` are taken out of the texts or, with
    `how="spread"`, dealt out anew to rows of every label. `weight` undoes what no edit can.
    """
    return cleaning(data, audit, how=how, marks=marks, **options).frame


def cleaning(
    data: Source,
    audit: str | Path,
    *,
    how: str = "remove",
    marks: str | Path | None = None,
    **options: Any,
) -> Cleaning:
    if how not in ("remove", "spread"):
        raise HuaslimError(f"how is {how!r}. Choose remove or spread.")
    chosen, manifest = SeededLayout.parse(options), audit_manifest(Path(audit))
    findings = marks_for(manifest, marks).applied(_findings(data, Path(audit), manifest))
    carried = manifest["options"]
    earlier = Layout.parse({key: carried[key] for key in carried.keys() & Layout.model_fields})
    table = read_table(data, chosen.layout, plain_text=True, verbatim=True)
    layout = with_columns(chosen.layout, table, earlier)
    reading = read(table, layout, labelled=False).aloud()
    if reading.examples.paired != (len(earlier.text) > 1 and not earlier.join):
        raise HuaslimError(
            f"the audit read {listed(earlier.text)}, and {table.name} is read as "
            f"{listed(reading.layout.text)}. Choose as many text columns with --text."
        )
    columns = () if reading.examples.paired else reading.layout.text
    cleaner, seed = Cleaner(findings), chosen.seed if how == "spread" else None
    edits = [edit for column in columns for edit in _edits(table, column, cleaner, seed)]
    cells = {name: list(table.columns[name]) for name in columns}
    groups: list[list[str]] = [[] for _ in table.lines]
    for edit in edits:
        is_binary = isinstance(cells[edit.column][edit.row], bytes)
        cells[edit.column][edit.row] = edit.after.encode() if is_binary else edit.after
        groups[edit.row] += edit.groups
    known = {
        "keep_labels": [*layout.keep_labels, *earlier.keep_labels, *findings["label"].unique()]
    }
    known["drop_labels"] = [*layout.drop_labels, *earlier.drop_labels]
    edited = replace(table, columns=table.columns | cells, notes=[])
    weights = _weights(findings, edited, layout.changed(known | {"text": reading.layout.text}))
    _tell(findings, table, columns, edits, examples=carried.get("examples", True))
    frame = _frame(frame_of(data, table), cells, weights, groups, set(findings["group"]))
    if (weight := frame.columns[-2]) != _ADDED[0]:
        warn(
            f"the rows have a `weight` or `changed` of their own, so the weights are in {weight!r}"
        )
    return Cleaning(frame, table, edits)


def _findings(data: Source, folder: Path, manifest: dict[str, Any]) -> pd.DataFrame:
    """An audit with --no-examples keeps no findings, so they are found again in its own rows."""
    if FINDINGS_FILE in manifest["files"]:
        return load_findings(folder / FINDINGS_FILE)
    from huaslim.api.run import Run

    options = Options.parse(manifest["options"])
    rows = read_inputs(data, data if manifest["has_dev"] else None, options)
    if rows.train.checksum != manifest["rows"]:
        raise HuaslimError(
            f"the audit in {folder} was made with --no-examples, so it can clean only the file "
            "that it read. Audit this file, or audit again without that flag."
        )
    return Run(rows, options).find(rows.train)


def _edits(table: Table, column: str, cleaner: Cleaner, seed: int | None) -> list[Edit]:
    """Joined columns are edited one by one."""
    if column not in table.columns:
        raise HuaslimError(
            f"{column!r} lies inside a nested cell, which `clean` cannot rewrite. "
            "`huaslim inspect FILE --jsonl` prints the rows flat; clean those."
        )
    cells = [
        own.decode(errors="replace") if isinstance(own, bytes) else own
        for own in table.columns[column]
    ]
    random, edits = np.random.default_rng(seed), []
    rows = [row for row, cell in enumerate(cells) if isinstance(cell, str) and cell.strip()]
    with progress("editing", len(rows)) as bar:
        for row, donor in zip(rows, random.permutation(rows), strict=True):
            cell = cells[row]
            text, groups = (
                cleaner.clean(cell) if seed is None else cleaner.spread(cell, cells[donor], random)
            )
            if text != cell:
                edits.append(Edit(column, row, cell, text, groups))
            bar.update()
    return edits


def _weights(findings: pd.DataFrame, table: Table, layout: Layout) -> Array:
    """p(label) / p(label | the suspects that are left), with a mean of 1."""
    weights = np.ones(len(table))
    if not has_labels(table, layout):
        say("Every weight is 1, since the rows have no labels. --label names their column.")
        return weights
    reading = read(table, layout, annotated=False)  # highlights no longer fit an edited text
    suspects = findings[findings["verdict"] == SPURIOUS]
    examples = reading.examples
    left = suspects[~is_edited(suspects, examples) & ~suspects["kind"].isin(UNEDITED)]
    if len(left):
        offsets, labels = expert_offsets(left, examples), examples.label_ids()
        weights[reading.rows] = len(examples) * neutral_weights(offsets, labels)
    return weights


def _cleaned_before(rows: pd.DataFrame, known: set[str]) -> list[list[str]]:
    """Each row's groups, if the last two columns hold just what an earlier `clean` would write."""
    if list(rows.columns[-2:]) != _ADDED:
        return []
    cells = rows["changed"].fillna("").astype(str).map(unprotected)
    earlier = [[*filter(None, cell.split("; "))] for cell in cells]
    is_ours = np.isclose(pd.to_numeric(rows["weight"], errors="coerce").mean(), 1, atol=1e-3)
    return earlier if is_ours and any(earlier) and known.issuperset(chain(*earlier)) else []


def _frame(
    rows: pd.DataFrame,
    cells: dict[str, list[Any]],
    weights: Array,
    groups: list[list[str]],
    known: set[str],
) -> pd.DataFrame:
    rows = rows.copy()
    for column, own in cells.items():
        place = list(map(str, rows.columns)).index(column)
        given = rows.iloc[:, place]
        # The table has None for every kind of missing value, and a category cannot take new texts.
        kept = [
            new if isinstance(new, str | bytes) else old
            for old, new in zip(given, own, strict=True)
        ]
        kind = object if isinstance(given.dtype, pd.CategoricalDtype) else given.dtype
        rows.isetitem(place, pd.Series(kept, rows.index, dtype=kind))
    if earlier := _cleaned_before(rows, known):
        groups = [[*old, *new] for old, new in zip(earlier, groups, strict=True)]
        rows = rows.iloc[:, :-2]
    changed = ["; ".join(dict.fromkeys(own)) for own in groups]
    return with_added(rows, dict(zip(_ADDED, (weights.round(4), changed), strict=True)))


def _tell(
    findings: pd.DataFrame,
    table: Table,
    columns: tuple[str, ...],
    edits: list[Edit],
    *,
    examples: bool,
) -> None:
    def removed(edit: Edit) -> int:
        return max(len(edit.before) - len(edit.after), 0)

    counts = Counter(name for edit in edits for name in edit.groups)
    leaders = f", most often for {listed(dict(counts.most_common(_SHOWN)))}" if counts else ""
    say(f"Edited {len({edit.row for edit in edits}):,} of {len(table):,} rows{leaders}.")
    if lost := sum(map(removed, edits)):
        whole = sum(len(text) for column in columns for text in table.text(column))
        say(f"Removed {lost:,} of {whole:,} characters ({lost / whole:.1%}).")
        for edit in sorted(edits, key=removed, reverse=True)[: _SHOWN if examples else 0]:
            before, after = contrasted((edit.before,), (edit.after,))
            say(
                f"  {table.unit} {table.lines[edit.row]} ({removed(edit):,} characters): "
                f"{before} is now {after}"
            )
    if emptied := [table.lines[edit.row] for edit in edits if not edit.after.strip()]:
        warn(
            f"{len(emptied):,} texts held only shortcuts, and are now empty. The first is on "
            f"{table.unit} {emptied[0]}"
        )
    by_word = [name for name in table.columns if re.search("(?i)highlights|attention|marked", name)]
    if edits and by_word:
        warn(f"these columns no longer fit the words of an edited text: {listed(by_word)}")
    telling = findings[(findings["verdict"] == SPURIOUS) & (findings["kind"] == "column")]
    if len(telling):
        names = listed(telling["group"].unique())
        warn(f"these give the label away and are kept, so do not train on them: {names}")
