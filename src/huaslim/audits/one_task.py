"""One task's findings, put to a model."""

from dataclasses import dataclass
from typing import Any

from huaslim.attention.human import Human
from huaslim.core.messages import recording_warnings, say, warn
from huaslim.data.task import Task
from huaslim.findings.groups import Group
from huaslim.findings.holding import with_holding
from huaslim.findings.marks import Marks
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.predictors.predictor import Predictor
from huaslim.report.attention import measure_attention, words_by_degree
from huaslim.report.new_texts import about_new_texts, labelled_score, labelled_to_score
from huaslim.report.report import Report, report_of
from huaslim.stress.assessment import assess, with_the_models_words
from huaslim.stress.narrowing import causes_of, has_unnamed_cause, with_named_causes
from huaslim.stress.options import StressOptions
from huaslim.stress.running import run_suite
from huaslim.stress.suite import Suite


@dataclass(frozen=True)
class Audited:
    task: Task
    found: list[Group]  # before the marks, with the causes that the model showed
    suite: Suite
    report: Report
    training: dict[str, Any] | None  # the settings of a baseline that was fine-tuned here


@recording_warnings()
def audit_task(
    task: Task,
    found: list[Group],
    marks: Marks,
    model: Predictor | None,
    finder: FinderSettings,
    options: StressOptions,
    privacy: Privacy,
    human: Human,
    *,
    is_unseen: bool,
    by_degree: bool = False,
    to_label: int = 0,
) -> Audited:
    """`is_unseen` is the user's word that the model was not trained on the held-out rows."""
    train, allowed = task.train, options.allowed_drop
    is_unseen |= task.has_unseen_dev or bool(model and model.was_trained_on(train.checksum))

    def suite_of(found: list[Group]) -> Suite:
        groups = marks.applied(found)
        return Suite.of(groups, train, task.held_out, model, options.stress_rows, finder.language)

    listing = None
    if model and by_degree:
        listing = words_by_degree(train, model, human, marks.applied(found))
        listing = privacy.renamed([*found, *listing], task.label)[len(found) :]
    say("Testing the model on held-out rows" if model else "Making the stress tests")
    suite = suite_of(found)
    to_score = labelled_to_score(task, model) if model else None
    if model and to_score:
        model.is_right(to_score)  # before the tests, which may use up a budget
    if model and has_unnamed_cause(first := run_suite(suite, model, allowed, with_words=False)):
        causes = causes_of(suite, model.with_share(0.5), train, allowed)
        found = with_holding(with_named_causes(found, first, causes, train), train, task.labelled)
        suite = suite_of(found)
    assessment = assess(model, suite, finder, privacy, allowed, is_unseen=is_unseen)
    score = labelled_score(to_score, model, assessment) if model and to_score else None
    for warning in assessment.warnings + (model.refusal_warnings() if model else []):
        warn(warning)
    report = report_of(
        task,
        with_the_models_words(assessment, train, privacy),
        measure_attention(listing or suite.groups, train, model, human),
        privacy,
        model=model.name if model else "none",
        top=options.top,
        new_texts=about_new_texts(task, suite, score, privacy, to_label),
        by_degree=listing,
    )
    training = model.about.get("fine_tuned_here") if model else None
    return Audited(task, found, suite, report, training)
