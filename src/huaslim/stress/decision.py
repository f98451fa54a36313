"""The rule that passes or fails a model. `benchmarks/gate_errors.py` measures its error rates.

Each stress test gives each row a loss: 1 if the model is right after the control edit and wrong
after the real one, -1 if it is the other way round, and else 0. A test's drop is the mean loss,
once with the labels in their own shares (accuracy) and once in equal shares (balanced accuracy).
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from huaslim.core.arrays import Array
from huaslim.data.intervals import Interval, largest, paired_drop

Decision = Literal["pass", "fail", "untested"]
ALARM, MAX_DROP = 0.10, 0.03  # drops in accuracy
_LOOKS = (100, 400, 1_600)  # rows. Most tests are settled early, and then ask about no more.


def decide(drops: Sequence[Interval], max_drop: float) -> Decision:
    worst = largest(drops)
    if worst.low > max_drop:
        return "fail"
    if worst.high <= max_drop:
        return "pass"
    return "untested"


def drops_of(
    losses: Array, labels: Array, shares: Array, tests: float = 1, looks: int = 1, copies: float = 1
) -> tuple[Interval, Interval]:
    """In accuracy and in balanced accuracy. The losses are those of the first rows."""
    equal, labels = np.full(len(shares), 1 / len(shares)), labels[: len(losses)]
    plain, balanced = (
        paired_drop(losses, labels, each, 2 * tests, looks, copies) for each in (shares, equal)
    )
    return plain, balanced


def looks_up_to(rows: int, earlier: Sequence[int] = _LOOKS) -> list[int]:
    """Each look widens the intervals, so one that would save few rows is left out."""
    return sorted({rows, *(count for count in earlier if 2 * count <= rows)})


class Plan(NamedTuple):
    looks: Sequence[int]  # the rows that it has had after each
    limit: float
    must_pass: bool  # if not, it counts only where it is significantly above its limit
    can_fail: bool  # the model, which then needs no further test
    only_if_sure: bool = False  # it counts only where it is surely above the allowed drop, too


class Measured(NamedTuple):
    losses: Array  # on each of the first rows
    accuracy: Interval
    balanced: Interval
    decision: Decision


def measure(
    losses_of: Callable[[int, int], Array],
    plans: Sequence[Plan],
    labels: Array,
    shares: Array,
    max_drop: float,
) -> list[Measured | None]:
    """`losses_of(test, rows)` runs a test on the first rows, or on those that a budget allows.

    After a first look at all, the costliest go on for as long as they could change the outcome.
    """

    def look(test: int, rows: int) -> Measured | None:
        if not len(losses := losses_of(test, rows)):
            return None
        plan = plans[test]
        # A test that must pass cannot do so at the first of several looks, so that one is free.
        passing = max(len(plan.looks) - 1, 1)
        drops = drops_of(losses, labels, shares, len(plans) * len(plan.looks) / passing, passing)
        worst, decision = largest(drops), decide(drops, max_drop)
        if plan.must_pass and decision == "pass" and len(losses) <= plan.looks[0] < plan.looks[-1]:
            decision = "untested"
        elif (not plan.must_pass and (worst.low <= 0 or worst.value <= plan.limit)) or (
            plan.only_if_sure and decision == "untested"
        ):
            decision = "pass"
        return Measured(losses, *drops, decision)

    def size(test: int) -> float:
        return float(found.losses.mean()) if (found := results[test]) else -1

    def matters(test: int, rows: int) -> bool:
        plan, found = plans[test], results[test]
        if not found or found.decision == "fail" or (plan.must_pass and found.decision == "pass"):
            return False
        if any(
            r and r.decision == "fail" and p.can_fail for p, r in zip(plans, results, strict=True)
        ):
            return plan.can_fail and size(test) >= ALARM and rows <= _LOOKS[1]  # to name it
        # The labels take turns in the rows, so their mean hides a loss on the commonest.
        is_large = max(size(test), found.accuracy.value) > plan.limit / 2
        return (plan.must_pass and can_pass) or is_large

    results = [look(test, plan.looks[0]) for test, plan in enumerate(plans)]
    can_pass = True
    for test in sorted(range(len(plans)), key=lambda test: -size(test)):
        for rows in plans[test].looks[1:]:
            if matters(test, rows):
                results[test] = look(test, rows) or results[test]
        can_pass &= bool((found := results[test]) and found.decision == "pass")
    return results


def rows_to_settle(
    each_test: Sequence[Array], labels: Array, shares: Array, max_drop: float
) -> int | None:
    """How many rows would give a pass or a fail at the rates seen, if a hundred times these do."""
    for copies in np.geomspace(1.1, 100, 48):
        looks = max(len(looks_up_to(rows := int(copies * len(each_test[0])))) - 1, 1)
        drops = [
            d
            for losses in each_test
            for d in drops_of(losses, labels, shares, len(each_test), looks, copies)
        ]
        if decide(drops, max_drop) != "untested":
            return int(float(f"{rows:.2g}"))
    return None
