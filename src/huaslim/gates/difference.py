"""Two models on the same stress tests."""

from typing import NamedTuple

from huaslim.data.intervals import Interval, paired_drop
from huaslim.predictors.predictor import Predictor
from huaslim.stress.status import StressResult
from huaslim.stress.suite import Suite


class ModelDifference(NamedTuple):
    """The first model's figure less the second's, with a paired interval."""

    accuracy: Interval
    drops: dict[tuple[str, str], Interval]  # by group and edit, for the suspects


def difference(
    suite: Suite,
    models: tuple[Predictor, Predictor],
    results: tuple[StressResult, StressResult],
) -> ModelDifference:
    scored = models[0].to_score(suite.held_out)
    gains = models[0].is_right(scored).astype(int) - models[1].is_right(scored)
    first, second = (
        {(each.group, each.edit): each.losses for each in stress.costs if each.can_fail}
        for stress in results
    )
    labels, shares, drops = suite.labels, suite.shares, {}
    for test in (test for test in first if test in second):
        rows = min(len(first[test]), len(second[test]))
        # Two models' losses can differ by 2, and an interval is for those from -1 to 1.
        halves = (first[test][:rows] - second[test][:rows]) / 2
        drops[test] = Interval(*(2 * end for end in paired_drop(halves, labels[:rows], shares)))
    return ModelDifference(paired_drop(gains, scored.label_ids(suite.classes), shares), drops)
