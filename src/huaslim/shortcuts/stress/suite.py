"""An audit's stress tests as a file, so that any model can take them later, or two be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.examples import FIELDS, Examples, tidy
from huaslim.shortcuts.finder.families.rest import REST
from huaslim.shortcuts.finder.table import COLUMNS, complete
from huaslim.shortcuts.stress.decision import MAX_DROP, Drop, paired_drop
from huaslim.shortcuts.stress.edits import (
    TOGETHER,
    Case,
    StressTest,
    roles,
    stress_tests,
    testable_shortcuts,
)
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.stress.rest_swap import rest_swap
from huaslim.shortcuts.stress.result import StressResult, run_tests

_FOR_ACCURACY = 0.25  # of the budget
_FIRST_TOGETHER = "all the suspects together"  # as the first release stored it
_HELD_OUT = -1  # in place of a test's number


@dataclass(frozen=True)
class Suite:
    classes: list[str]
    held_out: Examples
    sample: Examples  # the held-out rows that the tests edit
    tests: list[StressTest]
    findings: pd.DataFrame | None = None  # stored beside the tests, and not with them
    language: str = "en"
    notes: Sequence[str] = ()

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
        about: dict[str, Any] = {
            "classes": self.classes,
            "language": self.language,
            "sample": places,
            "rows": [t.rows for t in self.tests],
        }
        about["tests"] = [(test.group, test.edit, test.is_suspect) for test in self.tests]
        write_artifact(path, "stress tests", dict(zip(names, columns, strict=True)), **about)

    @classmethod
    def load(
        cls, path: Path, findings: pd.DataFrame | None = None, language: str = "en"
    ) -> "Suite":
        stored = read_artifact(path, "stress tests")
        role_of, listed = {} if findings is None else roles(findings), stored.about["tests"]
        listed = [(TOGETHER if name == _FIRST_TOGETHER else name, *rest) for name, *rest in listed]
        covered = stored.about.get("rows", [None] * len(listed))
        tests = [
            StressTest(
                group, edit, "shortcut" if suspect else role_of.get(group, "needed"), [], rows
            )
            for (group, edit, suspect), rows in zip(listed, covered, strict=True)
        ]
        tests = [t._replace(role="member") if t.is_suspect and t.rows else t for t in tests]
        in_sample = {row: place for place, row in enumerate(stored.about["sample"])}
        held = []
        for row, test, label, *texts in zip(*stored.table.to_pydict().values(), strict=True):
            edited, control = tuple(texts[: len(texts) // 2]), tuple(texts[len(texts) // 2 :])
            if test == _HELD_OUT:
                held.append((str(row), label, *edited))
            else:
                tests[test].cases.append(Case(in_sample[row], edited, control))
        ids, labels, *fields = map(list, zip(*held, strict=True))
        held_out = Examples(ids, tuple([*map(tidy, own)] for own in fields), labels).with_saved(
            fields
        )
        for each in tests:
            each.cases.sort()
        sample, notes = held_out.take(in_sample), []
        if "language" not in stored.about:
            marked = complete(pd.DataFrame(columns=list(COLUMNS))) if findings is None else findings
            tests[:0] = rest_swap(marked, held_out, sample, language)
            notes.append(
                "This audit's stress tests lack the test of everything but the words, so it was "
                "made now from the held-out rows. Run `huaslim audit` again to save it."
            )
        own = (findings, stored.about.get("language", language), notes)
        return cls(stored.about["classes"], held_out, sample, tests, *own)

    def under(self, findings: pd.DataFrame) -> "Suite":
        """With other marks. The tests that those change are made anew, from the held-out rows."""
        assert self.findings is not None
        if findings[["group", "verdict"]].equals(self.findings[["group", "verdict"]]):
            return self
        old, new = (
            {name: set(own.index) for name, own in each.groupby("group")}
            for each in (self.findings, findings)
        )
        role_of, was = roles(findings), roles(self.findings)
        kept = [
            test if test.role == "member" else test._replace(role=role_of[test.group])
            for test in self.tests
            if test.group in new.keys() - {REST}
            and old.get(test.group) == new[test.group]
            and (test.role != "member" or role_of[test.group] == "shortcut")
            and (
                role_of[test.group] != "shortcut"
                or was[test.group] == "shortcut"
                or test.edit == "match"
            )
        ]
        done = {test.group for test in kept}
        made = [
            t for t in stress_tests(findings, self.held_out, self.sample) if t.group not in done
        ]
        rest = rest_swap(findings, self.held_out, self.sample, self.language)
        tests = sorted(rest + made + kept, key=lambda test: not test.decides)
        return replace(self, tests=tests, findings=findings)

    def run(self, model: ModelUnderTest, max_drop: float = MAX_DROP) -> StressResult:
        shortcuts = [] if self.findings is None else testable_shortcuts(self.findings)
        left_out = [name for name in shortcuts if all(test.group != name for test in self.tests)]
        stress = run_tests(
            model, self.tests, self.sample, self.scored(model), self.classes, max_drop, left_out
        )
        stress = replace(stress, notes=[*stress.notes, *self.notes])
        if stress.decision != "pass" or model.rows_are_unseen:
            return stress
        why = (
            "the model may have been trained on the held-out rows, and a model that has memorised "
            "them survives any test. Audit with --dev and rows that it has not seen, or pass "
            "--unseen if it has not seen these"
        )
        return replace(stress, decision="untested", why=why)

    def scored(self, model: ModelUnderTest | None) -> Examples:
        return self.rows_to_score(self.held_out, model)

    @staticmethod
    def rows_to_score(held_out: Examples, model: ModelUnderTest | None) -> Examples:
        most = model and model.budget and max(int(_FOR_ACCURACY * model.budget), 1)
        return held_out.sample(most or None, 0)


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
