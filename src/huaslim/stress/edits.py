"""Stress tests: each group removed, transplanted and swapped on held-out rows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from huaslim.data.editing import Change, Row, changed
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.findings.editor import Editor
from huaslim.findings.families.parts import part_lift
from huaslim.findings.groups import UNEDITED, UNREAD, Feature, Group, features_of, shortcuts_in
from huaslim.findings.matching import editors, presence
from huaslim.findings.removing import without_boilerplate
from huaslim.stress.controls import ControlEdits

TOGETHER = "all the shortcuts together"
ADD = "add"  # a transplant into the rows of the label that it goes with
MOST_ROWS = 5_000  # that are edited: all that a split holds out
ROWS_ALONE = 300  # for one group, enough to see a drop of ten points
_MOST_DONORS = 2_000
_MOST_CHANGES = 40  # of one transplant, so that a long donor does not bury a short text
_SPACED_MARK = re.compile(r" ?([^\w\s]) ?")
Random = np.random.Generator


class Case(NamedTuple):
    row: int  # its place in the sample
    edited: Row
    control: Row


def texts_of(cases: Iterable[Case]) -> list[Row]:
    """Each edit, and then its control."""
    return [text for case in cases for text in (case.edited, case.control)]


class StressTest(NamedTuple):
    group: str
    edit: str
    of_shortcuts: bool
    cases: list[Case]
    rows: int | None = None  # it covers only the first rows of the sample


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
            donors[label] = self._with_something_to_give([rows[row] for row in having])
        if not any(donors.values()):
            donors = dict.fromkeys(donors, self._any_donors())
        return {label: rows for label, rows in donors.items() if rows}

    def _with_something_to_give(self, rows: list[Row]) -> list[Row]:
        """A row may have only a tag's word, and would thin the test out. A length has no place."""
        return [row for row in rows if self.editor.found(row[self.editor.side])] or rows

    def _any_donors(self) -> list[Row]:
        """Rows that have it under another label or in a pair's other text. A word needs none."""
        rows = self.train.rows + [row[::-1] for row in self.train.rows if self.train.paired]
        words = (each for each in self.editor.group.features if each.is_worded)
        return [row for row in rows if self.editor.found(row[self.editor.side])] or [
            (spelling,) * len(self.train.texts) for word in words for spelling in _spellings(word)
        ]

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


def _spellings(word: Feature) -> list[str]:
    """A feature's name has no capitals and has spaces round its marks, but a model may tell."""
    typed = word.typed or _SPACED_MARK.sub(r"\1", word.name)
    cases = (str.lower, str.capitalize, str.title, str.upper)
    others = dict.fromkeys([word.name, *(case(typed) for case in cases)])
    return [typed, typed, *(each for each in others if each != typed)]  # it is the likeliest


def _capped(changes: list[Change]) -> list[Change]:
    added = [change for change in changes if change.start == change.end]
    return [change for change in changes if change.start < change.end] + added[:_MOST_CHANGES]


def points_either_way(group: Group) -> bool:
    """What the user calls spurious may have no tie to a label here, and a model may take it for
    any. One test for both ways would let its gains and losses cancel."""
    return group.is_shortcut and group.is_marked and group.kind not in (*UNEDITED, "rest")


def testable_shortcuts(groups: Sequence[Group]) -> list[Group]:
    return [group for group in shortcuts_in(groups) if group.kind not in (*UNREAD, "rest")]


class Edits:
    """Makes the tests of some groups on a sample of held-out rows. `train` has the donors."""

    def __init__(self, groups: Sequence[Group], train: Examples, sample: Examples) -> None:
        self._groups = groups
        self._donors = train.sample(_MOST_DONORS, 0)
        self._sample = sample
        self._controls = ControlEdits.of(train, features_of(groups))

    def of_shortcuts(self) -> list[StressTest]:
        """All together on every row, and each alone on the first."""
        shortcuts = testable_shortcuts(self._groups)
        edited = [group for group in shortcuts if group.kind != "part"]
        tests, rows = [], ROWS_ALONE if len(edited) > 1 else None
        if len(edited) > 1:  # a transplant removes too, so it stands for both
            tests += self._tests(TOGETHER, edited, ["transplant", "swap"], None)
            tests += self._tests(TOGETHER, edited, ["remove"], ROWS_ALONE)
        for group in shortcuts:
            tests += self.alone(group, rows)
            # A donor has few of a group's marks, which would hide a model that obeys just one.
            marks = [feature for feature in group.features if feature.kind == "form"]
            for mark in marks if len(marks) > 1 else ():
                tests += self._tests(
                    group.name, [replace(group, features=(mark,))], ["transplant"], 100
                )
        return [test._replace(of_shortcuts=True) for test in tests]

    def alone(self, group: Group, rows: int | None = ROWS_ALONE) -> list[StressTest]:
        if group.kind == "part":
            cases = _matched(group.features[0].name, self._groups, self._donors, self._sample)
            return [StressTest(group.name, "match", False, cases)]
        # To take out one of many words costs any model little.
        is_word = group.features[0].is_worded and not group.is_shortcut
        edits = (
            ["transplant"] if is_word or group.kind == "set" else ["remove", "transplant", "swap"]
        )
        if points_either_way(group):
            edits.append(ADD)
        return self._tests(group.name, [group], edits, rows)

    def _tests(
        self, name: str, groups: Sequence[Group], edits: Sequence[str], rows: int | None
    ) -> list[StressTest]:
        sample = self._sample.take(range(min(rows or len(self._sample), len(self._sample))))
        members = [
            _Group(
                editor,
                self._donors,
                sample.paired and all(f.is_worded for f in editor.group.features),
            )
            for editor in editors(groups, self._groups).values()
        ]
        tests = (
            StressTest(name, e, False, [*_cases(members, e, sample, self._controls)], rows)
            for e in edits
        )
        return [test for test in tests if test.cases]


def _matched(part: str, groups: Sequence[Group], train: Examples, sample: Examples) -> list[Case]:
    """No edit can change a style. A row whose style points to its label is replaced by another
    row of that label whose style does not, and each is used once."""
    seen, asked = (without_boilerplate(groups, r) for r in (train, sample))
    guessed = np.array(seen.classes)[part_lift(part, groups, seen, asked).argmax(1)]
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
    takes = edit in ("transplant", ADD)
    for group in members if takes else ():
        for label, rows in group.donors.items():
            donors[label] += rows
    for place, (saved, label) in enumerate(zip(sample.rows, sample.labels, strict=True)):
        target, donor, row = "", None, tuple(map(tidy, saved))
        if others := [other for other in donors if (other == label) == (edit == ADD)]:
            target = others[random.integers(len(others))]
            donor = donors[target][random.integers(len(donors[target]))]
        elif takes and len(members) == 1:
            continue
        given = [donor if donor and donor in g.giving.get(target, ()) else None for g in members]
        each = (g.changes(edit, row, d, random) for g, d in zip(members, given, strict=True))
        changes = _capped([change for made in each for change in made])
        ends = (
            gift or row
            for g, gift in zip(members, given, strict=True)
            if g.editor.is_outer_spacing and edit != "swap"
        )
        edited = changed(row, (change for change in changes if change.control != "only"))
        edited = tuple(map(like_saved, edited, next(ends, saved)))
        if edited != saved or any(change.control == "only" for change in changes):
            # Seeded by the row, so that tests share their control edits where those fall alike.
            control = controls.control(row, changes, np.random.default_rng(place))
            yield Case(place, edited, tuple(map(like_saved, control, saved)))
