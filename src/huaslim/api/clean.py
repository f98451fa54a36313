"""`huaslim clean`: the user's rows with the shortcuts made useless, for any training code."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex

from huaslim.api.audit_folder import (
    FINDINGS_FILE,
    audit_folders,
    audit_manifest,
    label_folders,
    marks_for,
)
from huaslim.api.clean_review import look_again, on_marks
from huaslim.api.frames import frame_of, with_added
from huaslim.api.inputs import read_inputs, with_columns
from huaslim.api.options import Options, SeededLayout
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, listed, say, warn
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import Reading, has_labels, read
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.output.sheets import unprotected
from huaslim.shortcuts.finder.cleaning import Editors, shortcut_editors, spread, without_shortcuts
from huaslim.shortcuts.finder.families.family import GENUINE, SPURIOUS
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.neutralising import expert_offsets, is_edited, neutral_weights
from huaslim.shortcuts.finder.table import UNEDITED, load_findings
from huaslim.shortcuts.report.wording import contrasted

_ADDED = ["weight", "changed"]
_SAYS = regex.compile(r"[\p{L}\p{N}\p{So}]")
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
    chosen, folders = SeededLayout.parse(options), audit_folders(audit)
    findings, carried = (
        _marked_findings(data, folders, marks),
        audit_manifest(folders[0])["options"],
    )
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
    editors, seed = shortcut_editors(findings), chosen.seed if how == "spread" else None
    edits = [edit for column in columns for edit in _edits(table, column, editors, seed)]
    cells = {name: list(table.columns[name]) for name in columns}
    groups: list[list[str]] = [[] for _ in table.lines]
    for edit in edits:
        is_binary = isinstance(cells[edit.column][edit.row], bytes)
        cells[edit.column][edit.row] = edit.after.encode() if is_binary else edit.after
        groups[edit.row] += edit.groups
    known = [*layout.keep_labels, *earlier.keep_labels, *findings["label"].unique()]
    own = {"keep_labels": known, "drop_labels": [*layout.drop_labels, *earlier.drop_labels]}
    layout = layout.changed(own | {"text": reading.layout.text})
    edited = replace(table, columns=table.columns | cells, notes=[])
    after = read(edited, layout, labelled=False).examples
    texts = list(map("".join, zip(*after.texts, strict=True)))
    # What an edit leaves of a text may be a stray mark.
    is_blank = np.array(
        [
            not text or (bool(own) and not _SAYS.search(text))
            for text, own in zip(texts, groups, strict=True)
        ]
    )
    layouts = [layout.changed({"one_label": each}) for each in label_folders(audit)] or [layout]
    # Highlights no longer fit an edited text.
    labelled = [
        read(edited, each, annotated=False)
        for each in layouts
        if not is_blank.all() and has_labels(edited, each)
    ]
    weights = np.where(is_blank, 0, _weights(findings, len(table), labelled))
    examples, language = carried.get("examples", True), carried.get("language", "en")
    _tell(findings, table, columns, edits, is_blank, examples=examples)
    for line in on_marks(findings, reading.examples, after, groups, is_spread=seed is not None):
        say(line)
    look_again(findings, [each.examples for each in labelled], language, examples=examples)
    frame = _frame(frame_of(data, table), cells, weights, groups, set(findings["group"]))
    if (weight := frame.columns[-2]) != _ADDED[0]:
        warn(
            f"the rows have a `weight` or `changed` of their own, so the weights are in {weight!r}"
        )
    return Cleaning(frame, table, edits)


def _marked_findings(data: Source, folders: list[Path], path: str | Path | None) -> pd.DataFrame:
    """With several labels, a text is cleaned of what any label's audit calls a shortcut."""
    found = [_findings(data, folder, audit_manifest(folder)) for folder in folders]
    marks = [marks_for(folder, path) for folder in folders]
    if path and len(folders) > 1:
        Marks.load(path).changed({"of_all_labels": False}).applied(pd.concat(found))
    table = pd.concat(map(Marks.applied, marks, found), ignore_index=True)
    kept = table["group"][table["verdict"] == GENUINE]
    return table[(table["verdict"] == GENUINE) | ~table["group"].isin(kept)].reset_index(drop=True)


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


def _edits(table: Table, column: str, editors: Editors, seed: int | None) -> list[Edit]:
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
    rows = [row for row, cell in enumerate(cells) if isinstance(cell, str) and cell.strip()]
    texts = [cells[row] for row in rows]
    found = without_shortcuts(texts, editors) if seed is None else spread(texts, editors, seed)
    return [
        Edit(column, row, cells[row], *own)
        for row, own in zip(rows, found, strict=True)
        if own.text != cells[row]
    ]


def _weights(findings: pd.DataFrame, rows: int, labelled: list[Reading]) -> Array:
    """p(label) / p(label | the suspects that are left), with a mean of 1."""
    weights = np.ones(rows)
    if len(labelled) != 1:
        why = "several labels" if labelled else "no labels. --label names their column"
        say(f"The weights correct for nothing, since the rows have {why}.")
        return weights
    suspects, examples = findings[findings["verdict"] == SPURIOUS], labelled[0].examples
    left = suspects[~is_edited(suspects, examples) & ~suspects["kind"].isin(UNEDITED)]
    if len(left):
        offsets, labels = expert_offsets(left, examples), examples.label_ids()
        weights[labelled[0].rows] = len(examples) * neutral_weights(offsets, labels)
    return weights


def _cleaned_before(rows: pd.DataFrame, known: set[str]) -> list[list[str]]:
    """Each row's groups, if the last two columns hold just what an earlier `clean` would write."""
    if list(rows.columns[-2:]) != _ADDED:
        return []
    cells = rows["changed"].fillna("").astype(str).map(unprotected)
    earlier = [[*filter(None, cell.split("; "))] for cell in cells]
    weights = pd.to_numeric(rows["weight"], errors="coerce")
    is_ours = np.isclose(weights[weights != 0].mean(), 1, atol=0.01)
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
    is_blank: Array,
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
    if is_blank.any():
        warn(
            f"{is_blank.sum():,} texts are now empty, and have a weight of 0. The first is on "
            f"{table.unit} {table.lines[is_blank.argmax()]}"
        )
    by_word = [name for name in table.columns if re.search("(?i)highlights|attention|marked", name)]
    if edits and by_word:
        warn(f"these columns no longer fit the words of an edited text: {listed(by_word)}")
    telling = findings[(findings["verdict"] == SPURIOUS) & (findings["kind"] == "column")]
    if len(telling):
        names = listed(telling["group"].unique())
        warn(f"these give the label away and are kept, so do not train on them: {names}")
