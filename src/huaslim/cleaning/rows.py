"""The user's rows with the shortcuts made useless, for any training code."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex

from huaslim.audits.evidence import findings_of
from huaslim.audits.saved import Audit, marked_findings
from huaslim.cleaning.review import look_again, on_marks
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, listed, say, warn
from huaslim.core.settings import ComputeSettings
from huaslim.data.examples import Examples
from huaslim.data.frames import frame_of, with_added
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.reading import Reading, has_labels, read
from huaslim.data.readers.sources import Source, read_table
from huaslim.data.readers.table import Table
from huaslim.data.task import read_tasks, with_columns
from huaslim.findings.groups import UNEDITED, Group, features_of, names_of, ranked, shortcuts_in
from huaslim.findings.marks import Marks
from huaslim.findings.privacy import Privacy
from huaslim.findings.removing import Cleaned, shortcut_editors, spread, without_shortcuts
from huaslim.findings.weights import expert_offsets, is_edited, neutral_weights
from huaslim.output.sheets import unprotected
from huaslim.report.wording import contrasted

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


def clean_rows(
    data: Source, audits: Sequence[Audit], marks: Marks, layout: Layout, how: str, seed: int
) -> Cleaning:
    """`how` is remove or spread."""
    carried = audits[0].options
    earlier, privacy = Layout.among(carried), Privacy.among(carried)
    if all(audit.found is not None for audit in audits):
        findings = _of_all_labels(marked_findings(audits, marks))
    else:
        findings = _of_all_labels(_found_again(data, audits, marks, earlier, privacy))
    table = read_table(data, layout, plain_text=True, verbatim=True)
    layout = with_columns(layout, table, earlier)
    reading = read(table, layout, labelled=False).aloud()
    if reading.examples.paired != (len(earlier.text) > 1 and not earlier.join):
        raise HuaslimError(
            f"the audit read {listed(earlier.text)}, and {table.name} is read as "
            f"{listed(reading.layout.text)}. Choose as many text columns with --text."
        )
    columns = () if reading.examples.paired else reading.layout.text
    editors = shortcut_editors(findings)
    edit_texts = (
        partial(spread, groups=editors, seed=seed)
        if how == "spread"
        else partial(without_shortcuts, groups=editors)
    )
    edits = [edit for column in columns for edit in _edits(table, column, edit_texts)]
    cells, groups = _with_edits(table, columns, edits)
    known = [
        *layout.keep_labels,
        *earlier.keep_labels,
        *{each.label for each in features_of(findings)},
    ]
    labels = {"keep_labels": known, "drop_labels": [*layout.drop_labels, *earlier.drop_labels]}
    layout = layout.changed(labels | {"text": reading.layout.text})
    edited = replace(table, columns=table.columns | cells, notes=[])
    after = read(edited, layout, labelled=False).examples
    is_blank = _is_blank(after, groups)
    layouts = (
        [layout.changed({"one_label": each.label}) for each in audits] if audits[1:] else [layout]
    )
    # Highlights no longer fit an edited text.
    labelled = [
        read(edited, each, annotated=False)
        for each in layouts
        if not is_blank.all() and has_labels(edited, each)
    ]
    weights = np.where(is_blank, 0, _weights(findings, len(table), labelled))
    _tell(findings, table, columns, edits, is_blank, examples=privacy.examples)
    for line in on_marks(findings, reading.examples, after, groups, is_spread=how == "spread"):
        say(line)
    look_again(findings, [each.examples for each in labelled], audits[0].finder, privacy)
    frame = _frame(frame_of(data, table), cells, weights, groups, {*names_of(findings)})
    if (weight := frame.columns[-2]) != _ADDED[0]:
        warn(
            f"the rows have a `weight` or `changed` of their own, so the weights are in {weight!r}"
        )
    return Cleaning(frame, table, edits)


def _found_again(
    data: Source, audits: Sequence[Audit], marks: Marks, layout: Layout, privacy: Privacy
) -> list[list[Group]]:
    """An audit that was made with --no-examples keeps no findings."""
    from huaslim.models.compute import choose_compute
    from huaslim.models.vectors import Embedder

    first = audits[0]
    sampling = Sampling.among(first.options)
    layout = layout.changed({"one_label": None}) if audits[1:] else layout
    tasks = read_tasks(data, data if first.has_dev else None, layout, sampling)
    if [task.train.checksum for task in tasks] != [audit.rows for audit in audits]:
        raise HuaslimError(
            f"the audit in {first.folder} was made with --no-examples, so it can clean only the "
            "file that it read. Audit this file, or audit again without that flag."
        )
    embed = Embedder(first.finder.encoder, choose_compute(ComputeSettings()))
    found, marks = findings_of(tasks, audits, marks, first.finder, embed, privacy)
    return list(map(marks.applied, found))


def _of_all_labels(each_task: list[list[Group]]) -> list[Group]:
    """A text is cleaned of what any label's audit calls a shortcut."""
    joined: dict[str, Group] = {}
    for group in ranked(group for groups in each_task for group in groups):
        first = joined.setdefault(group.name, group)
        if first is not group and first.verdict.value == group.verdict.value:
            joined[group.name] = replace(first, features=first.features + group.features)
    return list(joined.values())


