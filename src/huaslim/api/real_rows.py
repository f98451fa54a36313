"""`check --test`: a gate on a model's accuracy on real, labelled rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from huaslim.api.options import SampleOptions
from huaslim.api.scoring import Scorer, evaluation
from huaslim.api.seen_rows import is_seen
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, warn
from huaslim.data.checks import fingerprints, text_keys
from huaslim.data.examples import Examples
from huaslim.data.readers.sources import Source
from huaslim.data.splits import first_alike
from huaslim.shortcuts.report.wording import percent, points
from huaslim.shortcuts.stress.decision import (
    Decision,
    Drop,
    accuracy_of,
    decide,
    largest,
    paired_drop,
)


@dataclass(frozen=True)
class RealRows:
    name: str
    rows: int
    accuracy: Drop
    others: dict[str, float]  # balanced accuracy and F1
    least: float | None  # the accuracy that it must reach

    @property
    def decision(self) -> Decision:
        if self.least is None:
            return "pass"
        value, low, high = self.accuracy
        return decide([Drop(1 - value, 1 - high, 1 - low)], 1 - self.least)

    @property
    def verdict(self) -> str:
        others = ", ".join(f"{_NAMES[name]} {value:.1%}" for name, value in self.others.items())
        said = f"accuracy on the {self.rows:,} rows of {self.name} is {percent(self.accuracy)}"
        said += "" if self.least is None else f", and {100 * self.least:g}% is needed"
        said += ". That takes more rows to settle" * (self.decision == "untested")
        return f"{self.decision.upper()}: {said}. It has {others}."

    def to_dict(self) -> dict[str, Any]:
        own = {"status": self.decision, "rows": self.rows, "min_accuracy": self.least}
        return own | {"accuracy": self.accuracy._asdict(), **self.others}


_NAMES = {"balanced_accuracy": "balanced accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}


@dataclass(frozen=True)
class Regression:
    """How far a model is behind its baseline, in accuracy or balanced accuracy."""

    rows: str
    loss: Drop
    allowed: float

    @classmethod
    def of(cls, rows: str, own: Array, other: Array, labels: Array, allowed: float) -> "Regression":
        kinds = np.unique(labels, return_inverse=True)[1]
        counts, losses = np.bincount(kinds), other.astype(int) - own
        shares = (counts / counts.sum(), np.full(len(counts), 1 / len(counts)))
        return cls(rows, largest([paired_drop(losses, kinds, each, 2) for each in shares]), allowed)

    @property
    def decision(self) -> Decision:
        return "fail" if self.loss.low > self.allowed else "pass"

    @property
    def verdict(self) -> str:
        how = "significantly worse" if self.decision == "fail" else "not significantly worse"
        beyond = f" by over {100 * self.allowed:g} points" * bool(self.allowed)
        loss = self.loss
        gap = f"ahead by {points(-loss)}" if loss.value < 0 else f"behind by {points(loss)}"
        return (
            f"{self.decision.upper()}: on {self.rows} it is {how} than the baseline{beyond}. "
            f"It is {gap}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {"status": self.decision, "lead": self.loss._asdict(), "allowed": self.allowed}


def on_real_rows(
    scorers: list[Scorer],
    test: Source,
    options: dict[str, Any],
    least: float | None,
    allowed: float,
    places: Sequence[object],
) -> tuple[RealRows, Regression | None]:
    """The model comes first, and then perhaps its baseline. `places` are as for `is_seen`."""
    learned = [each for scorer in scorers for each in scorer.about.get("learned_from", [])]

    def keep(rows: Examples, name: str, aloud: bool) -> Examples:
        reasons = {
            "in the training file": is_seen(rows, places),
            "learned by `train --new`": np.isin(fingerprints(rows), learned),
            "repeats of an earlier row": first_alike(text_keys(rows)) != np.arange(len(rows)),
        }
        left_out = np.select(list(reasons.values()), list(reasons), "")
        counts = ", ".join(f"{n:,} {why}" for why in reasons if (n := (left_out == why).sum()))
        if all(left_out):
            raise HuaslimError(
                f"{name} has no row that is new to the model ({counts}). Test on others."
            )
        if counts and aloud:
            warn(f"{name}: left out rows that are no evidence: {counts}")
        return rows.take(np.flatnonzero(left_out == ""))

    chosen = SampleOptions.parse(options)
    own, *others = (
        evaluation(scorer, test, chosen, partial(keep, aloud=scorer is scorers[0]))
        for scorer in scorers
    )
    right, labels = own._right, np.array(own._examples.labels)
    scores = {name: own.scores[name] for name in _NAMES if name in own.scores}
    real = RealRows(own.name, len(right), accuracy_of(right), scores, least)
    behind = (Regression.of(own.name, right, each._right, labels, allowed) for each in others)
    return real, next(behind, None)
