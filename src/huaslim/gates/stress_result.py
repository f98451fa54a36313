"""The gate of the stress tests in words and figures, beside a baseline's if there is one."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from huaslim.data.intervals import Interval, paired_drop
from huaslim.predictors.predictor import Predictor
from huaslim.report import headline
from huaslim.report.result import Block
from huaslim.report.wording import points
from huaslim.stress.costs import Cost
from huaslim.stress.running import run_suite
from huaslim.stress.status import StressResult
from huaslim.stress.suite import Suite

_PRINTED = 5


class Baseline(NamedTuple):
    """Its result, and the model's figures less its own, with paired intervals."""

    stress: StressResult
    accuracy: Interval
    drops: dict[tuple[str, str], Interval]  # by group and edit


def beside(baseline: Predictor, model: Predictor, result: StressResult, suite: Suite) -> Baseline:
    """`result` is the model's."""
    theirs = run_suite(suite, baseline, result.max_drop, with_words=False)
    scored = model.to_score(suite.held_out)
    gains = model.is_right(scored).astype(int) - baseline.is_right(scored)
    first, second = (
        {(each.group, each.edit): each.losses for each in stress.costs if each.can_fail}
        for stress in (result, theirs)
    )
    labels, shares, drops = suite.labels, suite.shares, {}
    for test in (test for test in first if test in second):
        rows = min(len(first[test]), len(second[test]))
        # Two models' losses can differ by 2, and an interval is for those from -1 to 1.
        halves = (first[test][:rows] - second[test][:rows]) / 2
        drops[test] = Interval(*(2 * end for end in paired_drop(halves, labels[:rows], shares)))
    return Baseline(theirs, paired_drop(gains, scored.label_ids(suite.classes), shares), drops)


@dataclass(frozen=True)
class StressGate:
    cause: str
    _stress: StressResult
    _baseline: Baseline | None = None

    @property
    def decision(self) -> str:
        return self._stress.status.gate

    def to_dict(self) -> dict[str, Any]:
        stress = self._stress
        result: dict[str, Any] = {"max_drop_points": round(100 * stress.max_drop, 9)}
        result |= {
            "why_untested": self.cause if self.decision == "untested" else None,
            "rows_needed": stress.rows_needed,
        }
        result |= _figures(stress)
        if self._baseline:
            result["baseline"] = _figures(self._baseline.stress)
            result["less_baseline"] = {
                "accuracy": self._baseline.accuracy._asdict(),
                "drops": [
                    {"group": group, "edit": edit, **drop._asdict()}
                    for (group, edit), drop in self._baseline.drops.items()
                ],
            }
        return result

    @property
    def details(self) -> list[Block]:
        return [*self._table(), *self._comparison(), *self._stress.notes]

    @property
    def verdict(self) -> str:
        stress, limit = self._stress, f"{100 * self._stress.max_drop:g} are allowed"
        if self.decision == "untested":
            return f"UNTESTED: {self.cause} {headline.cost(stress)}"
        drop = f"The largest drop is {points(stress.largest_drop)}, and {limit}."
        return f"{self.decision.upper()}: {self.cause} {drop} Accuracy is {stress.accuracy:.1%}."

    def _table(self) -> list[Block]:
        costliest = _by_cost(self._stress)[:_PRINTED]
        rows = [["group", "edit", "drop in points"]]
        if not self._baseline:
            rows[0].append("in balanced accuracy")
            rows += [[e.group, e.edit, *(points(drop, "") for drop in e.drops)] for e in costliest]
            return [rows] if costliest else []
        rows[0] += ["baseline's", "difference"]
        ours, theirs = (
            {(each.group, each.edit): each.drop for each in _by_cost(stress)}
            for stress in (self._stress, self._baseline.stress)
        )
        drops = self._baseline.drops
        shown = sorted(drops, key=lambda test: -max(ours[test].value, theirs[test].value))
        rows += [
            [*test, *(points(each[test], "") for each in (ours, theirs, drops))]
            for test in shown[:_PRINTED]
        ]
        return [rows] if shown else []

    def _comparison(self) -> list[Block]:
        if not self._baseline:
            return []
        return [
            f"The baseline's accuracy is {self._baseline.stress.accuracy:.1%}. On the same rows, "
            f"the model's differs by {points(self._baseline.accuracy)}."
        ]


def _by_cost(stress: StressResult) -> list[Cost]:
    suspects = (each for each in stress.costs if each.can_fail)
    return sorted(suspects, key=lambda each: -max(drop.value for drop in each.drops))


def _figures(stress: StressResult) -> dict[str, Any]:
    return {
        "accuracy": stress.accuracy,
        "stressed_accuracy": stress.stressed_accuracy,
        "stressed_rows": stress.rows,
        "largest_drop": stress.largest_drop._asdict(),
        "not_tested": list(stress.not_tested),
        "notes": list(stress.notes),
        "tests": [
            {
                "group": each.group,
                "edit": each.edit,
                "is_suspect": each.can_fail or each.role == "style",
            }
            | {"status": each.decision, "words": list(each.words)}
            | {"drop": each.drop._asdict(), "balanced_drop": each.balanced._asdict()}
            for each in sorted(stress.costs, key=lambda each: -each.judged.value)
        ],
    }
