"""All that is measured of one model on a task's held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.scores import constant_prediction_warnings
from huaslim.findings.families.values import REGEX
from huaslim.findings.groups import Group, features_of
from huaslim.findings.settings import FinderSettings
from huaslim.predictors.predictor import Predictor
from huaslim.stress.probes import Probed, run_probes
from huaslim.stress.running import run_suite
from huaslim.stress.status import StressResult, status_of
from huaslim.stress.suite import Suite


@dataclass(frozen=True)
class Assessment:
    stress: StressResult
    rows: Examples  # the held-out rows that were scored
    right: Array | None = None  # for each of them; with none, no model was tested
    probes: list[Probed] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def assess(
    model: Predictor | None,
    suite: Suite,
    finder: FinderSettings,
    max_drop: float,
    *,
    is_unseen: bool = True,
) -> Assessment:
    """`is_unseen` says that the model was not trained on the held-out rows."""
    if model is None:
        return Assessment(StressResult(status_of([], ["no model was tested"])), suite.held_out)
    rows = model.to_score(suite.held_out)
    stress = run_suite(suite, model, max_drop, is_unseen=is_unseen)
    words = _words_among(finder.spurious, suite.groups)
    probes, skipped = run_probes(model, suite.sample.rows, words, finder.identity)
    warnings = constant_prediction_warnings(
        model(rows.rows).argmax(1), model.classes, "held-out rows"
    )
    if skipped:
        warnings.append(f"the budget did not reach the probes of {', '.join(skipped)}")
    return Assessment(stress, rows, model.is_right(rows), probes, warnings)


def _words_among(entries: Sequence[str], groups: Sequence[Group]) -> list[str]:
    """Of a word list, which may also name groups, families and patterns."""
    others = {name for group in groups for name in (group.name.lower(), group.family)}
    others -= {feature.name for feature in features_of(groups) if feature.is_worded}
    return [
        each for each in entries if each.lower() not in others and not each.startswith(("[", REGEX))
    ]
