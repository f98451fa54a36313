"""Counter-examples: held-out rows that have a finding's feature and another label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.shortcuts.finder.table import presence, trained_against

# The ending of a column's name in the table of findings, and the field of `Accuracy` in it.
ACCURACY_COLUMNS = {"rows": "rows", "accuracy": "value", "low": "low", "high": "high"}


@dataclass(frozen=True)
class Accuracy:
    """With a 95% Wilson interval. NaN stands for a group too small to tell."""

    rows: int
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, right: Array) -> "Accuracy":
        if len(right) < SMALLEST_GROUP:
            return cls(len(right))
        interval = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
        return cls(len(right), float(right.mean()), float(interval.low), float(interval.high))

    def __str__(self) -> str:
        if np.isnan(self.value):
            return f"cannot tell ({self.rows} rows)"
        return f"{self.value:.1%} (95% CI {self.low:.0%} to {self.high:.0%}; {self.rows:,} rows)"


@dataclass(frozen=True)
class Robustness:
    overall: Accuracy
    counter_examples: Accuracy
    worst_group: Accuracy


@dataclass(frozen=True)
class Challenge:
    """For each finding, the held-out rows that agree with it and those that go against it."""

    findings: pd.DataFrame
    agreeing: list[Array]
    against: list[Array]
    rows: int

    @classmethod
    def of(cls, findings: pd.DataFrame, held_out: Examples) -> "Challenge":
        findings = findings.reset_index(drop=True)
        present, labels = presence(findings, held_out), np.array(held_out.labels)
        agreeing, against = [], []
        for place, finding in enumerate(findings.to_dict("records")):
            rows = present.indices[present.indptr[place] : present.indptr[place + 1]]
            agreeing.append(rows[labels[rows] == finding["label"]])
            against.append(rows[labels[rows] != finding["label"]])
        return cls(findings, agreeing, against, len(held_out))

    def _union(self, groups: list[Array]) -> Array:
        mask = np.zeros(self.rows, dtype=bool)
        for place in trained_against(self.findings).index:
            mask[groups[place]] = True
        return mask

    @property
    def counter_examples(self) -> Array:
        """The challenge set: rows that go against something that looks spurious."""
        return self._union(self.against)

    def accuracies(self, right: Array | None) -> pd.DataFrame:
        columns: dict[str, list[float]] = {}
        for name, groups in (("agreeing", self.agreeing), ("counter", self.against)):
            found = [Accuracy(len(r)) if right is None else Accuracy.of(right[r]) for r in groups]
            for title, part in ACCURACY_COLUMNS.items():
                columns[f"{name}_{title}"] = [getattr(accuracy, part) for accuracy in found]
        return pd.DataFrame(columns)

    def robustness(self, right: Array) -> Robustness:
        counter = self.counter_examples
        # With too few counter-examples, the worst of the agreeing groups would only flatter.
        places = (
            list(trained_against(self.findings).index) if counter.sum() >= SMALLEST_GROUP else []
        )
        groups = [right[each[place]] for place in places for each in (self.against, self.agreeing)]
        large = [right[counter], *(own for own in groups if len(own) >= SMALLEST_GROUP)]
        worst = min(large, key=lambda own: own.sum() / max(len(own), 1))
        return Robustness(*map(Accuracy.of, (right, right[counter], worst)))
