"""The rule that passes or fails a model. `benchmarks/gate_errors.py` measures its error rates.

Each stress test gives each row a loss: 1 if the model is right after the control edit and wrong
after the real one, -1 if it is the other way round, and else 0. A test's drop is the mean loss,
once with the labels in their own shares (accuracy) and once in equal shares (balanced accuracy).
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

from huaslim.core.arrays import Array

Decision = Literal["pass", "fail", "untested"]
ALPHA = 0.025  # for each end of a 95% interval
ALARM, MAX_DROP = 0.10, 0.03  # drops in accuracy
FIRST_LOOK = 300  # rows. They settle most tests, so the model is seldom asked about the rest.
_DRAWS = 2_000  # fifty of them lie beyond each end of an interval
_LONGER = 3  # times the rows, where there was no time for those at first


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
    losses: Array, labels: Array, shares: Array, tests: int = 1, looks: int = 1, copies: float = 1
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


class Measured(NamedTuple):
    """One test's loss on each of the first rows, and what that comes to."""

    losses: Array
    accuracy: Interval
    balanced: Interval


def _measured(
    losses: Array, labels: Array, shares: Array, tests: int, looks: int, copies: float = 1
) -> Measured:
    equal = np.full(len(shares), 1 / len(shares))
    own = labels[: len(losses)]
    drops = (paired_drop(losses, own, each, 2 * tests, looks, copies) for each in (shares, equal))
    return Measured(losses, *drops)


def drops_in(results: Sequence[Measured]) -> list[Interval]:
    return [drop for each in results for drop in (each.accuracy, each.balanced)]


def measure(
    losses_of: Callable[[int, int], Array],
    tests: int,
    labels: Array,
    shares: Array,
    max_drop: float,
    afford: Callable[[int, int, int], int] = lambda test, done, wanted: wanted,
    *,
    has_failed: bool = False,
    decides: bool = True,
) -> list[Measured]:
    """`losses_of(test, rows)` runs a test on the first rows, and `afford` says how many of those
    that are wanted there is time for. After a first look, the tests that are still open go on,
    the costliest first, for as long as they could change the outcome."""
    usual = min(FIRST_LOOK, len(labels))
    firsts = [afford(test, 0, usual) for test in range(tests)]
    last = len(labels) if decides else usual
    plans = [sorted({rows, min(_LONGER * rows, usual), last}) for rows in firsts]

    def look(test: int, rows: int) -> Measured:
        return _measured(losses_of(test, rows), labels, shares, tests, len(plans[test]))

    def state(test: int) -> Decision:
        return decide(drops_in([results[test]]), max_drop)

    def size(test: int) -> float:
        return largest(drops_in([results[test]])).value

    results, can_pass = [look(test, rows) for test, rows in enumerate(firsts)], decides
    for test in sorted(range(tests), key=lambda test: -size(test)):
        for done, wanted in pairwise(plans[test]):
            if has_failed or (decides and "fail" in map(state, range(tests))):
                matters = decides and size(test) >= ALARM and done == firsts[test]  # to name it
            else:
                matters = can_pass or size(test) > max_drop
            if matters and state(test) == "untested":
                results[test] = look(
                    test, max(afford(test, done, wanted), len(results[test].losses))
                )
        can_pass &= state(test) == "pass"
    return results


def rows_to_settle(
    results: Sequence[Measured], labels: Array, shares: Array, max_drop: float
) -> int | None:
    """How many rows would give a pass or a fail at the rates seen, if a hundred times these do."""
    for copies in np.geomspace(1.1, 100, 48):
        looks = 1 + (copies * len(labels) > FIRST_LOOK)
        larger = [
            _measured(each.losses, labels, shares, len(results), looks, copies) for each in results
        ]
        if decide(drops_in(larger), max_drop) != "untested":
            return int(float(f"{copies * len(labels):.2g}"))
    return None
