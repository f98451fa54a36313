"""One task's findings, put to a model."""

from dataclasses import dataclass
from typing import Any

from huaslim.core.messages import recording_warnings, say, warn
from huaslim.data.examples import Examples
from huaslim.data.task import Task
from huaslim.findings.groups import Feature, Group
from huaslim.findings.holding import with_holding
from huaslim.findings.marks import Marks
from huaslim.findings.privacy import with_private_names
from huaslim.findings.settings import FinderSettings
from huaslim.labelling.new_texts import labelled
from huaslim.predictors.predictor import Predictor
from huaslim.report.attention import Human, measure_attention, words_by_degree
from huaslim.report.new_texts import about_new_texts, labelled_score, labelled_to_score
from huaslim.report.report import Report, report_of
from huaslim.stress.assessment import assess
from huaslim.stress.narrowing import causes_of, has_unnamed_cause, with_named_causes
from huaslim.stress.options import StressOptions
from huaslim.stress.reliance import by_reliance, reliance_on
from huaslim.stress.running import rows_to_score, run_suite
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
    new: Examples | None,
    finder: FinderSettings,
    options: StressOptions,
    human: Human,
    *,
    is_unseen: bool,
    by_degree: bool,
    examples: bool,
    to_label: int = 0,
) -> Audited:
    """`is_unseen` is the user's word that the model was not trained on the held-out rows."""
    train = task.train
    hidden_language = None if examples else finder.language
    is_unseen |= task.has_unseen_dev or bool(model and model.was_trained_on(train.checksum))

    def planned(groups: list[Group]) -> tuple[dict[Feature, float], Suite]:
        reliance = reliance_on(groups, train, rows_to_score(task.held_out, model), model)
        relied_on, rows = by_reliance(groups, reliance), options.stress_rows
        return reliance, Suite.of(groups, train, task.held_out, relied_on, rows, finder.language)

    listing = (
        words_by_degree(train, model, human, marks.applied(found)) if model and by_degree else None
    )
    if listing and hidden_language:
        listing = with_private_names([*found, *listing], hidden_language, task.label)[len(found) :]
    say("Testing the model on held-out rows" if model else "Making the stress tests")
    reliance, suite = planned(groups := marks.applied(found))
    to_score = labelled_to_score(new, train, model) if model else None
    if model and to_score:
        model.is_right(to_score)  # before the tests, which may use up a budget
    allowed = options.allowed_drop
    if model and has_unnamed_cause(first := run_suite(suite, model, allowed, with_words=False)):
        causes = causes_of(suite, model.with_share(0.5), train, reliance, allowed)
        found = with_holding(with_named_causes(found, first, causes, train), train, labelled(new))
        reliance, suite = planned(groups := marks.applied(found))
    assessment = assess(model, suite, finder, allowed, is_unseen=is_unseen)
    new_texts = None
    if new:
        score = labelled_score(to_score, model, assessment) if model and to_score else None
        new_texts = about_new_texts(new, train, groups, reliance, score, hidden_language, to_label)
    refusals = model.refusal_warnings() if model else []
    for warning in assessment.warnings + refusals:
        warn(warning)
    report = report_of(
        task,
        groups,
        assessment,
        model=model.name if model else "none",
        relied_on=by_reliance(groups, reliance),
        top=options.top,
        hidden_language=hidden_language,
        attention=measure_attention(listing or groups, train, model, human),
        new_texts=new_texts,
        by_degree=listing,
    )
    return Audited(
        task, found, suite, report, model.about.get("fine_tuned_here") if model else None
    )
