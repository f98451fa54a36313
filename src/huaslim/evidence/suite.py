"""An audit's stress tests as a file, so that any model can take them later."""

from dataclasses import dataclass
from pathlib import Path

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.examples import FIELDS, Examples
from huaslim.evidence.headline import ALARM, Headline, run_tests
from huaslim.evidence.stress import Case, StressTest
from huaslim.evidence.subject import Subject

SUITE_FILE = "stress.parquet"
_FOR_ACCURACY = 0.25  # of the budget
_HELD_OUT = -1  # in place of a test's number


@dataclass(frozen=True)
class Suite:
    classes: list[str]
    held_out: Examples
    sample: Examples  # the held-out rows that the tests edit
    tests: list[StressTest]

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
    def load(cls, path: Path) -> "Suite":
        stored = read_artifact(path, "stress tests")
        tests = [StressTest(group, edit, sure, []) for group, edit, sure in stored.about["tests"]]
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
        return cls(stored.about["classes"], held_out, held_out.take(in_sample), tests)

    def run(self, subject: Subject, *, bar: float = ALARM) -> Headline:
        return run_tests(subject, self.tests, self.sample, self.scored(subject), bar)

    def scored(self, subject: Subject | None) -> Examples:
        """The rows that give the accuracy."""
        most = subject and subject.budget and max(int(_FOR_ACCURACY * subject.budget), 1)
        return self.held_out.sample(most or None, 0)
