"""The gate's error rates, by simulation: python -m benchmarks.gate_errors [RUNS]

A rule of known truth takes two tests that it must pass, and four of single shortcuts. In the first,
the shortcuts turn a share of its right answers, in every label or in the rarest alone. Noise turns
any answer, before or after an edit. The two tests of a model's words are simulated after that.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

from huaslim.data.splits import stratified_order
from huaslim.stress.decision import MAX_DROP, Decision, Plan, looks_up_to, measure
from huaslim.stress.edits import MOST_ROWS, ROWS_ALONE
from huaslim.stress.words import INSERTIONS, lost_lead, turned_share

ROWS, SKEWS, LABELS, NOISES = (100, 300, 1_000, 10_000), (1, 60), (2, 20), (0, 0.02, 0.1, 0.3)
DROPS = (0, MAX_DROP, 0.031, 0.07, 0.2)  # the hardest cases lie just on either side of the limit
REQUIRED, TESTS = 2, 6


def decisions(
    rows: int, skew: int, labels: int, noise: float, drop: float, rare: bool, runs: int
) -> list[Decision]:
    """`drop` is the true drop in balanced accuracy. With `rare`, one label bears all of it."""
    random = np.random.default_rng(
        [rows, skew, labels, round(1e3 * noise), round(1e3 * drop), rare]
    )
    shares = np.r_[1 / skew, np.ones(labels - 1)]
    counts = np.maximum(np.round(rows * shares / shares.sum()), 1).astype(int)
    gold = np.repeat(np.arange(labels), counts)
    gold = gold[stratified_order(gold)[:MOST_ROWS]]
    turned = drop / (1 - 2 * noise) * (labels * (gold == 0) if rare else 1)
    if rare and not 0 < np.max(turned) <= 1:
        return []  # one label cannot lose that much
    plans = [Plan(looks_up_to(len(gold)), MAX_DROP, True, True)] * REQUIRED
    plans += [Plan(looks_up_to(min(len(gold), ROWS_ALONE), [100]), MAX_DROP, False, True)] * (
        TESTS - REQUIRED
    )
    found: list[Decision] = []
    for _ in range(runs):
        control, edited = random.random((2, TESTS, len(gold))) >= noise
        edited[0] ^= random.random(len(gold)) < turned
        losses = control.astype(float) - edited
        results = measure(
            lambda test, first, losses=losses: losses[test, :first],  # type: ignore[misc]
            *(plans, gold, counts / counts.sum(), MAX_DROP),
        )
        each = {result.decision for result in results if result}
        found.append("fail" if "fail" in each else "untested" if "untested" in each else "pass")
    return found


def handful_decisions(
    rows: int, labels: int, accuracy: float, lost: float, runs: int
) -> list[Decision]:
    """Without its top words, the rule guesses in that share of the rows."""
    random, gold, found = (
        np.random.default_rng([rows, labels]),
        np.arange(rows) % labels,
        list[Decision](),
    )
    for _ in range(runs):
        before = random.random(rows) < accuracy
        after = np.where(random.random(rows) < lost, random.random(rows) < 1 / labels, before)
        looks = looks_up_to(rows)
        each = (lost_lead(before[:n], after[:n], gold[:n], len(looks))[0] for n in looks)
        found.append(next((decision for decision in each if decision != "untested"), "untested"))
    return found


def word_decisions(turns: float, runs: int) -> list[Decision]:
    found = list[Decision]()
    for turned in np.random.default_rng(0).random((runs, INSERTIONS[-1])) < turns:
        each = (turned_share(turned[:n], n == INSERTIONS[-1]) for n in INSERTIONS)
        found.append(next(decision for decision in each if decision != "untested"))
    return found


def word_errors(runs: int) -> dict[str, float]:
    """In percent, in the worst setting."""
    settings = [*product((100, 300, 1_000, 5_000), LABELS, (0.75, 0.95))]
    each = {
        "a handful carries 70% of the lead, and passes": [
            handful_decisions(*s, 0.7, runs).count("pass") for s in settings
        ],
        "it carries 50%, and needs a mark": [
            handful_decisions(*s, 0.5, runs).count("fail") for s in settings
        ],
        "a word turns 97% of the answers, and passes": [word_decisions(0.97, runs).count("pass")],
        "it turns 80%, and needs a mark": [word_decisions(0.8, runs).count("fail")],
    }
    return {name: 100 * max(counts) / runs for name, counts in each.items()}


def simulate(runs: int) -> pd.DataFrame:
    cells = []
    for cell in product(ROWS, SKEWS, LABELS, NOISES, DROPS, (False, True)):
        if found := decisions(*cell, runs):
            cells.append(
                [*cell[:-1], *(100 * found.count(d) / runs for d in ("pass", "fail", "untested"))]
            )
    return pd.DataFrame(
        cells, columns=["rows", "skew", "labels", "noise", "drop", "pass", "fail", "untested"]
    )


def summary(cells: pd.DataFrame) -> pd.DataFrame:
    """Each error rate is that of the worst cell, and each untested share a mean over cells."""

    def over(chosen: pd.Series, column: str, how: str) -> pd.Series:
        return cells[chosen].groupby(["rows", "skew"])[column].agg(how)

    drop = cells["drop"]
    columns = {
        "false passes": over(drop > MAX_DROP, "pass", "max"),
        "false fails": over(drop <= MAX_DROP, "fail", "max"),
        **{
            f"untested: sound, noise {n:.0%}": over(
                (drop == 0) & (cells["noise"] == n), "untested", "mean"
            )
            for n in NOISES
        },
        **{
            f"untested: drop {100 * d:.0f}": over(drop == d, "untested", "mean") for d in DROPS[-2:]
        },
    }
    return pd.DataFrame(columns).round(1).reset_index()


if __name__ == "__main__":
    every = simulate(count := int(sys.argv[1]) if sys.argv[1:] else 500)
    print(f"{len(every)} cells. In percent:\n\n{summary(every).to_markdown(index=False)}")
    print(pd.Series(word_errors(count)).to_string())
