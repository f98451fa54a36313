"""Candidates, judged on rows held out of training: as they are, and under stress."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.shortcuts.stress.edits import stress_sample, suspects_together
from huaslim.shortcuts.stress.model_under_test import examples_of

_HELD_OUT, _MOST_HELD_OUT = 0.15, 2_000
_CLEARLY = 2  # standard errors
Key = TypeVar("Key")


def trial_rows(examples: Examples, seed: int) -> tuple[Array, Array]:
    """The rows that candidates train on, and those that judge them."""
    share = min(_HELD_OUT, _MOST_HELD_OUT / len(examples))
    held = holdout_mask(examples.label_ids(), related_groups(examples), share, seed)
    return np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True)
class Validation:
    rows: Examples
    labels: Array
    weights: Array  # they add up to 1
    edited: Examples
    origins: Array  # each edited text's place among `rows`
    stressed: Array  # the places of the rows that were open to edits

    @classmethod
    def of(
        cls, findings: pd.DataFrame, fit: Examples, rows: Examples, most: int, *, balance: bool
    ) -> "Validation":
        """At most `most` of the rows are stressed."""
        sample, labels = stress_sample(rows), rows.label_ids(fit.classes)
        sample, place_of = sample.take(range(min(most, len(sample)))), _places(rows)
        stressed = np.array([place_of[name] for name in sample.ids])
        cases = suspects_together(findings, fit, sample)
        weights = 1 / np.bincount(labels)[labels] if balance else np.ones(len(labels))
        edited = examples_of([case.edited for case in cases], len(rows.texts))
        origins = stressed[[case.row for case in cases]]
        return cls(rows, labels, weights / weights.sum(), edited, origins, stressed)

    def merits(self, logits: Callable[[Examples], Array]) -> Array:
        """Each row's share of (accuracy + accuracy under its worst edit) / 2."""
        right = logits(self.rows).argmax(1) == self.labels
        holds = right.copy()
        if len(self.edited):
            holds[self.origins[logits(self.edited).argmax(1) != self.labels[self.origins]]] = False
        # The stressed rows stand for all the rows of their label.
        counts = np.bincount(self.labels[self.stressed], minlength=self.labels.max() + 1)
        stands_for = np.bincount(self.labels)[self.labels] / counts[self.labels].clip(1)
        return np.asarray(self.weights * (right - stands_for * (right & ~holds) / 2))


def _places(rows: Examples) -> dict[str, int]:
    return {name: place for place, name in enumerate(rows.ids)}


def first_not_beaten(merits: Mapping[Key, Array], errors: float = _CLEARLY) -> Key:
    """The first candidate that the best does not lead by that many paired standard errors."""
    best = max(merits.values(), key=np.sum)

    def is_beaten(own: Array) -> bool:
        gains = best - own
        return bool(gains.sum() > errors * gains.std() * np.sqrt(len(gains)))

    return next(key for key, own in merits.items() if not is_beaten(own))
