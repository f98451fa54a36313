"""A model put to a suite's tests, and to the tests of its own words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from huaslim.core.messages import listed
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.intervals import accuracy_of
from huaslim.data.scores import balanced_accuracy, label_mix_up
from huaslim.findings.groups import REST, names_of
from huaslim.predictors.predictor import OverBudget, Predictor
from huaslim.stress.costs import Cost, edit_costs, where_it_reads
from huaslim.stress.decision import MAX_DROP, rows_to_settle
from huaslim.stress.edits import MOST_ROWS, StressTest, testable_shortcuts
from huaslim.stress.status import StressResult, status_of
from huaslim.stress.suite import Suite
from huaslim.stress.words import word_costs

_FOR_EDITS = 0.6  # of the budget that the accuracy leaves. The words and the probes get the rest.
_MAY_BE_SEEN = (
    "the model may have been trained on the held-out rows, and a model that has memorised them "
    "survives any test. Audit with --dev and rows that it has not seen, or pass --unseen if it "
    "has not seen these"
)


def run_suite(
    suite: Suite,
    model: Predictor,
    max_drop: float = MAX_DROP,
    *,
    is_unseen: bool = True,
    with_words: bool = True,
) -> StressResult:
    """`is_unseen` says that the model was not trained on the held-out rows."""
    scored, sample = model.to_score(suite.held_out), suite.sample
    answers, gold = model.predict(scored.rows), scored.label_ids(suite.classes)
    right = answers == np.array(scored.labels)
    accuracy, balanced = float(right.mean()), accuracy_of(right, gold)
    lead = balanced.value - 1 / len(scored.classes)
    mix_up = label_mix_up(answers, scored.labels)
    doubts = [mix_up] if mix_up else []
    if len(sample) < SMALLEST_GROUP:
        status = status_of([], [*doubts, f"{len(sample)} held-out rows are too few"])
        return StressResult(status, accuracy, balanced, max_drop=max_drop)
    if lead <= 1 / np.sqrt(len(gold)):
        doubts.append("the model is no better than guessing, so it has nothing to lose")
    is_sensible = not doubts

    tests, notes = where_it_reads(model, suite.tests, sample)
    planned = suite.with_roles(tests, has_new_rows="learned_from" in model.about)
    costs = edit_costs(model.with_share(_FOR_EDITS), planned, suite, max_drop)
    not_tested = _not_tested([test for test, _ in planned], costs, suite)
    if not_tested:
        doubts.append(_why_not_tested(not_tested, costs, model))
    has_failed = status_of(costs, ()).gate == "fail"
    if has_failed and mix_up:
        notes.append(f"Also, {mix_up}.")
    if is_sensible and not has_failed:
        doubts += _broken_by_control(model, tests, costs, sample, lead)
        try:  # to take "not" out of a pair would change its label
            if with_words and not sample.paired:
                costs += word_costs(model, suite)
        except OverBudget:
            doubts.append("the budget did not reach the tests of the model's words. Raise --budget")
    if not costs:
        doubts.append("every test is marked genuine, so nothing is left to pass")
    status = status_of(costs, doubts)
    if status.gate == "pass" and not is_unseen:
        status = status_of(costs, [_MAY_BE_SEEN])
    notes += suite.notes
    result = StressResult(status, accuracy, balanced, costs, max_drop, not_tested, notes)
    return _with_rows_needed(result, suite, has_budget=bool(model.budget))


def _not_tested(planned: Sequence[StressTest], costs: Sequence[Cost], suite: Suite) -> list[str]:
    """The groups of which the budget left a test out, and the shortcuts that no edit reached."""
    left = Counter((t.group, t.edit) for t in planned) - Counter((c.group, c.edit) for c in costs)
    shortcuts, tested = names_of(testable_shortcuts(suite.groups)), {c.group for c in costs}
    return [*dict.fromkeys([*(g for g, _ in left), *(g for g in shortcuts if g not in tested)])]


def _why_not_tested(groups: Sequence[str], costs: Sequence[Cost], model: Predictor) -> str:
    if not costs:
        return "the budget is too small. Raise --budget"
    mend = "Mark those that are evidence as genuine"
    mend += ", or raise --budget" if model.budget else ""
    return f"these groups were not tested: {listed(groups, 8)}. {mend}"


def _with_rows_needed(result: StressResult, suite: Suite, *, has_budget: bool) -> StressResult:
    """Where a test that must be passed has run out of rows."""
    cause = result.status.cause
    if result.status.value != "untested" or not (cause and cause.must_pass):
        return result
    losses = [c.losses for c in result.costs if c.must_pass and len(c.losses) == len(cause.losses)]
    needed = rows_to_settle(losses, suite.labels, suite.shares, result.max_drop)
    # A few rows are always missing from the sample, as repeats of training rows.
    available = len(suite.held_out)
    has_more = len(suite.sample) < 0.9 * min(available, MOST_ROWS) and not has_budget
    return replace(result, rows_needed=needed, rows_available=available if has_more else None)


def _broken_by_control(
    model: Predictor,
    tests: Sequence[StressTest],
    costs: Sequence[Cost],
    sample: Examples,
    lead: float,
) -> Iterator[str]:
    """Then the edit has little left to take, and a small drop says nothing."""
    rows = max((len(each.losses) for each in costs if each.group == REST), default=0)
    if cases := [
        case for test in tests if test.group == REST for case in test.cases if case.row < rows
    ]:
        labels = np.array(sample.labels)[[case.row for case in cases]]
        right = model.predict([case.control for case in cases]) == labels
        if balanced_accuracy(right, labels) - 1 / len(set(labels)) <= lead / 2:
            yield (
                "the model loses over half of its lead over guessing when a text keeps its words "
                "and takes all else from another text of the same label, so it leans on more than "
                "the words"
            )
