"""Findings about the data, joined with the evidence about one model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.data.checks import new_rows
from huaslim.data.examples import Examples
from huaslim.data.scores import constant_prediction_warnings
from huaslim.models.tokens import Tokens
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.values import REGEX
from huaslim.shortcuts.finder.table import presence
from huaslim.shortcuts.settings import FinderSettings
from huaslim.shortcuts.stress.counter_examples import Challenge, Robustness
from huaslim.shortcuts.stress.decision import MAX_DROP
from huaslim.shortcuts.stress.edits import rows_that_fit, stress_sample, stress_tests
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in
from huaslim.shortcuts.stress.probes import Probed, run_probes
from huaslim.shortcuts.stress.reliance import TO_REVIEW, leaning, to_review
from huaslim.shortcuts.stress.rest_swap import rest_swap
from huaslim.shortcuts.stress.result import StressResult
from huaslim.shortcuts.stress.sources import accuracy_by_source, scores_by_source
from huaslim.shortcuts.stress.suite import Suite
from huaslim.shortcuts.stress.word_attention import Specimen, measure_attention


@dataclass(frozen=True)
class Examination:
    examiner: "Examiner"
    table: pd.DataFrame  # the findings, with what was measured of the model
    stress: StressResult
    counter_examples: Examples
    robustness: Robustness | None = None
    probes: list[Probed] = field(default_factory=list)
    specimens: dict[tuple[str, str], list[Specimen]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    by_source: dict[str, dict[str, Any]] = field(default_factory=dict)  # the model's own scores


@dataclass(frozen=True)
class Examiner:
    """Every model that it examines gets the same tests. `first` decides which words are in them."""

    train: Examples
    held_out: Examples
    findings: pd.DataFrame
    finder: FinderSettings
    human: Callable[[Examples, Tokens], Array]
    first: ModelUnderTest | None
    top: int | None = None  # how many words are to be reviewed
    max_drop: float = MAX_DROP
    stress_rows: int | None = None

    @cached_property
    def present(self) -> sparse.csc_array:
        """[training rows, findings]."""
        return presence(self.findings, self.train)

    @cached_property
    def leans(self) -> pd.Series:
        scored = Suite.rows_to_score(self.held_out, self.first)
        return leaning(self.findings, self.present, self.train, scored, self.first)

    @cached_property
    def reviewed(self) -> list[str]:
        return to_review(self.findings, self.leans, TO_REVIEW if self.top is None else self.top)

    @cached_property
    def suite(self) -> Suite:
        rows = new_rows(self.train, self.held_out) or self.held_out  # others may be memorised
        sample = stress_sample(rows, self.stress_rows or rows_that_fit(self.findings))
        tests = rest_swap(self.findings, self.train, sample, language := self.finder.language)
        tests += stress_tests(self.findings, self.train, sample, self.reviewed)
        return Suite(self.train.classes, self.held_out, sample, tests, self.findings, language)

    @cached_property
    def by_source(self) -> dict[str, Any] | None:
        if "source" not in self.train.extras:
            return None
        has_all = "source" in self.held_out.extras
        return accuracy_by_source(self.train + self.held_out if has_all else self.train)

    def examine(
        self, model: ModelUnderTest | None, listing: pd.DataFrame | None = None
    ) -> Examination:
        """A `listing` stands for the findings in the table."""
        table = self.findings if listing is None else listing
        gap = measure_attention(table, self.train, model, self.human)
        scored = self.suite.scored(model)
        challenge = Challenge.of(table, scored)
        against = scored.take(np.flatnonzero(challenge.counter_examples))
        right = model.right(scored) if model else None
        stress = StressResult("untested", "no model was examined")
        stress = self.suite.run(model, self.max_drop) if model else stress
        table = table.join([_costs(table, stress), challenge.accuracies(right), gap.table])
        if model is None or right is None:
            return Examination(self, table, stress, against)
        groups = {*table["group"].str.lower(), *table["family"]}
        groups -= {*table["feature"][table["kind"].isin(WORDED)]}
        words = [
            w
            for w in self.finder.spurious
            if w.lower() not in groups and not w.startswith(("[", REGEX))
        ]
        probes, skipped = run_probes(model, rows_in(self.suite.sample), words, self.finder.identity)
        predicted = model(rows_in(scored)).argmax(1)
        warnings = constant_prediction_warnings(predicted, model.classes, "held-out rows")
        if skipped:
            warnings.append(f"the budget did not reach the probes of {', '.join(skipped)}")
        robustness = challenge.robustness(right)
        return Examination(
            self,
            table,
            stress,
            against,
            robustness,
            probes,
            gap.specimens,
            warnings,
            scores_by_source(right, scored),
        )


def _costs(table: pd.DataFrame, stress: StressResult) -> pd.DataFrame:
    """Each finding has the figure of its group."""
    rows = {}
    for name, outcome in stress.by_group().items():
        drop = outcome.judged
        relies = "yes" if drop.low > 0 else "no" if drop.high <= stress.max_drop else "cannot tell"
        rows[name] = (relies, outcome.edit, *drop)
    blank = ("not tested", "", np.nan, np.nan, np.nan)
    columns = ["relies", "edit", "drop", "drop_low", "drop_high"]
    return pd.DataFrame([rows.get(name, blank) for name in table["group"]], table.index, columns)
