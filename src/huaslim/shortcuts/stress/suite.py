"""An audit's stress tests as a file, so that any model can take them later, or two be compared."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.examples import FIELDS, Examples
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.stress.decision import FIRST_LOOK, Drop, paired_drop
from huaslim.shortcuts.stress.edits import (
    TOGETHER,
    Case,
    StressTest,
    spliced,
    stress_tests,
    suspects_left_out,
)
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.stress.result import MAX_DROP, StressResult, run_tests

_FOR_ACCURACY = 0.25  # of the budget
_HELD_OUT = -1  # in place of a test's number


@dataclass(frozen=True)
class Suite:
    classes: list[str]
    held_out: Examples
    sample: Examples  # the held-out rows that the tests edit
    tests: list[StressTest]
    findings: pd.DataFrame | None = None  # stored beside the tests, and not with them

    def save(self, path: Path) -> None:
        """The held-out rows, and then each edit with its control. One row's edits lie together,
        where they compress."""
        held, place_of = self.held_out, {name: n for n, name in enumerate(self.held_out.ids)}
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
        about = {"classes": self.classes, "sample": places, "tests": [t[:3] for t in self.tests]}
        write_artifact(path, "stress tests", dict(zip(names, columns, strict=True)), **about)

    @classmethod
    def load(cls, path: Path, findings: pd.DataFrame | None = None) -> "Suite":
        stored = read_artifact(path, "stress tests")
        families = {} if findings is None else dict(findings[["group", "family"]].to_numpy())
        tests = [
            StressTest(group, edit, is_suspect, [], families.get(group, ""))
            for group, edit, is_suspect in stored.about["tests"]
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
        held_out = Examples(ids, tuple(fields), labels)
        for each in tests:
            each.cases.sort()
        return cls(stored.about["classes"], held_out, held_out.take(in_sample), tests, findings)

    def with_marks(self, marks: Marks) -> "Suite":
        """The test of all the suspects together goes if it edits a group that is marked genuine."""
        dropped = {*marks.genuine}
        if any(test.is_suspect and test.group in dropped for test in self.tests):
            dropped.add(TOGETHER)
        tests = [
            test._replace(is_suspect=test.is_suspect or test.group in marks.spurious)
            for test in self.tests
            if test.group not in dropped
        ]
        findings = None if self.findings is None else marks.applied(self.findings)
        return replace(self, tests=tests, findings=findings)

    def run(self, model: ModelUnderTest, max_drop: float = MAX_DROP) -> StressResult:
        left_out = [] if self.findings is None else suspects_left_out(self.findings, self.tests)
        stress = run_tests(
            model, self.tests, self.sample, self.scored(model), self.classes, max_drop, left_out
        )
        if stress.decision != "pass" or model.rows_are_unseen:
            return stress
        if doubt := self._on_new_texts(model, max_drop):
            why = (
                f"the model may have been trained on the held-out rows, and {doubt}. Audit with "
                "--dev and rows that it has not seen, or pass --unseen if it has not seen these"
            )
            return replace(stress, decision="untested", why=why)
        note = "In case it was trained on these rows, it was also tested on new texts made of them."
        return replace(stress, notes=[*stress.notes, note])

    def _on_new_texts(self, model: ModelUnderTest, max_drop: float) -> str:
        """Why memorised rows could be what passed the model."""
        if self.findings is None:
            return "this audit has no findings to make new texts from"
        sample = spliced(self.sample.take(range(min(len(self.sample), FIRST_LOOK))))
        names = [test.group for test in self.tests if test.is_suspect and test.group != TOGETHER]
        tests = stress_tests(self.findings, self.held_out, sample, list(dict.fromkeys(names)))
        found = run_tests(model, tests, sample, self.scored(model), self.classes, max_drop)
        if found.decision == "fail":
            drop = 100 * found.largest_drop.value
            return f"on new texts made of them a suspect costs it {drop:.1f} points"
        return "the budget left no room for new texts" if found.not_tested or not found.rows else ""

    def scored(self, model: ModelUnderTest | None) -> Examples:
        """The rows that give the accuracy."""
        most = model and model.budget and max(int(_FOR_ACCURACY * model.budget), 1)
        return self.held_out.sample(most or None, 0)


class ModelDifference(NamedTuple):
    """The first model's figure less the second's, with a paired interval."""

    accuracy: Drop
    drops: dict[tuple[str, str], Drop]  # by group and edit, for the suspects


def difference(
    suite: Suite,
    models: tuple[ModelUnderTest, ModelUnderTest],
    results: tuple[StressResult, StressResult],
) -> ModelDifference:
    scored = suite.scored(models[0])
    gold = scored.label_ids(suite.classes)
    shares = np.bincount(gold, minlength=len(suite.classes)) / len(gold)
    gains = models[0].right(scored).astype(int) - models[1].right(scored)
    first, second = (
        {(each.group, each.edit): each.losses for each in stress.outcomes if each.is_suspect}
        for stress in results
    )
    labels, drops = suite.sample.label_ids(suite.classes), {}
    for test in (test for test in first if test in second):
        rows = min(len(first[test]), len(second[test]))
        # Two models' losses can differ by 2, and an interval is for those from -1 to 1.
        halves = (first[test][:rows] - second[test][:rows]) / 2
        drops[test] = Drop(*(2 * end for end in paired_drop(halves, labels[:rows], shares)))
    return ModelDifference(paired_drop(gains, gold, shares), drops)
