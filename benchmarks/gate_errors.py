"""The gate's error rates, by simulation: python -m benchmarks.gate_errors [RUNS]

A rule of known truth takes four stress tests. In one, a shortcut turns a share of its right
answers, in every label or in the rarest alone. Noise turns any answer, before or after an edit.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

from huaslim.data.splits import stratified_order
from huaslim.stress.decision import Decision, decide, drops_in, measure
from huaslim.stress.edits import MOST_ROWS
from huaslim.stress.result import MAX_DROP

ROWS, SKEWS, LABELS, NOISES = (100, 300, 1_000, 10_000), (1, 60), (2, 20), (0, 0.02, 0.1, 0.3)
DROPS = (0, MAX_DROP, 0.031, 0.07, 0.2)  # the hardest cases lie just on either side of the limit
TESTS = 4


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
    found = []
    for _ in range(runs):
        control, edited = random.random((2, TESTS, len(gold))) >= noise
        edited[0] ^= random.random(len(gold)) < turned
        losses = control.astype(float) - edited
        results = measure(
            lambda test, first, losses=losses: losses[test, :first],  # type: ignore[misc]
            *(TESTS, gold, counts / counts.sum(), MAX_DROP),
        )
        found.append(decide(drops_in(results), MAX_DROP))
    return found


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
    every = simulate(int(sys.argv[1]) if sys.argv[1:] else 500)
    print(f"{len(every)} cells. In percent:\n\n{summary(every).to_markdown(index=False)}")
