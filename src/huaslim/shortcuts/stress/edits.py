"""Stress tests: each group of findings removed, transplanted and swapped on held-out rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Row, changed
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.shortcuts.finder.cleaning import without_boilerplate
from huaslim.shortcuts.finder.editor import WORDED, Editor
from huaslim.shortcuts.finder.families.family import GENUINE, SPURIOUS
from huaslim.shortcuts.finder.families.parts import part_lift
from huaslim.shortcuts.finder.families.rest import REST
from huaslim.shortcuts.finder.table import editors, group_order, is_held, names_its_label, presence
from huaslim.shortcuts.stress.controls import ControlEdits
from huaslim.shortcuts.stress.decision import FIRST_LOOK
from huaslim.shortcuts.stress.model_under_test import rows_in

TOGETHER, MISSING = "all the shortcuts together", "all that differs in the new texts"
EDITS = ("remove", "transplant", "swap")
MOST_ROWS = 2_000  # enough to pass a model that changes one answer in ten under any edit
_MOST_EDITED = 20_000  # rows times shortcuts, which bounds the time and the size of the suite
ROWS_FOR_A_WORD = 100  # enough to see a drop of ten points
_MOST_CHANGES = 40  # of one transplant, so that a long donor does not bury a short text
Random = np.random.Generator
# A shortcut; one mark of its many; a weak shortcut; one that holds elsewhere too; what
# the new texts lack; a word that may be evidence; a word that is its rows' only evidence; a label's
# own name; what the user calls genuine.
Role = Literal[
    "shortcut", "member", "weak", "held", "missing", "word", "needed", "label", "genuine"
]


class Case(NamedTuple):
    row: int  # its place in the sample
    edited: Row
    control: Row


class StressTest(NamedTuple):
    group: str
    edit: str
    role: Role
    cases: list[Case]
    rows: int | None = None  # it covers only the first rows of the sample

    @property
    def is_suspect(self) -> bool:
        return self.role == "shortcut"

    @property
    def decides(self) -> bool:
        return self.role in ("shortcut", "held")


def roles(findings: pd.DataFrame) -> dict[str, Role]:
    own = findings.drop_duplicates("group")
    fixed = (own["family"] == "boilerplate") & ~own["kind"].isin((*WORDED, "template"))
    cases = {
        "shortcut": own["verdict"] == SPURIOUS,
        "genuine": own["verdict"] == GENUINE,
        "held": is_held(own),
        "label": names_its_label(own) & ~own["minor"],
        "weak": fixed | (own["kind"] == "value") | (own["minor"] & (own["family"] != "words")),
        "needed": own["only_evidence"],
    }
    chosen = np.select(list(cases.values()), list(cases), "word").tolist()
    found = dict(zip(own["group"], chosen, strict=True))
    rest = found[REST] if found.get(REST) in ("genuine", "held") else "shortcut"
    return {TOGETHER: "shortcut", MISSING: "missing", **found, REST: rest}


def in_turns(labels: Array, seed: int = 0) -> Array:
    """The labels take turns, so that a rare one is tested too, also in any first part."""
    order = np.random.default_rng(seed).permutation(len(labels))
    turns = pd.Series(labels[order]).groupby(labels[order]).cumcount()
    return np.asarray(order[np.argsort(turns, kind="stable")])


def stress_sample(held_out: Examples, most: int = FIRST_LOOK) -> Examples:
    return held_out.take(in_turns(held_out.label_ids())[:most])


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
        donor = donor and tuple(map(tidy, donor))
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
    donors = train.sample(MOST_ROWS, 0)
    return {
        name: _Group(editor, donors, train.paired and editor.findings["kind"].isin(WORDED).all())
        for name, editor in editors(chosen, findings).items()
    }


def testable_shortcuts(findings: pd.DataFrame) -> list[str]:
    """A model is given neither another column nor one text alone."""
    chosen = (findings["verdict"] == SPURIOUS) & ~findings["kind"].isin(("alone", "column", "rest"))
    return group_order(findings[chosen])


def rows_that_fit(findings: pd.DataFrame) -> int:
    return max(
        min(_MOST_EDITED // max(len(testable_shortcuts(findings)), 1), MOST_ROWS), FIRST_LOOK
    )


def stress_tests(
    findings: pd.DataFrame, train: Examples, sample: Examples, others: Sequence[str] = ()
) -> list[StressTest]:
    """Of the shortcuts, together and each alone, of what differs in new texts, and of `others`."""
    controls, role_of = ControlEdits.of(train, findings), roles(findings)
    names = [*testable_shortcuts(findings)[: _MOST_EDITED // FIRST_LOOK], *others]
    each = _groups(findings, findings[findings["group"].isin(names)], train)
    shortcuts = _groups(
        findings, findings[findings["group"].isin(testable_shortcuts(findings))], train
    )
    differing = findings[findings["new_ratio"].notna() & (findings["verdict"] != GENUINE)]
    as_one = differing["group"].where(~differing["kind"].isin(WORDED), differing["field"])
    members = {TOGETHER: list(shortcuts.values()) if len(shortcuts) > 1 else []}
    members[MISSING] = list(_groups(findings, differing.assign(group=as_one), train).values())
    tests, first = [], sample.take(range(min(len(sample), ROWS_FOR_A_WORD)))
    for name in (name for name in dict.fromkeys([*members, *names]) if name != REST):
        own, role = members.get(name, [each[name]] if name in each else []), role_of[name]
        for edit in (EDITS if role == "shortcut" else EDITS[:2]) if own else ():
            is_brief = edit == "transplant" and role not in ("shortcut", "held", "missing")
            rows = first if is_brief else sample
            cases = list(_cases(own, edit, rows, controls))
            tests.append(StressTest(name, edit, role, cases, len(rows) if is_brief else None))
        for part in findings["feature"][(findings["group"] == name) & (findings["kind"] == "part")]:
            tests.append(StressTest(name, "match", role, _matched(part, findings, train, sample)))
    # A donor has few of a group's marks, which would hide a model that obeys just one.
    marks = findings[(findings["kind"] == "form") & findings["group"].isin(shortcuts)]
    marks = marks[marks["group"].duplicated(keep=False)]
    for mark, alone in _groups(findings, marks.assign(group=marks.index), train).items():
        cases = list(_cases([alone], "transplant", first, controls))
        tests.append(
            StressTest(marks["group"][int(mark)], "transplant", "member", cases, len(first))
        )
    return [test for test in tests if test.cases]


def _matched(part: str, findings: pd.DataFrame, train: Examples, sample: Examples) -> list[Case]:
    """No edit can change a style. A row whose style points to its label is replaced by another
    row of that label whose style does not, and each is used once."""
    seen, asked = (without_boilerplate(findings, r) for r in (train.sample(MOST_ROWS, 0), sample))
    guessed = np.array(seen.classes)[part_lift(part, findings, seen, asked).argmax(1)]
    labels, rows = np.array(sample.labels), rows_in(sample)
    return sorted(
        Case(int(agrees), rows[against], rows[agrees])
        for label in sample.classes
        for agrees, against in zip(
            np.flatnonzero((labels == label) & (guessed == label)),
            np.flatnonzero((labels == label) & (guessed != label)),
            strict=False,
        )
    )


def _cases(
    members: list[_Group], edit: str, sample: Examples, controls: ControlEdits
) -> Iterator[Case]:
    """In a transplant a row takes whichever of the groups one real row of another label has."""
    random, donors = np.random.default_rng(0), defaultdict[str, list[Row]](list)
    for group in members if edit == "transplant" else ():
        for label, rows in group.donors.items():
            donors[label] += rows
    for place, (saved, label) in enumerate(zip(rows_in(sample), sample.labels, strict=True)):
        target, donor, row = "", None, tuple(map(tidy, saved))
        if others := [other for other in donors if other != label]:
            target = others[random.integers(len(others))]
            donor = donors[target][random.integers(len(donors[target]))]
        elif edit == "transplant" and len(members) == 1:
            continue
        given = [
            donor if donor and donor in own.giving.get(target, ()) else None for own in members
        ]
        each = (g.changes(edit, row, d, random) for g, d in zip(members, given, strict=True))
        changes = _capped([change for own in each for change in own])
        ends = (
            own or row
            for g, own in zip(members, given, strict=True)
            if g.editor.redresses and edit != "swap"
        )
        edited = changed(row, (change for change in changes if change.control != "only"))
        if (edited := tuple(map(like_saved, edited, next(ends, saved)))) != saved:
            # Seeded by the row, so that tests share their control edits where those fall alike.
            control = controls.control(row, changes, np.random.default_rng(place))
            yield Case(place, edited, tuple(map(like_saved, control, saved)))
