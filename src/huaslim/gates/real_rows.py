"""`check --test`: gates on a model's scores on real, labelled rows."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.data.checks import SMALLEST_GROUP, is_among, text_keys
from huaslim.data.examples import Examples
from huaslim.data.intervals import Interval, accuracy_of, largest, macro_f1_of, paired_drop
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.sources import Source
from huaslim.data.splits import first_alike
from huaslim.gates.evaluation import Evaluation, evaluation
from huaslim.gates.limits import Limits
from huaslim.predictors.labels import part_of_map
from huaslim.predictors.loading import Asking
from huaslim.predictors.predictor import Predictor
from huaslim.report.result import worst
from huaslim.report.wording import percent, points
from huaslim.stress.decision import ALARM, Decision, drops_of

_NAMES = {"balanced_accuracy": "balanced accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}


@dataclass(frozen=True)
class ScoreGate:
    """A score that must be reached. It passes if its whole interval does."""

    measure: str
    score: Interval
    least: float
    rows: int  # that it was measured on
    lead: Interval | None = None  # over always giving the commonest label, which it must also beat

    @property
    def _judged(self) -> tuple[Decision, str]:
        if self.score.high < self.least:
            return "fail", ""
        if self.rows < SMALLEST_GROUP:
            return "untested", f" That takes at least {SMALLEST_GROUP} rows to settle."
        if self.lead and self.lead.low <= 0:
            is_worse = self.lead.value <= 0
            return "fail" if is_worse else "untested", (
                f" But it is {'no' if is_worse else 'not surely'} better than always giving the "
                f"commonest label, which scores {self.score.value - self.lead.value:.1%}. If the "
                "rare labels matter most, gate on --min-macro-f1 or --min-recall."
            )
        if self.score.low < self.least:
            return "untested", " That takes more rows to settle."
        return "pass", ""

    @property
    def decision(self) -> Decision:
        return self._judged[0]

    def verdict(self, name: str) -> str:
        decision, why = self._judged
        return (
            f"{decision.upper()}: {self.measure} on the {self.rows:,} rows of {name} is "
            f"{percent(self.score)}, and {100 * self.least:g}% is needed.{why}"
        )

    def to_dict(self) -> dict[str, Any]:
        figures = {"least": self.least, "rows": self.rows, **self.score._asdict()}
        return {"measure": self.measure, "status": self.decision, **figures}


@dataclass(frozen=True)
class RealRowsGate:
    name: str
    rows: int
    accuracy: Interval
    others: dict[str, float]  # balanced accuracy and F1
    minimums: list[ScoreGate]

    @property
    def decision(self) -> str:
        return worst(["pass", *(each.decision for each in self.minimums)])

    @property
    def verdict(self) -> str:
        worst_first = sorted(self.minimums, key=lambda each: each.decision != self.decision)
        others = ", ".join(f"{_NAMES[name]} {value:.1%}" for name, value in self.others.items())
        scores = f"It has accuracy {self.accuracy.value:.1%}, {others}."
        return "\n".join([*(each.verdict(self.name) for each in worst_first), scores])

    def to_dict(self) -> dict[str, Any]:
        least = next((each.least for each in self.minimums if each.measure == "accuracy"), None)
        found: dict[str, Any] = {"status": self.decision, "rows": self.rows, "min_accuracy": least}
        found |= {"accuracy": self.accuracy._asdict(), **self.others}
        return found | {"minimums": [each.to_dict() for each in self.minimums]}


@dataclass(frozen=True)
class BaselineGate:
    """How far a model is behind its baseline, in accuracy or balanced accuracy."""

    name: str  # of the rows
    rows: int
    loss: Interval
    allowed: float
    worst_case: float  # in accuracy alone, since one rare label leaves the other wide open

    @classmethod
    def of(
        cls, name: str, judged: Array, other: Array, labels: Array, allowed: float
    ) -> "BaselineGate":
        kinds = np.unique(labels, return_inverse=True)[1]
        losses = other.astype(int) - judged
        plain, balanced = drops_of(losses, kinds, np.bincount(kinds) / len(kinds))
        return cls(name, len(losses), largest([plain, balanced]), allowed, plain.high)

    @property
    def decision(self) -> Decision:
        """No rows can show that two models are equal, so a pass rules out an alarming loss."""
        if self.loss.low > self.allowed:
            return "fail"
        is_settled = self.rows >= SMALLEST_GROUP and self.worst_case <= self.allowed + ALARM
        return "pass" if is_settled else "untested"

    @property
    def verdict(self) -> str:
        loss = self.loss
        beyond = f" by over {100 * self.allowed:g} points" if self.allowed else ""
        said = {
            "pass": f"it is not significantly worse than the baseline{beyond}",
            "fail": f"it is significantly worse than the baseline{beyond}",
            "untested": f"it may be {100 * self.worst_case:.0f} points worse than the baseline, "
            "which takes more rows to settle",
        }[self.decision]
        gap = f"ahead by {points(-loss)}" if loss.value < 0 else f"behind by {points(loss)}"
        return f"{self.decision.upper()}: on {self.name} {said}. It is {gap}."

    def to_dict(self) -> dict[str, Any]:
        return {"status": self.decision, "lead": (-self.loss)._asdict(), "allowed": self.allowed}


def _minimums(scored: Evaluation, gate: Limits) -> Iterator[ScoreGate]:
    predictions = scored._predictions
    gold, said, right = predictions.gold, predictions.said, predictions.right
    if gate.min_accuracy is not None:
        kinds = np.unique(gold.to_numpy(), axis=0, return_inverse=True)[1].ravel()
        gains = right.astype(int) - (kinds == np.bincount(kinds).argmax())
        lead = paired_drop(gains, 0 * kinds, np.ones(1))
        yield ScoreGate("accuracy", accuracy_of(right), gate.min_accuracy / 100, len(right), lead)
    if gate.min_macro_f1 is not None:
        if gold.any().sum() < 2:
            raise HuaslimError(f"{scored.name} has one label, and macro-F1 takes two. Add rows.")
        score = macro_f1_of(gold.to_numpy(), said.to_numpy())
        yield ScoreGate("macro-F1", score, gate.min_macro_f1 / 100, len(right))
    labels = {label_key(label): label for label in gold if gold[label].any()}
    for name, least in gate.min_recall.items():
        if not (label := labels.get(label_key(name))):
            raise HuaslimError(
                f"--min-recall names {name!r}, which no row of {scored.name} has. Choose from "
                f"{listed(labels.values())}, or add such rows."
            )
        found = said[label][gold[label]].to_numpy()
        yield ScoreGate(f"the recall of {label!r}", accuracy_of(found), least / 100, len(found))


def on_real_rows(
    models: Sequence[Predictor],
    asking: Asking,
    test: Source,
    layout: Layout,
    gate: Limits,
    trained_on: Collection[str],
) -> tuple[RealRowsGate, BaselineGate | None]:
    """The model comes first, and then perhaps its baseline. `trained_on` has fingerprints."""
    learned = {each for model in models for each in model.about.get("learned_from", [])}

    def keep(rows: Examples, name: str, aloud: bool) -> Examples:
        reasons = {
            "in the training file": is_among(rows, trained_on),
            "learned by `train --new`": is_among(rows, learned),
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

    # The other half of a budget is for the stress tests.
    sampling = Sampling(max_rows=asking.budget and max(asking.budget // 2, 1))
    maps = [part_of_map(asking.label_map, each.labels if models[1:] else ()) for each in models]
    judged, *others = (
        evaluation(model, label_map, test, layout, sampling, partial(keep, aloud=not place))
        for place, (model, label_map) in enumerate(zip(models, maps, strict=True))
    )
    right, labels = judged._predictions.right, np.array(judged._examples.labels)
    scores = {name: judged.scores[name] for name in _NAMES if name in judged.scores}
    real = RealRowsGate(
        judged.name, len(right), accuracy_of(right), scores, list(_minimums(judged, gate))
    )
    allowed = (gate.max_regression or 0) / 100
    behind = (
        BaselineGate.of(judged.name, right, each._predictions.right, labels, allowed)
        for each in others
    )
    return real, next(behind, None)
