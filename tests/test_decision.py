"""The rule that passes or fails a model."""

import numpy as np
import pytest
from toys import labelled

from benchmarks.gate_errors import decisions
from huaslim.data.intervals import Interval, paired_drop
from huaslim.data.splits import stratified_order
from huaslim.predictors.functions import FunctionPredictor
from huaslim.stress.costs import edit_costs
from huaslim.stress.decision import decide
from huaslim.stress.edits import Case, StressTest
from huaslim.stress.suite import Suite

ONE_LABEL = np.array([1.0])


@pytest.mark.parametrize(
    ("drops", "expected"),
    [
        ([Interval(0.01, -0.01, 0.03)], "pass"),
        ([Interval(0.01, -0.01, 0.031)], "untested"),
        ([Interval(0.07, 0.03, 0.11)], "untested"),
        ([Interval(0.07, 0.031, 0.11)], "fail"),
        ([Interval(0, 0, 0.01), Interval(0, -0.2, 0.2)], "untested"),
        ([Interval(0, -0.2, 0.2), Interval(0.07, 0.04, 0.1)], "fail"),
    ],
)
def test_only_a_whole_interval_decides(drops, expected):
    assert decide(drops, 0.03) == expected


def test_no_loss_in_n_rows_is_bounded_as_by_hand():
    # Clopper and Pearson: (1 - p)^100 = 0.025.
    drop = paired_drop(np.zeros(100), np.zeros(100, int), ONE_LABEL)
    assert drop == pytest.approx((0, -0.03622, 0.03622), abs=1e-5)


def test_ten_losses_in_a_hundred_have_the_exact_interval():
    # Tables give 4.90% to 17.62%. Below, the 3.62% that might have been gained joins in.
    drop = paired_drop(np.repeat([1.0, 0], [10, 90]), np.zeros(100, int), ONE_LABEL)
    assert drop == pytest.approx((0.1, 0.1 - np.hypot(0.0510, 0.0362), 0.1762), abs=1e-4)


def test_each_label_counts_by_its_share():
    losses, labels = np.array([1.0, 1, 1, 0, 0, 0, 0, 0]), np.repeat([0, 1], 4)
    assert paired_drop(losses, labels, np.array([0.8, 0.2])).value == pytest.approx(0.6)


def test_a_label_without_rows_may_lose_them_all():
    assert paired_drop(np.zeros(900), np.zeros(900, int), np.array([0.5, 0.5])).high > 0.5


@pytest.mark.parametrize(
    ("rows", "skew", "labels", "noise", "drop", "rare", "wrong"),
    [
        (100, 1, 2, 0.05, 0, False, "fail"),
        (300, 1, 2, 0.05, 0, False, "fail"),
        (1_000, 1, 20, 0.1, 0.03, False, "fail"),
        (300, 1, 2, 0, 0.07, False, "pass"),
        (1_000, 1, 2, 0.02, 0.031, False, "pass"),
        (274, 26, 2, 0, 0.2, True, "pass"),  # 40% of 10 rows
        (10_000, 60, 2, 0, 0.031, True, "pass"),
    ],
)
def test_at_most_5_in_100_are_decided_wrongly(rows, skew, labels, noise, drop, rare, wrong):
    found = decisions(rows, skew, labels, noise, drop, rare, runs=200)
    assert len(found) == 200
    assert found.count(wrong) <= 10


def test_plain_cases_are_decided():
    assert decisions(2_000, 1, 2, 0.02, 0, False, runs=40).count("pass") >= 36
    assert decisions(300, 1, 2, 0.02, 0.2, False, runs=40).count("fail") >= 36


@pytest.mark.parametrize(("lost", "gained"), [(0.265, 0.235), (0.45, 0.42), (0.05, 0.02)])
def test_the_interval_covers_the_drop_of_a_noisy_model_too(lost, gained):
    draws = np.random.default_rng(0).choice(
        [1.0, -1, 0], (600, 2_000), p=[lost, gained, 1 - lost - gained]
    )
    drops = [paired_drop(losses, np.zeros(2_000, int), ONE_LABEL) for losses in draws]
    assert 0.94 <= np.mean([drop.low <= lost - gained <= drop.high for drop in drops]) <= 0.985


@pytest.mark.parametrize("lost", [0, 1])
def test_a_first_look_does_not_miss_a_cost_on_the_one_large_label(lost):
    """The edit turns every other row of that label, which has four fifths of the rows."""
    labels = ["large"] * 800 + [f"small{n}" for n in range(40)] * 5
    rows = labelled([f"{label} {n}" for n, label in enumerate(labels)], labels)
    sample = rows.take(stratified_order(rows.label_ids()))
    turned = np.flatnonzero(np.array(sample.labels) == "large")[lost::2]
    cases = [
        Case(n, (f"small0 {n} edited" if n in turned else f"{row[0]} edited",), row)
        for n, row in enumerate(sample.rows)
    ]
    model = FunctionPredictor("rule", lambda texts: [text.split()[0] for text in texts])
    tests = [(StressTest("a name", "transplant", False, cases), "suspect")]
    suite = Suite(rows.classes, rows, sample, [])
    (cost,) = edit_costs(model.matched(rows.classes), tests, suite, 0.03)
    assert cost.decision == "fail"
