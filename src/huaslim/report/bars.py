"""The chart on a report's first screen: balanced accuracy on each set of rows, and in each test."""

from typing import NamedTuple

from huaslim.data.intervals import Interval
from huaslim.findings.groups import REST
from huaslim.report.new_texts import NewTexts
from huaslim.report.sources import Sources
from huaslim.stress.costs import Cost
from huaslim.stress.status import StressResult

_MOST_SOURCES = 6


class Bar(NamedTuple):
    title: str
    rows: int
    score: Interval
    state: str = ""  # of a test: pass, fail or untested


def real_bars(
    stress: StressResult, rows: int, new_texts: NewTexts | None, sources: Sources | None
) -> list[Bar]:
    bars = [Bar("Held-out rows", rows, stress.balanced)] if stress.balanced else []
    scores = {"Labelled new rows": new_texts.score.new} if new_texts and new_texts.score else {}
    if sources:
        worst_first = sorted(sources.scored.items(), key=lambda each: each[1].balanced.value)
        scores |= {f"Source: {name}": score for name, score in worst_first[:_MOST_SOURCES]}
        scores["TF-IDF, random split"] = sources.random_split
        scores["TF-IDF, unseen source"] = sources.left_out
    return bars + [Bar(title, score.rows, score.balanced) for title, score in scores.items()]


def stress_bars(stress: StressResult) -> list[Bar]:
    """Each is the score on held-out rows, less what the test costs."""
    usual = stress.balanced.value if stress.balanced else 0
    cause = stress.status.cause
    worst: dict[str, Cost] = {}
    for each in sorted(stress.costs, key=lambda each: -each.balanced.value):
        if each.role in ("required", "holding", "handful", "word") or each == cause:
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

    order = ("required", "alone", "holding", "handful", "word", "weak", "suspect", "style")
    return [
        bar(each)
        for each in sorted(worst.values(), key=lambda c: (c.group == REST) + order.index(c.role))
    ]
