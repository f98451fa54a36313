"""Where a model leans on something that is not a word: asking it what that is."""

from collections.abc import Mapping
from dataclasses import replace

from huaslim.data.examples import Examples
from huaslim.findings.causes import possible_causes, with_causes
from huaslim.findings.groups import Feature, Group, regrouped, shortcuts_in, with_rest
from huaslim.predictors.predictor import Predictor
from huaslim.stress.edits import ROWS_FOR_A_WORD, TOGETHER, stress_tests
from huaslim.stress.result import StressResult, run_tests
from huaslim.stress.suite import Suite, rows_to_score

_ASKED = 6  # single marks and symbols, of those that a linear imitation of the model leans on most


def with_narrowed_causes(
    found: list[Group],
    suite: Suite,
    stress: StressResult,
    model: Predictor,
    train: Examples,
    reliance: Mapping[Feature, float],
) -> list[Group]:
    """`found`, which has no marks applied, with what the model leans on as shortcuts."""
    if not (rest := stress.rest) or not rest.costs(stress.max_drop) or model.budget:
        return found
    causes, outcomes = possible_causes(suite.groups), stress.by_group()
    strongest = dict.fromkeys(causes[f] for f in sorted(causes, key=lambda f: -reliance[f]))
    names = [name for name in strongest if name not in outcomes][:_ASKED]
    sample = suite.sample.take(range(min(len(suite.sample), ROWS_FOR_A_WORD)))
    apart = [
        replace(g, mark=None).with_evidence(suspicion="")
        for g in regrouped(suite.groups, causes.get)
    ]
    tests = [test for test in stress_tests(apart, train, sample, names) if test.group in names]
    scored = rows_to_score(suite.held_out, model)
    outcomes |= run_tests(model, tests, sample, scored, suite.classes, stress.max_drop).by_group()
    costs = {name: each.judged.value for name, each in outcomes.items() if each.judged.low > 0}
    chosen = {name for name in strongest if costs.get(name, 0) > stress.max_drop}
    found = with_causes(found, chosen, train) if chosen else found
    listed = [group.name for group in shortcuts_in(found) if group.family != "identity"]
    is_named = max(costs.get(name, 0) for name in (*listed, TOGETHER)) > rest.judged.value / 2
    return found if is_named else with_rest(found, train.classes[0])
