"""`huaslim check`: an audit's saved stress tests, as a gate for any classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from huaslim.commands.audit_folder import audit_manifest
from huaslim.commands.display import Block, Result
from huaslim.commands.given_model import given_model
from huaslim.core.errors import HuaslimError
from huaslim.core.settings import Settings
from huaslim.evidence.comparison import Difference, difference
from huaslim.evidence.headline import ALARM, WARNING, Headline, Outcome
from huaslim.evidence.subject import Subject
from huaslim.evidence.suite import SUITE_FILE, Suite
from huaslim.models.settings import ComputeSettings
from huaslim.report.stress_wording import points

_PRINTED = 5


class _Gate(Settings):
    max_drop: float = Field(ge=0, le=100)
    budget: int | None = Field(ge=1)
    max_tokens: int | None = Field(ge=8)


@dataclass(frozen=True, repr=False)
class Check(Result):
    """True if the model passed, so that a test can assert it. Figures are shares, from 0 to 1."""

    _max_drop: float  # in points
    _headline: Headline
    _baseline: Headline | None = None
    _difference: Difference | None = None

    @property
    def status(self) -> str:
        """pass, fail or untested."""
        if self._worst and 100 * self._worst.judged.value > self._max_drop:
            return "fail"
        return "untested" if self._headline.doubt else "pass"

    def __bool__(self) -> bool:
        return self.status == "pass"

    @property
    def _worst(self) -> Outcome | None:
        return next(iter(_by_cost(self._headline)), None)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        result = {"status": self.status, "max_drop_points": self._max_drop}
        result |= {"why_untested": self._headline.doubt or None, **_figures(self._headline)}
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

    def _blocks(self) -> list[Block]:
        return [self._verdict(), *self._table(), *self._comparison(), *self._unclear()]

    def _verdict(self) -> str:
        headline, worst = self._headline, self._worst
        accuracy = f"Accuracy is {headline.accuracy:.1%}."
        if self.status == "untested":
            return f"UNTESTED: {headline.doubt}. {accuracy}"
        if worst is None:
            return f"PASS: the audit has no suspect to test. {accuracy}"
        alike = " with every label counting alike" * (worst.judged != worst.drop)
        return (
            f"{self.status.upper()}: the largest drop is {points(worst.judged)}{alike}, and "
            f"{self._max_drop:g} are allowed. {accuracy}"
        )

    def _table(self) -> list[Block]:
        own = _by_cost(self._headline)[:_PRINTED]
        rows = [["group", "edit", "drop in points"]]
        if not (self._baseline and self._difference):
            rows += [[each.group, each.edit, points(each.drop, "")] for each in own]
            return [rows] if own else []
        rows[0] += ["baseline's", "difference"]
        ours, theirs = (
            {(each.group, each.edit): each.drop for each in _by_cost(headline)}
            for headline in (self._headline, self._baseline)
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

    def _unclear(self) -> list[str]:
        leans = [each for each in self._headline.by_group().values() if each.costs(WARNING)]
        return [
            f"It also leans on {each.group!r}, by {points(each.judged)}. That may be evidence, so "
            "it does not count unless the audit is told that it is spurious."
            for each in leans
            if not each.is_suspect
        ][:1]


def _by_cost(headline: Headline) -> list[Outcome]:
    suspects = (each for each in headline.outcomes if each.is_suspect)
    return sorted(suspects, key=lambda each: -each.judged.value)


def _figures(headline: Headline) -> dict[str, Any]:
    return {
        "accuracy": headline.accuracy,
        "stressed_accuracy": headline.stressed_accuracy,
        "stressed_rows": headline.rows,
        "tests": [
            {"group": each.group, "edit": each.edit, "is_suspect": each.is_suspect}
            | {"drop": each.drop._asdict(), "balanced_drop": each.balanced._asdict()}
            for each in sorted(headline.outcomes, key=lambda each: -each.judged.value)
        ],
    }


def check(
    model: Any,
    audit: str | Path,
    *,
    max_drop: float = 100 * WARNING,
    baseline: Any = None,
    label_map: Mapping[str, str] | None = None,
    budget: int | None = None,
    windows: bool = False,
    max_tokens: int | None = None,
    device: str = "auto",
) -> Check:
    """Put `model` to the stress tests that the audit in the folder `audit` saved.

    It fails if any suspect costs it more than `max_drop` points of accuracy. `model` and `baseline`
    are anything that `huaslim.audit` takes as a classifier. In a test: `assert huaslim.check(...)`.
    """
    gate = _Gate.parse({"max_drop": max_drop, "budget": budget, "max_tokens": max_tokens})
    hardware, suite = ComputeSettings.parse({"device": device}), _saved_suite(Path(audit))

    def subject_of(given: Any) -> Subject:
        found = given_model(given, gate.max_tokens)
        subject = found.subject(suite.held_out, suite.classes, label_map, hardware, windows=windows)
        subject.budget = gate.budget
        return subject

    bar, subject = max(ALARM, gate.max_drop / 100), subject_of(model)
    if baseline is None:
        return Check(gate.max_drop, suite.run(subject, bar=bar))
    other = subject_of(baseline)
    headlines = suite.run(subject, bar=bar), suite.run(other, bar=bar)
    return Check(gate.max_drop, *headlines, difference(suite, (subject, other), headlines))


def _saved_suite(folder: Path) -> Suite:
    if SUITE_FILE not in audit_manifest(folder)["files"]:
        raise HuaslimError(
            f"the audit in {folder} saved no stress tests. They hold your texts, so --no-examples "
            "leaves them out, and so did the first release. Run `huaslim audit` again."
        )
    return Suite.load(folder / SUITE_FILE)
