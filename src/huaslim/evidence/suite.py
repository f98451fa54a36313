"""An audit's stress tests as a file, so that any model can take them later."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.examples import FIELDS, Examples
from huaslim.evidence.decision import FIRST_LOOK
from huaslim.evidence.headline import MAX_DROP, Headline, run_tests
from huaslim.evidence.stress import (
    TOGETHER,
    Case,
    StressTest,
    spliced,
    stress_tests,
    suspects_left_out,
)
from huaslim.evidence.subject import Subject
from huaslim.finder.marks import Marks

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

    def run(self, subject: Subject, max_drop: float = MAX_DROP) -> Headline:
        left_out = [] if self.findings is None else suspects_left_out(self.findings, self.tests)
        headline = run_tests(
            subject, self.tests, self.sample, self.scored(subject), self.classes, max_drop, left_out
        )
        if headline.decision != "pass" or subject.rows_are_unseen:
            return headline
        if doubt := self._on_new_texts(subject, max_drop):
            why = (
                f"the model may have been trained on the held-out rows, and {doubt}. Audit with "
                "--dev and rows that it has not seen, or pass --unseen if it has not seen these"
            )
            return replace(headline, decision="untested", why=why)
        note = "In case it was trained on these rows, it was also tested on new texts made of them."
        return replace(headline, notes=[*headline.notes, note])

    def _on_new_texts(self, subject: Subject, max_drop: float) -> str:
        """Why memorised rows could be what passed the model."""
        if self.findings is None:
            return "this audit has no findings to make new texts from"
        sample = spliced(self.sample.take(range(min(len(self.sample), FIRST_LOOK))))
        names = [test.group for test in self.tests if test.is_suspect and test.group != TOGETHER]
        tests = stress_tests(self.findings, self.held_out, sample, list(dict.fromkeys(names)))
        found = run_tests(subject, tests, sample, self.scored(subject), self.classes, max_drop)
        if found.decision == "fail":
            drop = 100 * found.largest_drop.value
            return f"on new texts made of them a suspect costs it {drop:.1f} points"
        return "the budget left no room for new texts" if found.not_tested or not found.rows else ""

    def scored(self, subject: Subject | None) -> Examples:
        """The rows that give the accuracy."""
        most = subject and subject.budget and max(int(_FOR_ACCURACY * subject.budget), 1)
        return self.held_out.sample(most or None, 0)
