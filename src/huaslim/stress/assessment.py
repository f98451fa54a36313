"""All that is measured of one model on a task's held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.scores import constant_prediction_warnings
from huaslim.data.words import split_words
from huaslim.findings.groups import Feature, Group, features_of, names_of, regrouped
from huaslim.findings.named import word_groups
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.predictors.predictor import Predictor
from huaslim.stress.costs import Cost
from huaslim.stress.probes import Probed, run_probes
from huaslim.stress.reliance import by_reliance
from huaslim.stress.running import run_suite
from huaslim.stress.status import StressResult, status_of
from huaslim.stress.suite import Suite


@dataclass(frozen=True)
class Assessment:
    groups: Sequence[Group]
    stress: StressResult
    rows: Examples  # the held-out rows that were scored
    relied_on: Sequence[str]  # the groups that are no shortcuts, the most relied on first
    right: Array | None = None  # for each of them; with none, no model was tested
    probes: list[Probed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def assess(
    model: Predictor | None,
    suite: Suite,
    finder: FinderSettings,
    privacy: Privacy,
    max_drop: float,
    *,
    is_unseen: bool = True,
) -> Assessment:
    """`is_unseen` says that the model was not trained on the held-out rows."""
    relied_on = names_of(by_reliance(suite.groups, suite.reliance))
    if model is None:
        untested = StressResult(status_of([], ["no model was tested"]))
        return Assessment(suite.groups, untested, suite.held_out, relied_on)
    rows = model.to_score(suite.held_out)
    stress = run_suite(suite, model, max_drop, is_unseen=is_unseen)
    shown = {f.name for f in features_of(suite.groups) if f.is_worded and privacy.shows(f)}
    words = [entry for entry in finder.spurious if " ".join(split_words(entry)) in shown]
    identities = [term for term in finder.identity if privacy.shows(Feature(term, "word"))]
    probes, skipped = run_probes(model, suite.sample.rows, words, identities)
    warnings = constant_prediction_warnings(
        model(rows.rows).argmax(1), model.classes, "held-out rows"
    )
    if skipped:
        warnings.append(f"the budget did not reach the probes of {', '.join(skipped)}")
    return Assessment(suite.groups, stress, rows, relied_on, model.is_right(rows), probes, warnings)


def with_the_models_words(assessment: Assessment, train: Examples, privacy: Privacy) -> Assessment:
    """Each word that a test names gets a group, so that it can be shown and marked, and the test
    then calls it by that group's name. One that may not be shown gets none."""
    groups, stress, rows = assessment.groups, assessment.stress, train + assessment.rows
    words = {*stress.top_words, *(each.group for each in stress.costs if each.role == "word")}
    features = features_of(groups)
    added = [*word_groups([*words - {each.name for each in features}], rows)]
    shown = words - {f.name for f in (*features, *features_of(added)) if not privacy.shows(f)}
    groups = [*groups, *(group for group in added if group.name in shown)]
    shared = {*features_of(group for group in groups if len(group.features) > 1)}
    groups = regrouped(
        groups, lambda f: f.name if f.name in shown and f.is_worded and f in shared else None
    )
    names = dict.fromkeys(words - shown, "a word that --no-examples hides") | {w: w for w in shown}
    names |= {g.features[0].name: g.name for g in groups if len(g.features) == 1}

    def named(cost: Cost) -> Cost:
        group = names[cost.group] if cost.role == "word" else cost.group
        return replace(cost, group=group, words=[*dict.fromkeys(names[w] for w in cost.words)])

    status = stress.status._replace(cause=stress.status.cause and named(stress.status.cause))
    stress = replace(stress, costs=[*map(named, stress.costs)], status=status)
    return replace(assessment, groups=groups, stress=stress)