def _edits(
    table: Table, column: str, edit_texts: Callable[[list[str]], list[Cleaned]]
) -> list[Edit]:
    """Joined columns are edited one by one."""
    if column not in table.columns:
        raise HuaslimError(
            f"{column!r} lies inside a nested cell, which `clean` cannot rewrite. "
            "`huaslim inspect FILE --jsonl` prints the rows flat; clean those."
        )
    cells = [
        cell.decode(errors="replace") if isinstance(cell, bytes) else cell
        for cell in table.columns[column]
    ]
    rows = [row for row, cell in enumerate(cells) if isinstance(cell, str) and cell.strip()]
    found = edit_texts([cells[row] for row in rows])
    return [
        Edit(column, row, cells[row], *cleaned)
        for row, cleaned in zip(rows, found, strict=True)
        if cleaned.text != cells[row]
    ]


def _with_edits(
    table: Table, columns: Sequence[str], edits: list[Edit]
) -> tuple[dict[str, list[Any]], list[list[str]]]:
    """These columns' cells, and the groups that changed each row."""
    cells = {name: list(table.columns[name]) for name in columns}
    groups: list[list[str]] = [[] for _ in table.lines]
    for edit in edits:
        is_binary = isinstance(cells[edit.column][edit.row], bytes)
        cells[edit.column][edit.row] = edit.after.encode() if is_binary else edit.after
        groups[edit.row] += edit.groups
    return cells, groups


def _is_blank(edited: Examples, groups: list[list[str]]) -> Array:
    """What an edit leaves of a text may be a stray mark."""
    each = zip(map("".join, zip(*edited.texts, strict=True)), groups, strict=True)
    return np.array([not text or (bool(names) and not _SAYS.search(text)) for text, names in each])


def _weights(findings: list[Group], rows: int, labelled: list[Reading]) -> Array:
    """p(label) / p(label | the suspects that are left), with a mean of 1."""
    weights = np.ones(rows)
    if len(labelled) != 1:
        why = "several labels" if labelled else "no labels. --label names their column"
        say(f"The weights correct for nothing, since the rows have {why}.")
        return weights
    examples = labelled[0].examples
    left = [
        g for g in shortcuts_in(findings) if not is_edited(g, examples) and g.kind not in UNEDITED
    ]
    if left:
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
    for column, edited in cells.items():
        place = list(map(str, rows.columns)).index(column)
        given = rows.iloc[:, place]
        # The table has None for every kind of missing value, and a category cannot take new texts.
        kept = [
            new if isinstance(new, str | bytes) else old
            for old, new in zip(given, edited, strict=True)
        ]
        kind = object if isinstance(given.dtype, pd.CategoricalDtype) else given.dtype
        rows.isetitem(place, pd.Series(kept, rows.index, dtype=kind))
    if earlier := _cleaned_before(rows, known):
        groups = [[*old, *new] for old, new in zip(earlier, groups, strict=True)]
        rows = rows.iloc[:, :-2]
    changed = ["; ".join(dict.fromkeys(names)) for names in groups]
    return with_added(rows, dict(zip(_ADDED, (weights.round(4), changed), strict=True)))


def _tell(
    findings: list[Group],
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
    if telling := [group.name for group in shortcuts_in(findings) if group.kind == "column"]:
        warn(f"these give the label away and are kept, so do not train on them: {listed(telling)}")
