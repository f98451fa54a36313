"""What `check` found, in words, as JSON, as Markdown and as JUnit XML."""

from dataclasses import dataclass
from typing import Any

from huaslim.gates.difference import ModelDifference
from huaslim.gates.real_rows import RealRows, Regression
from huaslim.output.sheets import as_markdown, markdown_text
from huaslim.report import headline
from huaslim.report.junit import junit_xml
from huaslim.report.result import Block, Result, worst
from huaslim.report.wording import points
from huaslim.stress.costs import Cost
from huaslim.stress.status import StressResult

_PRINTED = 5


@dataclass(frozen=True)
class Stressed:
    cause: str
    _stress: StressResult
    _baseline: StressResult | None = None
    _difference: ModelDifference | None = None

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
        if self._baseline and self._difference:
            result["baseline"] = _figures(self._baseline)
            result["less_baseline"] = {
                "accuracy": self._difference.accuracy._asdict(),
                "drops": [
                    {"group": group, "edit": edit, **drop._asdict()}
                    for (group, edit), drop in self._difference.drops.items()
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
        if not (self._baseline and self._difference):
            rows[0].append("in balanced accuracy")
            rows += [[e.group, e.edit, *(points(drop, "") for drop in e.drops)] for e in costliest]
            return [rows] if costliest else []
        rows[0] += ["baseline's", "difference"]
        ours, theirs = (
            {(each.group, each.edit): each.drop for each in _by_cost(stress)}
            for stress in (self._stress, self._baseline)
        )
        drops = self._difference.drops
        shown = sorted(drops, key=lambda test: -max(ours[test].value, theirs[test].value))
        rows += [
            [*test, *(points(each[test], "") for each in (ours, theirs, drops))]
            for test in shown[:_PRINTED]
        ]
        return [rows] if shown else []

    def _comparison(self) -> list[Block]:
        if not (self._baseline and self._difference):
            return []
        return [
            f"The baseline's accuracy is {self._baseline.accuracy:.1%}. On the same rows, the "
            f"model's differs by {points(self._difference.accuracy)}."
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


@dataclass(frozen=True, repr=False)
class Check(Result):
    """True if the model passed, so that a test can assert it. Figures are shares, from 0 to 1."""

    _stressed: Stressed | None = None
    _real: RealRows | None = None
    _regression: Regression | None = None

    @property
    def _gates(self) -> dict[str, Stressed | RealRows | Regression]:
        every = {"gate": self._stressed, "test": self._real, "regression": self._regression}
        return {name: each for name, each in every.items() if each}

    @property
    def status(self) -> str:
        """pass, fail or untested."""
        return worst(each.decision for each in self._gates.values())

    def __bool__(self) -> bool:
        return self.status == "pass"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        gates = {name: each.to_dict() for name, each in self._gates.items()}
        return {"status": self.status, **gates.pop("gate", {}), **gates}

    def to_markdown(self, label: str = "") -> str:
        """A summary for a pull request."""
        parts = (
            f"{markdown_text(b)}\n" if isinstance(b, str) else as_markdown(b)
            for b in self._blocks()
        )
        return "\n".join(
            [f"### huaslim check{label and ' of '}{markdown_text(label)}: {self.status}\n", *parts]
        )

    def to_junit(self) -> str:
        gates = [(name, each.decision, each.verdict) for name, each in self._gates.items()]
        return junit_xml(self._stressed._stress if self._stressed else None, gates)

    def _verdict(self) -> str:
        """That of the worst gate comes first."""
        gates = sorted(self._gates.values(), key=lambda each: each.decision != self.status)
        gates.sort(key=lambda each: each is self._real and not each.minimums)  # only figures
        return "\n".join(each.verdict for each in gates)

    def _blocks(self) -> list[Block]:
        return [*self._verdict().split("\n"), *(self._stressed.details if self._stressed else [])]
