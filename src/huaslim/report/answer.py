"""The first things to say: whether something is wrong, and what it costs."""

from collections.abc import Sequence
from typing import NamedTuple

from huaslim.core.messages import listed
from huaslim.evidence.headline import Headline
from huaslim.evidence.stress import TOGETHER
from huaslim.finder.table import SPURIOUS
from huaslim.report.groups import Group
from huaslim.report.stress_wording import points

_MOST_BARS = 6
_VERDICTS = {
    "alarm": "The model leans on a shortcut.",
    "warning": "The model leans a little on a shortcut.",
}


class Bar(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    kind: str  # usual, costly or slight


def verdict(headline: Headline, groups: Sequence[Group]) -> str:
    suspects = [group.name for group in groups if group.verdict == SPURIOUS]
    if headline.accuracy is None:
        found = f"Suspects in the data: {listed(suspects, 3)}." if suspects else "No suspect."
        return f"No model was examined. {found}"
    if headline.status == "untested":
        return f"This is no all-clear: {headline.why}."
    if headline.decision == "fail":
        return _VERDICTS[headline.status]
    if lean := headline.undecided_lean:
        return f"The model leans on {lean.group!r}, which may or may not be evidence."
    return f"No suspect costs the model more than {100 * headline.max_drop:g} points."


def cost(headline: Headline) -> str:
    if headline.accuracy is None:
        return "What they cost is not known yet."
    usual = f"Accuracy is {headline.accuracy:.1%} as it is"
    if headline.decision != "fail" and (lean := headline.undecided_lean):
        rest = f" Nor is it cleared of the rest: {headline.why}." if headline.why else ""
        return f"{usual}, and that group costs {points(lean.judged)}.{rest}"
    if headline.stressed_accuracy is None:
        return f"{usual}."
    worst, note = headline.costliest, ""
    drop = f": a drop of {points(worst.drop)}" if worst and worst.drop.value > 0 else ""
    if worst and headline.largest_drop.value >= worst.drop.value + 0.01:
        note = f" In balanced accuracy the drop is {points(headline.largest_drop)}."
    if headline.status == "clear":
        note += " What looks genuine, or is not in the data, was not tried."
    return f"{usual}, and {headline.stressed_accuracy:.1%} under stress{drop}.{note}"


def bars(headline: Headline) -> list[Bar]:
    """Accuracy as it is, and under each of the costliest groups' stress."""
    if (usual := headline.accuracy) is None or not headline.outcomes:
        return []
    together = [each for each in headline.outcomes if each.group == TOGETHER]
    shown = sorted(together, key=lambda each: -each.drop.value)[:1]
    shown += list(headline.by_group().values())[:_MOST_BARS]

    def left(drop: float) -> float:
        return min(max(usual - drop, 0), 1)

    return [Bar("as it is", usual, usual, usual, "usual")] + [
        Bar(
            each.group + " (may be evidence)" * (not each.is_suspect),
            left(each.drop.value),
            left(each.drop.high),
            left(each.drop.low),
            "costly" if each.drop.low > 0 else "slight",
        )
        for each in shown
    ]
