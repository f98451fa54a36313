"""Counter-examples: held-out rows that have a finding's feature and another label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.intervals import accuracy_of
from huaslim.findings.groups import Feature, Group, features_of, trained_against
from huaslim.findings.matching import presence


@dataclass(frozen=True)
class Challenge:
    """For each feature, the held-out rows that agree with it and those that go against it."""

    agreeing: dict[Feature, Array]
    against: dict[Feature, Array]
    suspects: list[Feature]

    @classmethod
    def of(cls, groups: Sequence[Group], held_out: Examples) -> "Challenge":
        features, labels = features_of(groups), np.array(held_out.labels)
        present, agreeing, against = presence(features, held_out), {}, {}
        for place, feature in enumerate(features):
            rows = present.indices[present.indptr[place] : present.indptr[place + 1]]
            agrees = labels[rows] == feature.label
            agreeing[feature], against[feature] = rows[agrees], rows[~agrees]
        return cls(agreeing, against, features_of(trained_against(groups)))

    @property
    def counter_examples(self) -> list[int]:
        """The challenge set: rows that go against a shortcut."""
        return sorted({int(row) for feature in self.suspects for row in self.against[feature]})

    def accuracies(self, features: Sequence[Feature], right: Array | None) -> pd.DataFrame:
        """A row for each feature. Too few rows have no accuracy."""

        def figures(rows: Array) -> list[float]:
            is_known = right is not None and len(rows) >= SMALLEST_GROUP
            return [
                len(rows),
                *(accuracy_of(np.asarray(right)[rows]) if is_known else [np.nan] * 3),
            ]

        names = [
            f"{a}_{b}" for a in ("agreeing", "counter") for b in ("rows", "accuracy", "low", "high")
        ]
        table = [figures(self.agreeing[each]) + figures(self.against[each]) for each in features]
        return pd.DataFrame(table, columns=names)

    def hard_groups(self, right: Array) -> tuple[Array, Array] | None:
        """The answers on the counter-examples, and on the worst group of a shortcut's rows.

        Where most rows go against one shortcut or another, their accuracy would only flatter.
        """
        if not SMALLEST_GROUP <= len(counter := self.counter_examples) <= len(right) / 2:
            return None
        groups = (rows[f] for f in self.suspects for rows in (self.against, self.agreeing))
        large = [right[counter], *(right[rows] for rows in groups if len(rows) >= SMALLEST_GROUP)]
        return right[counter], min(large, key=np.mean)
