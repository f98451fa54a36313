"""The rule that passes or fails a model. `benchmarks/gate_errors.py` measures its error rates.

Each stress test gives each row a loss: 1 if the model is right after the control edit and wrong
after the real one, -1 if it is the other way round, and else 0. A test's drop is the mean loss,
once with the labels in their own shares (accuracy) and once in equal shares (balanced accuracy).
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

from huaslim.core.arrays import Array

Decision = Literal["pass", "fail", "untested"]
ALPHA = 0.025  # for each end of a 95% interval
ALARM, MAX_DROP = 0.10, 0.03  # drops in accuracy
_LOOKS = (100, 400, 1_600)  # rows. Most tests are settled early, and then ask about no more.
_DRAWS = 2_000  # fifty of them lie beyond each end of an interval


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    def __neg__(self) -> "Interval":
        return Interval(-self.value, -self.high, -self.low)


def largest(drops: Sequence[Interval]) -> Interval:
    """The largest drop, with a 95% interval."""
    return Interval(*map(max, zip(*drops, strict=True))) if drops else Interval(0.0, 0.0, 0.0)


def decide(drops: Sequence[Interval], max_drop: float) -> Decision:
    worst = largest(drops)
    if worst.low > max_drop:
        return "fail"
    if worst.high <= max_drop:
        return "pass"
    return "untested"


def paired_drop(
    losses: Array, labels: Array, shares: Array, tests: float = 1, looks: int = 1, copies: float = 1
) -> Interval:
    """The mean loss with each label weighted by its share, and its interval.

    Any of the tests can fail a model, so the lower end has Bonferroni's correction. All of them
    must agree to pass one, so the upper end needs none. `copies` asks what that many times the
    rows would show.
    """
    counts = np.bincount(labels, minlength=len(shares))
    weights = (shares / counts.clip(1))[labels]
    down, up = ALPHA / looks / tests, ALPHA / looks
    lost = _share(losses.clip(0), weights, down, up, copies)
    gained = _share((-losses).clip(0), weights, up, down, copies)
    # They are joined as in Newcombe (1998). No row is both lost and gained, so they are correlated.
    rests = max((1 - lost.value) * (1 - gained.value), 1e-12)
    opposed = min(np.sqrt(lost.value * gained.value / rests), 1)

    def joined(first: float, second: float) -> float:
        return float(np.sqrt(first**2 + second**2 + 2 * opposed * first * second))

    value, unseen = lost.value - gained.value, shares[counts == 0].sum()  # which may all be lost
    low = value - joined(lost.value - lost.low, gained.high - gained.value)
    high = value + joined(lost.high - lost.value, gained.value - gained.low) + unseen
    return Interval(value, float(max(low, -1)), float(min(high, 1)))


def accuracy_of(right: Array, labels: Array | None = None) -> Interval:
    """With its interval. With `labels`, it is balanced accuracy."""
    kinds = np.unique(np.zeros(len(right)) if labels is None else labels, return_inverse=True)[1]
    weights = 1 / (np.bincount(kinds)[kinds] * (kinds.max() + 1))
    hits, misses = (_share(each, weights, ALPHA, ALPHA, 1) for each in (1.0 * right, 1.0 - right))
    return Interval(round(hits.value, 12), 1 - misses.high, hits.high)


def macro_f1_of(gold: Array, said: Array) -> Interval:
    """From [rows, labels] twice, over the labels that the rows have.

    The interval is a Bayesian bootstrap's. As in Clopper and Pearson's, each label is supposed to
    have one more miss for the lower end, and one more hit for the upper.
    """
    present, random = gold.any(0), np.random.default_rng(0)
    cells = np.hstack([(gold & said)[:, present], (gold ^ said)[:, present]])
    kinds, counts = np.unique(cells, axis=0, return_counts=True)

    def score(weights: Array, more_hits: Array | int = 0, more_errors: Array | int = 0) -> Array:
        hits, errors = np.split(weights @ kinds, 2, axis=-1)
        twice = 2 * (hits + more_hits)
        return np.asarray((twice / (twice + errors + more_errors)).mean(-1))

    drawn = random.gamma(counts, size=(_DRAWS, len(counts)))
    one_more = random.exponential(size=(_DRAWS, present.sum()))
    low = np.quantile(score(drawn, more_errors=one_more), ALPHA)
    high = np.quantile(score(drawn, more_hits=one_more), 1 - ALPHA)
    return Interval(float(score(counts)), float(low), float(high))


def _share(events: Array, weights: Array, down: float, up: float, copies: float) -> Interval:
    """Clopper and Pearson's interval on effective counts. For the upper end, one more event is
    supposed in the heaviest row (Fay and Feuer 1997), so a rare label cannot pass unseen."""
    share, squares, heaviest = (
        events @ weights,
        events**2 @ weights**2 / copies,
        weights.max() / copies,
    )
    rest, low = max(1 - share, 1e-12), 0.0
    if share:
        unit = squares / share
        low = betaincinv(share / unit, rest / unit + 1, down)
    unit = (squares + heaviest**2) / (share + heaviest)
    high = betaincinv((share + heaviest) / unit, rest / unit, 1 - up)
    return Interval(float(share), float(low), float(high))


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
        return (plan.must_pass and can_pass) or size(test) > plan.limit / 2

    results, can_pass = [look(test, plan.looks[0]) for test, plan in enumerate(plans)], True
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
