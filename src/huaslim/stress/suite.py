"""An audit's stress tests as a file, so that any model can take them later, or two be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.checks import new_rows
from huaslim.data.examples import FIELDS, Examples, tidy
from huaslim.findings.groups import REST, Group, names_of
from huaslim.predictors.predictor import Predictor
from huaslim.stress.decision import MAX_DROP, Interval, paired_drop
from huaslim.stress.edits import (
    TOGETHER,
    Case,
    StressTest,
    roles,
    rows_that_fit,
    stress_sample,
    stress_tests,
    testable_shortcuts,
)
from huaslim.stress.rest_swap import rest_swap
from huaslim.stress.result import StressResult, run_tests

_FOR_ACCURACY = 0.25  # of the budget
_FIRST_TOGETHER = "all the suspects together"  # as the first release stored it
_HELD_OUT = -1  # in place of a test's number


@dataclass(frozen=True)
class Suite:
    classes: list[str]
    held_out: Examples
    sample: Examples  # the held-out rows that the tests edit
    tests: list[StressTest]
    groups: Sequence[Group] = ()  # stored beside the tests, and not with them
    language: str = "en"
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        groups: Sequence[Group],
        train: Examples,
        held_out: Examples,
        reviewed: Sequence[str],
        rows: int | None,
        language: str,
    ) -> "Suite":
        unseen = new_rows(train, held_out) or held_out  # others may be memorised
        sample = stress_sample(unseen, rows or rows_that_fit(groups))
        tests = rest_swap(groups, train, sample, language) + stress_tests(
            groups, train, sample, reviewed
        )
        return cls(train.classes, held_out, sample, tests, groups, language)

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
    def load(cls, path: Path, groups: Sequence[Group] = (), language: str = "en") -> "Suite":
        stored = read_artifact(path, "stress tests")
        role_of, listed = roles(groups), stored.about["tests"]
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
            tests[:0] = rest_swap(groups, held_out, sample, language)
            notes.append(
                "This audit's stress tests lack the test of everything but the words, so it was "
                "made now from the held-out rows. Run `huaslim audit` again to save it."
            )
        own = (groups, stored.about.get("language", language), notes)
        return cls(stored.about["classes"], held_out, sample, tests, *own)

    def under(self, findings: Sequence[Group]) -> "Suite":
        """With other marks. The tests that those change are made anew, from the held-out rows."""
        if findings == self.groups:
            return self
        old, new = ({g.name: g.features for g in each} for each in (self.groups, findings))
        role_of, was = roles(findings), roles(self.groups)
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
        return replace(self, tests=tests, groups=findings)

    def run(
        self, model: Predictor, max_drop: float = MAX_DROP, *, is_unseen: bool = True
    ) -> StressResult:
        shortcuts = names_of(testable_shortcuts(self.groups))
        left_out = [name for name in shortcuts if all(test.group != name for test in self.tests)]
        stress = run_tests(
            model,
            self.tests,
            self.sample,
            rows_to_score(self.held_out, model),
            self.classes,
            max_drop,
            left_out,
        )
        stress = replace(stress, notes=[*stress.notes, *self.notes])
        if stress.decision != "pass" or is_unseen:
            return stress
        why = (
            "the model may have been trained on the held-out rows, and a model that has memorised "
            "them survives any test. Audit with --dev and rows that it has not seen, or pass "
            "--unseen if it has not seen these"
        )
        return replace(stress, decision="untested", why=why)


def rows_to_score(held_out: Examples, model: Predictor | None) -> Examples:
    most = model and model.budget and max(int(_FOR_ACCURACY * model.budget), 1)
    return held_out.sample(most or None, 0)


class ModelDifference(NamedTuple):
    """The first model's figure less the second's, with a paired interval."""

    accuracy: Interval
    drops: dict[tuple[str, str], Interval]  # by group and edit, for the suspects


def difference(
    suite: Suite,
    models: tuple[Predictor, Predictor],
    results: tuple[StressResult, StressResult],
) -> ModelDifference:
    scored = rows_to_score(suite.held_out, models[0])
    gold = scored.label_ids(suite.classes)
    shares = np.bincount(gold, minlength=len(suite.classes)) / len(gold)
    gains = models[0].is_right(scored).astype(int) - models[1].is_right(scored)
    first, second = (
        {(each.group, each.edit): each.losses for each in stress.outcomes if each.is_suspect}
        for stress in results
    )
    labels, drops = suite.sample.label_ids(suite.classes), {}
    for test in (test for test in first if test in second):
        rows = min(len(first[test]), len(second[test]))
        # Two models' losses can differ by 2, and an interval is for those from -1 to 1.
        halves = (first[test][:rows] - second[test][:rows]) / 2
        drops[test] = Interval(*(2 * end for end in paired_drop(halves, labels[:rows], shares)))
    return ModelDifference(paired_drop(gains, gold, shares), drops)
