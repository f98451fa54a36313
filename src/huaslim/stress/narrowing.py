"""Where a model leans on something that is not a word: asking it what that is."""

from huaslim.data.examples import Examples
from huaslim.findings.causes import possible_causes, with_causes
from huaslim.findings.groups import REST, Group, regrouped, with_rest
from huaslim.predictors.predictor import Predictor
from huaslim.stress.costs import Cost, edit_costs
from huaslim.stress.edits import Edits
from huaslim.stress.reliance import reliance_on
from huaslim.stress.status import StressResult
from huaslim.stress.suite import Suite

_ASKED = 10  # forms and single marks, of those that a linear imitation of the model leans on most


def has_unnamed_cause(stress: StressResult) -> bool:
    return any(each.group == REST and each.decision == "fail" for each in stress.costs)


def causes_of(suite: Suite, model: Predictor, donors: Examples, max_drop: float) -> list[Cost]:
    """The forms, numbers and marks that are no listed shortcut, and cost the model too much."""
    reliance = reliance_on(suite.groups, donors, suite.held_out, model)
    causes = possible_causes(suite.groups)
    # A place where numbers stand comes before the many numbers that stand there.
    strongest = sorted(causes, key=lambda each: (each.kind != "value", -reliance.get(each, 0)))
    names = [*dict.fromkeys(causes[feature] for feature in strongest)][:_ASKED]
    edits = Edits(groups := regrouped(suite.groups, causes.get), donors, suite.sample)
    tests = [test for group in groups if group.name in names for test in edits.alone(group)]
    costs = edit_costs(model, [(test, "alone") for test in tests], suite, max_drop)
    return [each for each in costs if each.decision != "pass"]


def with_named_causes(
    found: list[Group], stress: StressResult, causes: list[Cost], train: Examples
) -> list[Group]:
    """`found`, which has no marks applied, with these causes as shortcuts. If they and the other
    shortcuts explain too little, everything but the words is listed as one item."""
    found = with_causes(found, {each.group for each in causes}, train) if causes else found
    identities = {group.name for group in found if group.family == "identity"}
    named = (
        c for c in (*stress.costs, *causes) if c.can_fail and c.group not in (REST, *identities)
    )
    explained = max((each.judged.value for each in named if each.judged.low > 0), default=0)
    is_named = explained > stress.by_group()[REST].judged.value / 2
    return found if is_named else with_rest(found, train.classes[0])
