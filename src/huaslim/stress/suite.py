"""An audit's stress tests, and their file, so that any model can take them later."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from huaslim.attention.frequencies import rare_in
from huaslim.core.arrays import Array
from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.checks import new_rows
from huaslim.data.examples import FIELDS, Examples, tidy
from huaslim.data.splits import stratified_order
from huaslim.findings.families.values import NAME_SET, RARE_SET
from huaslim.findings.groups import FIXED_WORDING, REST, Feature, Group
from huaslim.predictors.predictor import Predictor
from huaslim.stress.edits import (
    MOST_ROWS,
    TOGETHER,
    Case,
    Edits,
    StressTest,
)
from huaslim.stress.reliance import by_reliance, reliance_on
from huaslim.stress.rest_swap import rest_swap

# What a test's outcome means. The first two fail a model. A failure of any other needs a mark.
Role = Literal[
    "required",  # all the shortcuts, or everything but the words: it must be passed
    "alone",  # one shortcut of several
    "holding",  # everything but the words, where that holds in other rows too
    "weak",  # a weak shortcut, or one that holds in other rows too
    "suspect",  # names, rare words, or words that the new texts lack
    "style",  # it is only observed, since no edit can change it
    "handful",  # the model's top words, taken out together
    "word",  # one word, put into other texts
]
MUST_PASS = ("required", "holding")  # the others count only where they show a cost
_MOST_SUSPECTS = 5  # of each role; twice that in pairs, whose words have no other test
_FIRST_TOGETHER = "all the suspects together"  # as the first release stored it
# The test of everything but the words covers the weak shortcuts of form.
_TESTED_IF_WEAK = ("boilerplate", "identity", "length", "overlap")
_HELD_OUT = -1  # in place of a test's number


def suspect_role(
    group: Group, language: str, *, paired: bool, has_new_rows: bool = False
) -> Role | None:
    """How a group that is no shortcut can stand in the way of a pass. An ordinary word cannot.

    Labelled new rows say more than the guess that a model needs what the new texts lack.
    """
    lead = group.features[0]
    if group.mark or (lead.names_its_label and not group.evidence.is_weak):
        return None
    if group.kind == "part":
        return "style"
    if group.holds_elsewhere or (group.evidence.is_weak and group.family in _TESTED_IF_WEAK):
        return "weak"
    if group.kind == "set":
        return "suspect" if group.name in (NAME_SET, RARE_SET) else None
    is_lacking = lead.is_lacking and not has_new_rows
    is_rare = lead.kind == "word" and not lead.only_evidence and rare_in(language)(lead.name)
    is_wording = lead.is_worded or lead.kind in FIXED_WORDING
    is_suspect = paired or is_lacking or is_rare or group.family == "names"
    return "suspect" if is_wording and is_suspect else None


@dataclass(frozen=True)
class Suite:
    classes: list[str]
    held_out: Examples
    sample: Examples  # the held-out rows that the tests edit
    tests: list[StressTest]
    groups: Sequence[Group] = ()  # stored beside the tests, and not with them
    language: str = "en"
    notes: Sequence[str] = ()
    reliance: Mapping[Feature, float] = field(default_factory=dict)  # of the model it was made for

    @classmethod
    def of(
        cls,
        groups: Sequence[Group],
        train: Examples,
        held_out: Examples,
        model: Predictor | None,
        rows: int | None,
        language: str,
    ) -> "Suite":
        """The suspects that `model` relies on most are tested too."""
        reliance = reliance_on(groups, train, held_out, model)
        unseen = new_rows(train, held_out) or held_out  # others may be memorised
        sample = unseen.take(stratified_order(unseen.label_ids())[: rows or MOST_ROWS])
        edits = Edits(groups, train, sample)
        tests = rest_swap(groups, train, sample, language) + edits.of_shortcuts()
        room = dict.fromkeys(("style", "weak", "suspect"), _MOST_SUSPECTS * len(train.texts))
        for group in (each for each in by_reliance(groups, reliance) if each.name != REST):
            is_always = group.holds_elsewhere or group.kind == "set"
            role = suspect_role(group, language, paired=train.paired)
            if role and (is_always or room[role]):
                tests += edits.alone(group)
                room[role] -= not is_always
        return cls(train.classes, held_out, sample, tests, groups, language, reliance=reliance)

    @cached_property
    def labels(self) -> Array:
        """Of the sample."""
        return self.sample.label_ids(self.classes)

    @cached_property
    def shares(self) -> Array:
        """Each label's, among all the held-out rows."""
        return self.held_out.shares(self.classes)

    def with_roles(
        self, tests: Sequence[StressTest], *, has_new_rows: bool
    ) -> list[tuple[StressTest, Role]]:
        """Those that must be passed come first. Some that earlier releases stored have no role."""
        groups = {group.name: group for group in self.groups}
        whole = [
            t
            for t in tests
            if t.of_shortcuts and t.rows is None and t.group != REST and t.edit != "match"
        ]
        required = [test for test in whole if test.group == TOGETHER] or whole

        def role(test: StressTest) -> Role | None:
            group = groups.get(test.group)
            if test.group == REST:
                return "holding" if group and group.holds_elsewhere else "required"
            if not test.of_shortcuts:
                how = {"paired": self.sample.paired, "has_new_rows": has_new_rows}
                return suspect_role(group, self.language, **how) if group else None
            is_required = any(test is each for each in required)
            return "style" if test.edit == "match" else "required" if is_required else "alone"

        found = [(test, each) for test in tests if (each := role(test))]
        return sorted(found, key=lambda pair: (pair[1] not in MUST_PASS, pair[1] != "alone"))

    def save(self, path: Path) -> None:
        """The held-out rows, and then each edit with its control. One row's edits lie together,
        where they compress."""
        held = self.held_out
        place_of = {name: n for n, name in enumerate(self.held_out.ids)}
        places = [place_of[name] for name in self.sample.ids]
        rows = [
            (place, _HELD_OUT, label, *texts, *[None] * len(texts))
            for place, (label, *texts) in enumerate(zip(held.labels, *held.texts, strict=True))
        ]
        rows += [
            (places[case.row], number, held.labels[places[case.row]], *case.edited, *case.control)
            for number, test in enumerate(self.tests)
            for case in test.cases
        ]
        fields = FIELDS[: len(held.texts)]
        names = ["row", "test", "label", *fields, *(f"control_{name}" for name in fields)]
        columns = zip(*sorted(rows, key=lambda row: row[:2]), strict=True)
        about: dict[str, Any] = {
            "classes": self.classes,
            "language": self.language,
            "sample": places,
            "rows": [t.rows for t in self.tests],
        }
        about["tests"] = [(test.group, test.edit, test.of_shortcuts) for test in self.tests]
        write_artifact(path, "stress tests", dict(zip(names, columns, strict=True)), **about)

    @classmethod
    def load(cls, path: Path, groups: Sequence[Group] = (), language: str = "en") -> "Suite":
        stored = read_artifact(path, "stress tests")
        listed = stored.about["tests"]
        listed = [(TOGETHER if name == _FIRST_TOGETHER else name, *rest) for name, *rest in listed]
        covered = stored.about.get("rows", [None] * len(listed))
        tests = [
            StressTest(group, edit, of_shortcuts, [], rows)
            for (group, edit, of_shortcuts), rows in zip(listed, covered, strict=True)
        ]
        in_sample = {row: place for place, row in enumerate(stored.about["sample"])}
        held = []
        for row, test, label, *texts in zip(*stored.table.to_pydict().values(), strict=True):
            edited, control = tuple(texts[: len(texts) // 2]), tuple(texts[len(texts) // 2 :])
            if test == _HELD_OUT:
                held.append((str(row), label, *edited))
            else:
                tests[test].cases.append(Case(in_sample[row], edited, control))
        ids, labels, *fields = map(list, zip(*held, strict=True))
        held_out = Examples(ids, tuple([*map(tidy, texts)] for texts in fields), labels).with_saved(
            fields
        )
        for each in tests:
            each.cases.sort()
        sample, notes = held_out.take(in_sample), []
        if "language" not in stored.about:
            tests[:0] = rest_swap(groups, held_out, sample, language)
            notes.append(
                "This audit's stress tests lack the test of everything but the words, so it was "
                "made now from the held-out rows. Run `huaslim audit` again to save it."
            )
        language = stored.about.get("language", language)
        return cls(stored.about["classes"], held_out, sample, tests, groups, language, notes)
