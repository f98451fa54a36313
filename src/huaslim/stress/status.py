"""What the costs come to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from huaslim.data.intervals import Interval, largest
from huaslim.findings.groups import REST
from huaslim.stress.costs import Cost
from huaslim.stress.decision import ALARM, MAX_DROP, Decision
from huaslim.stress.edits import TOGETHER

_SUREST_FIRST = ("holding", "weak", "word", "handful", "suspect")


class Status(NamedTuple):
    value: Literal["alarm", "warning", "clear", "untested"]
    gate: Decision  # the same in the words of `check`
    cause: Cost | None = None  # the test that it rests on
    doubt: str = ""  # or else why no test could decide


def status_of(costs: Sequence[Cost], doubts: Sequence[str]) -> Status:
    """`doubts` say why the tests cannot pass the model, whatever they found."""
    if failed := [each for each in costs if each.can_fail and each.decision == "fail"]:
        # One shortcut is blamed if it fails by itself.
        cause = min(failed, key=lambda c: (c.group == REST, c.group == TOGETHER, -c.judged.value))
        is_large = largest([drop for each in failed for drop in each.drops]).value >= ALARM
        return Status("alarm" if is_large else "warning", "fail", cause)
    # Rows whose style points elsewhere may just be labelled wrong, so a style is never blamed.
    if to_mark := [each for each in costs if each.needs_a_mark and each.role != "style"]:
        cause = min(to_mark, key=lambda each: (_SUREST_FIRST.index(each.role), -each.judged.value))
        return Status("warning", "untested", cause)
    still_open = sorted(
        (c for c in costs if c.decision != "pass"),
        key=lambda c: (c.decision, -len(c.losses), -c.judged.low),
    )
    if doubts:
        return Status("untested", "untested", doubt=doubts[0])
    return Status("untested", "untested", still_open[0]) if still_open else Status("clear", "pass")


@dataclass(frozen=True)
class StressResult:
    status: Status
    accuracy: float | None = None
    balanced: Interval | None = None  # accuracy
    costs: Sequence[Cost] = ()
    max_drop: float = MAX_DROP
    not_tested: Sequence[str] = ()  # groups
    notes: Sequence[str] = ()  # on how the model read and answered
    rows_needed: int | None = None  # to settle the test that is open
    rows_available: int | None = None  # where a test is open, and held-out rows were not edited

    @property
    def rows(self) -> int:
        return max((len(each.losses) for each in self.costs), default=0)

    @property
    def largest_drop(self) -> Interval:
        """One shortcut that showed no cost was not tested further, so its interval is left out."""
        judged = (c for c in self.costs if c.can_fail and (c.role, c.decision) != ("alone", "pass"))
        return largest([drop for each in judged for drop in each.drops])

    @property
    def stressed_accuracy(self) -> float | None:
        if self.accuracy is None or not self.costs:
            return None
        drop = max((each.drop.value for each in self.costs if each.can_fail), default=0)
        return max(self.accuracy - max(drop, 0), 0)

    @property
    def to_mark(self) -> list[str]:
        """The groups and words that stand in the way of a pass until they are marked."""
        costs = (each for each in self.costs if each.needs_a_mark)
        return list(dict.fromkeys(name for each in costs for name in each.words or [each.group]))

    @property
    def top_words(self) -> Sequence[str]:
        return next((each.words for each in self.costs if each.role == "handful"), ())

    def by_group(self) -> dict[str, Cost]:
        """Each group's costliest test, the costliest first. One that failed comes before all."""
        worst: dict[str, Cost] = {}
        for each in sorted(
            self.costs, key=lambda each: (each.decision != "fail", -each.judged.value)
        ):
            worst.setdefault(each.group, each)
        return worst
