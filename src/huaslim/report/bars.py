"""The chart on a report's first screen: balanced accuracy on each set of rows, and in each test."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from huaslim.findings.groups import REST
from huaslim.stress.costs import Cost
from huaslim.stress.decision import Interval
from huaslim.stress.status import StressResult

_MOST_SOURCES = 6


class Bar(NamedTuple):
    title: str
    rows: int
    score: Interval
    state: str = ""  # of a test: pass, fail or untested


def real_bars(
    stress: StressResult,
    rows: int,
    new_texts: Mapping[str, Any] | None,
    sources: Mapping[str, Any] | None,
) -> list[Bar]:
    bars = [Bar("Held-out rows", rows, stress.balanced)] if stress.balanced else []
    if new_texts and new_texts["balanced_accuracy"] is not None:
        score = Interval(new_texts["balanced_accuracy"], *new_texts["balanced_interval"])
        bars.append(Bar("Labelled new rows", new_texts["scored_rows"], score))
    if sources:
        scored = sorted(
            (s for s in sources["each"] if "accuracy" in s), key=lambda s: s["balanced_accuracy"]
        )
        for each in scored[:_MOST_SOURCES]:  # the worst
            score = Interval(each["balanced_accuracy"], *each["balanced_interval"])
            bars.append(Bar(f"Source: {each['source']}", each["held_out_rows"], score))
        count = sum(each["rows"] for each in sources["each"])
        for name, title in (("random_split", "random split"), ("left_out", "unseen source")):
            score = Interval(sources[f"{name}_balanced_accuracy"], *sources[f"{name}_interval"])
            bars.append(Bar(f"TF-IDF, {title}", count, score))
    return bars


def stress_bars(stress: StressResult) -> list[Bar]:
    """Each is the score on held-out rows, less what the test costs."""
    usual, cause = stress.balanced.value if stress.balanced else 0, stress.status.cause
    worst: dict[str, Cost] = {}
    for each in sorted(stress.costs, key=lambda each: -each.balanced.value):
        if each.role in ("required", "held", "handful", "word") or each == cause:
            worst.setdefault(each.role if each.role == "word" else each.group, each)

    def bar(cost: Cost) -> Bar:
        titles = {
            "handful": "Without its top words",
            "word": f'With "{cost.group}" put in',
        }
        title = "Everything but the words" if cost.group == REST else cost.group
        ends = (min(max(usual + end, 0), 1) for end in -cost.balanced)
        return Bar(
            titles.get(cost.role, title[0].upper() + title[1:]),
            len(cost.losses),
            Interval(*ends),
            cost.decision,
        )

    order = ("required", "alone", "held", "handful", "word", "weak", "suspect", "style")
    return [
        bar(each)
        for each in sorted(worst.values(), key=lambda c: (c.group == REST) + order.index(c.role))
    ]
