"""Findings about the data, joined with the evidence about one model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.settings import FinderSettings
from huaslim.data.examples import Examples
from huaslim.data.scores import constant_prediction_warnings
from huaslim.models.tokens import Tokens
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.table import by_attention
from huaslim.shortcuts.stress.counter_examples import Challenge, Robustness
from huaslim.shortcuts.stress.edits import (
    planned_groups,
    rows_that_fit,
    stress_sample,
    stress_tests,
)
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in
from huaslim.shortcuts.stress.probes import Probed, run_probes
from huaslim.shortcuts.stress.reliance import measure_reliance
from huaslim.shortcuts.stress.result import MAX_DROP, StressResult
from huaslim.shortcuts.stress.suite import Suite
from huaslim.shortcuts.stress.word_attention import Specimen, measure_attention

_FEWEST_GROUPS = 5  # whatever `top` is, or the status would mean little
WORDS_TESTED = 25  # one by one, unless `top` says otherwise


@dataclass(frozen=True)
class Examination:
    table: pd.DataFrame
    stress: StressResult
    counter_examples: Examples
    findings: pd.DataFrame  # the finder's own, whatever the table lists
    suite: Suite
    robustness: Robustness | None = None
    probes: list[Probed] = field(default_factory=list)
    specimens: dict[tuple[str, str], list[Specimen]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Examiner:
    """Every model that it examines gets the same tests."""

    train: Examples
    held_out: Examples
    findings: pd.DataFrame
    finder: FinderSettings
    human: Callable[[Examples, Tokens], Array]
    top: int | None  # how many groups are stressed, and how many words are tested one by one
    max_drop: float = MAX_DROP
    stress_rows: int | None = None

    @cached_property
    def suite(self) -> Suite:
        most = None if self.top is None else max(self.top, _FEWEST_GROUPS)
        names = planned_groups(self.findings, most)
        sample = stress_sample(self.held_out, self.stress_rows or rows_that_fit(len(names)))
        tests = stress_tests(self.findings, self.train, sample, names)
        return Suite(self.train.classes, self.held_out, sample, tests, self.findings)

    def examine(
        self, model: ModelUnderTest | None, listing: pd.DataFrame | None = None
    ) -> Examination:
        """A `listing` keeps its order, and stands for the findings outside the stress tests."""
        table = self.findings if listing is None else listing
        gap = measure_attention(table, self.train, model, self.human)
        table = table.join(gap.table)
        table = by_attention(table) if listing is None else table
        scored = self.suite.scored(model)
        challenge = Challenge.of(table, scored)
        against = scored.take(np.flatnonzero(challenge.counter_examples))
        if model is None:
            table = table.join(measure_reliance(table, 0, self.train, scored, None))
            table = table.join(challenge.accuracies(None))
            stress = StressResult("untested", "no model was examined")
            return Examination(table, stress, against, self.findings, self.suite)
        right = model.right(scored)
        stress = self.suite.run(model, self.max_drop)
        groups = set(table["group"]) - set(table["feature"][table["kind"].isin(WORDED)])
        words = [word for word in self.finder.spurious if word not in groups and word[0] != "["]
        probes, skipped = run_probes(model, rows_in(self.suite.sample), words, self.finder.identity)
        top = WORDS_TESTED if self.top is None else self.top
        table = table.join(measure_reliance(table, top, self.train, scored, model))
        predicted = model(rows_in(scored)).argmax(1)
        warnings = constant_prediction_warnings(predicted, model.classes, "held-out rows")
        if skipped:
            warnings.append(f"the budget did not reach the probes of {', '.join(skipped)}")
        return Examination(
            table.join(challenge.accuracies(right)),
            *(stress, against, self.findings, self.suite),
            *(challenge.robustness(right), probes, gap.specimens, warnings),
        )
