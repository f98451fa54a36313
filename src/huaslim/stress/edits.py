"""Stress tests: each group of findings removed, transplanted and swapped on held-out rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from huaslim.data.editing import Change, Row, changed
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.data.splits import stratified_order
from huaslim.findings.editor import Editor
from huaslim.findings.families.parts import part_lift
from huaslim.findings.groups import (
    REST,
    WORDED,
    Group,
    features_of,
    names_of,
    regrouped,
    shortcuts_in,
    with_features,
)
from huaslim.findings.matching import editors, presence
from huaslim.findings.removing import without_boilerplate
from huaslim.stress.controls import ControlEdits
from huaslim.stress.decision import FIRST_LOOK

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


def _role(group: Group) -> Role:
    is_weak, lead = group.evidence.is_weak, group.features[0]
    if group.is_genuine or group.holds_elsewhere:
        return "genuine" if group.is_genuine else "held"
    if group.is_shortcut or group.name == REST:
        return "shortcut"
    if lead.names_its_label and not is_weak:
        return "label"
    is_fixed = group.family == "boilerplate" and group.kind not in (*WORDED, "template")
    if is_fixed or group.kind == "value" or (is_weak and group.family != "words"):
        return "weak"
    return "needed" if lead.only_evidence else "word"


def roles(groups: Sequence[Group]) -> dict[str, Role]:
    usual: dict[str, Role] = {TOGETHER: "shortcut", MISSING: "missing", REST: "shortcut"}
    return usual | {group.name: _role(group) for group in groups}


def stress_sample(held_out: Examples, most: int = FIRST_LOOK) -> Examples:
    return held_out.take(stratified_order(held_out.label_ids())[:most])


@dataclass(frozen=True)
class _Group:
    editor: Editor
    train: Examples
    detached: bool  # whether its words may carry the meaning, as in a pair

    @cached_property
    def donors(self) -> dict[str, list[Row]]:
        """For each label, its training rows that have a feature which points to it."""
        features, labels = self.editor.group.features, np.array(self.train.labels)
        present, rows = presence(features, self.train), self.train.rows
        donors = {}
        for label in dict.fromkeys(feature.label for feature in features):
            its = [n for n, feature in enumerate(features) if feature.label == label]
            # A header is in every row, and only its words tell whose it is.
            columns = [n for n in its if features[n].kind != "lines"] or its
            having = np.flatnonzero((present[:, columns].sum(axis=1) > 0) & (labels == label))
            donors[label] = [rows[row] for row in having]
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


def _groups(groups: Sequence[Group], chosen: Sequence[Group], train: Examples) -> dict[str, _Group]:
    donors = train.sample(MOST_ROWS, 0)
    return {
        name: _Group(
            editor, donors, train.paired and all(f.is_worded for f in editor.group.features)
        )
        for name, editor in editors(chosen, groups).items()
    }


def testable_shortcuts(groups: Sequence[Group]) -> list[Group]:
    """A model is given neither another column nor one text alone."""
    return [
        group for group in shortcuts_in(groups) if group.kind not in ("alone", "column", "rest")
    ]


def rows_that_fit(findings: Sequence[Group]) -> int:
    return max(
        min(_MOST_EDITED // max(len(testable_shortcuts(findings)), 1), MOST_ROWS), FIRST_LOOK
    )


def stress_tests(
    findings: Sequence[Group], train: Examples, sample: Examples, others: Sequence[str] = ()
) -> list[StressTest]:
    """Of the shortcuts, together and each alone, of what differs in new texts, and of `others`."""
    controls, role_of = ControlEdits.of(train, features_of(findings)), roles(findings)
    testable = testable_shortcuts(findings)
    names = [*names_of(testable)[: _MOST_EDITED // FIRST_LOOK], *others]
    each = _groups(findings, [group for group in findings if group.name in names], train)
    shortcuts = _groups(findings, testable, train)
    differing = with_features(
        (g for g in findings if not g.is_genuine), lambda f: None if f.new_ratio is None else f
    )
    differing = regrouped(differing, lambda f: f.field if f.is_worded else None)
    members = {TOGETHER: list(shortcuts.values()) if len(shortcuts) > 1 else []}
    members[MISSING] = list(_groups(findings, differing, train).values())
    tests, first = [], sample.take(range(min(len(sample), ROWS_FOR_A_WORD)))
    for name in (name for name in dict.fromkeys([*members, *names]) if name != REST):
        own, role = members.get(name, [each[name]] if name in each else []), role_of[name]
        for edit in (EDITS if role == "shortcut" else EDITS[:2]) if own else ():
            is_brief = edit == "transplant" and role not in ("shortcut", "held", "missing")
            rows = first if is_brief else sample
            cases = list(_cases(own, edit, rows, controls))
            tests.append(StressTest(name, edit, role, cases, len(rows) if is_brief else None))
        for part in [g.features[0].name for g in findings if g.name == name and g.kind == "part"]:
            tests.append(StressTest(name, "match", role, _matched(part, findings, train, sample)))
    # A donor has few of a group's marks, which would hide a model that obeys just one.
    for group in testable:
        marks = [feature for feature in group.features if feature.kind == "form"]
        for mark in marks if len(marks) > 1 else ():
            alone = _groups(findings, [replace(group, features=(mark,))], train)[group.name]
            cases = list(_cases([alone], "transplant", first, controls))
            tests.append(StressTest(group.name, "transplant", "member", cases, len(first)))
    return [test for test in tests if test.cases]


def _matched(part: str, findings: Sequence[Group], train: Examples, sample: Examples) -> list[Case]:
    """No edit can change a style. A row whose style points to its label is replaced by another
    row of that label whose style does not, and each is used once."""
    seen, asked = (without_boilerplate(findings, r) for r in (train.sample(MOST_ROWS, 0), sample))
    guessed = np.array(seen.classes)[part_lift(part, findings, seen, asked).argmax(1)]
    labels, rows = np.array(sample.labels), sample.rows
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
    for place, (saved, label) in enumerate(zip(sample.rows, sample.labels, strict=True)):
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
