"""Stress tests: each group of findings removed, transplanted and swapped on held-out rows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Row, changed
from huaslim.data.examples import Examples
from huaslim.shortcuts.finder.families.family import WORDED, Editor
from huaslim.shortcuts.finder.table import (
    SPURIOUS,
    UNCLEAR,
    editors,
    group_order,
    presence,
    trained_against,
)
from huaslim.shortcuts.stress.controls import ControlEdits
from huaslim.shortcuts.stress.decision import FIRST_LOOK
from huaslim.shortcuts.stress.model_under_test import rows_in

TOGETHER = "all the suspects together"
EDITS = ("remove", "transplant", "swap")
MOST_ROWS = 2_000  # enough to pass a model that changes one answer in ten under any edit
_MOST_EDITED = 20_000  # rows times groups, which bounds the time and the size of the suite
_MOST_UNCLEAR = 5
_MOST_DONORS = 2_000
_MOST_CHANGES = 40  # of one transplant, so that a long donor does not bury a short text
Random = np.random.Generator


class Case(NamedTuple):
    row: int  # its place in the sample
    edited: Row
    control: Row


class StressTest(NamedTuple):
    group: str
    edit: str
    is_suspect: bool
    cases: list[Case]
    family: str = ""


def in_turns(labels: Array, seed: int = 0) -> Array:
    """The labels take turns, so that a rare one is tested too, also in any first part."""
    order = np.random.default_rng(seed).permutation(len(labels))
    turns = pd.Series(labels[order]).groupby(labels[order]).cumcount()
    return np.asarray(order[np.argsort(turns, kind="stable")])


def stress_sample(held_out: Examples, most: int = FIRST_LOOK) -> Examples:
    return held_out.take(in_turns(held_out.label_ids())[:most])


def spliced(sample: Examples) -> Examples:
    """New texts: the first half of each row, and the second half of a row of another label.

    What a model has memorised of the two cancels, and no longer hides what else it leans on.
    """
    random, labels = np.random.default_rng(0), sample.label_ids()
    others = [np.flatnonzero(labels != label) for label in range(labels.max() + 1)]
    partners = [random.choice(others[label]) for label in labels]

    def middle(text: str) -> int:
        return max(text.find(" ", len(text) // 2), len(text) // 2)

    texts = tuple(
        [
            a[: middle(a)] + b[middle(b) :]
            for a, b in zip(field, (field[n] for n in partners), strict=True)
        ]
        for field in sample.texts
    )
    return replace(sample, texts=texts)


@dataclass(frozen=True)
class _Group:
    editor: Editor
    train: Examples
    detached: bool  # whether its words may carry the meaning, as in a pair

    @cached_property
    def donors(self) -> dict[str, list[Row]]:
        """For each label, its training rows that have a feature which points to it."""
        findings, labels = self.editor.findings, np.array(self.train.labels)
        present, rows = presence(findings, self.train), rows_in(self.train)
        donors = {}
        for label in findings["label"].unique():
            its = (findings["label"] == label).to_numpy()
            # A header is in every row, and only its words tell whose it is.
            pointing = its & (findings["kind"] != "lines").to_numpy()
            columns = np.flatnonzero(pointing if pointing.any() else its)
            having = np.flatnonzero((present[:, columns].sum(axis=1) > 0) & (labels == label))
            donors[str(label)] = [rows[row] for row in having]
        return {label: own for label, own in donors.items() if own}

    @cached_property
    def giving(self) -> dict[str, set[Row]]:
        return {label: set(rows) for label, rows in self.donors.items()}

    def changes(self, edit: str, row: Row, donor: Row | None, random: Random) -> list[Change]:
        if edit == "swap":
            return [] if self.detached else self.editor.swap(row, random)
        if donor is None:
            return [] if self.detached else self.editor.remove(row)
        changes = self.editor.transplant(row, donor, random)
        if not self.detached:
            return changes
        # Moving "not" inside a claim would change its label. After the claim's end it does not.
        end = len(row[self.editor.side])
        added = [change.new.strip() for change in changes if change.start == change.end]
        return [Change(self.editor.side, end, end, f" {word}") for word in added]


def _capped(changes: list[Change]) -> list[Change]:
    added = [change for change in changes if change.start == change.end]
    return [change for change in changes if change.start < change.end] + added[:_MOST_CHANGES]


def _groups(findings: pd.DataFrame, chosen: pd.DataFrame, train: Examples) -> dict[str, _Group]:
    own, donors = editors(chosen, findings), train.sample(_MOST_DONORS, 0)
    return {
        name: _Group(
            own[name], donors, train.paired and own[name].findings["kind"].isin(WORDED).all()
        )
        for name in group_order(findings)
        if name in own
    }


def suspects_together(findings: pd.DataFrame, train: Examples, sample: Examples) -> list[Case]:
    """Every edit of all that a model is trained against."""
    members = list(_groups(findings, trained_against(findings), train).values())
    controls = ControlEdits.of(train, findings)
    return [case for edit in EDITS for case in _cases(members, edit, sample, controls)]


def planned_groups(findings: pd.DataFrame, most: int | None) -> list[str]:
    """The first `most` suspects, or as many as fit, and some groups that may be evidence."""
    names = _editable(findings, SPURIOUS)[: most or _MOST_EDITED // FIRST_LOOK]
    unclear = _editable(findings, UNCLEAR)
    fixed = _editable(findings[findings["family"] == "boilerplate"], UNCLEAR)
    return list(dict.fromkeys(names + unclear[:_MOST_UNCLEAR] + fixed[:_MOST_UNCLEAR]))


def rows_that_fit(groups: int) -> int:
    return max(min(_MOST_EDITED // max(groups, 1), MOST_ROWS), FIRST_LOOK)


def suspects_left_out(findings: pd.DataFrame, tests: list[StressTest]) -> list[str]:
    tested = {test.group for test in tests}
    return [name for name in _editable(findings, SPURIOUS) if name not in tested]


def _editable(findings: pd.DataFrame, verdict: str) -> list[str]:
    """A model is given neither another column nor one text alone."""
    chosen = (findings["verdict"] == verdict) & ~findings["kind"].isin(("alone", "column"))
    return group_order(findings[chosen])


def stress_tests(
    findings: pd.DataFrame, train: Examples, sample: Examples, names: list[str]
) -> list[StressTest]:
    """All the suspects together, and each of the named groups."""
    controls = ControlEdits.of(train, findings)
    suspects, unclear = (
        _groups(findings, findings[findings["verdict"] == verdict], train)
        for verdict in (SPURIOUS, UNCLEAR)
    )
    planned = [(TOGETHER, True, list(suspects.values()))] if len(suspects) > 1 else []
    planned += [(name, name in suspects, [(suspects | unclear)[name]]) for name in names]
    families = dict(zip(findings["group"], findings["family"], strict=True))
    tests = [
        StressTest(
            name,
            edit,
            is_suspect,
            list(_cases(members, edit, sample, controls)),
            families.get(name, ""),
        )
        for name, is_suspect, members in planned
        for edit in EDITS
    ]
    return [test for test in tests if test.cases]


def _cases(
    members: list[_Group], edit: str, sample: Examples, controls: ControlEdits
) -> Iterator[Case]:
    """In a transplant a row takes whichever of the groups one real row of another label has."""
    random, donors = np.random.default_rng(0), defaultdict[str, list[Row]](list)
    for group in members if edit == "transplant" else ():
        for label, rows in group.donors.items():
            donors[label] += rows
    for place, (row, label) in enumerate(zip(rows_in(sample), sample.labels, strict=True)):
        target, donor = "", None
        if others := [other for other in donors if other != label]:
            target = others[random.integers(len(others))]
            donor = donors[target][random.integers(len(donors[target]))]
        elif edit == "transplant" and len(members) == 1:
            continue
        given = (
            donor if donor and donor in group.giving.get(target, ()) else None for group in members
        )
        each = (g.changes(edit, row, d, random) for g, d in zip(members, given, strict=True))
        changes = _capped([change for own in each for change in own])
        edited = changed(row, (change for change in changes if change.control != "only"))
        if changes and edited != row:
            yield Case(place, edited, controls.control(row, changes, random))
