"""What a training run came to: the new model against its control, on real rows first."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from huaslim.core.messages import recording_warnings, warn
from huaslim.data.examples import Examples
from huaslim.data.task import Task
from huaslim.findings.groups import Group
from huaslim.findings.settings import FinderSettings
from huaslim.fitting.new_rows import gain_from_more
from huaslim.labelling.sampling import TO_LABEL
from huaslim.output.sheets import rows_of
from huaslim.predictors.predictor import Predictor
from huaslim.predictors.tfidf import TfidfPredictor
from huaslim.report.attention import Human, measure_attention
from huaslim.report.bars import Bar
from huaslim.report.html import Comparison, Outcome
from huaslim.report.report import Report, report_of
from huaslim.report.wording import percent, points
from huaslim.stress.assessment import assess
from huaslim.stress.decision import Interval, accuracy_of
from huaslim.stress.options import StressOptions
from huaslim.stress.reliance import by_reliance, reliance_on
from huaslim.stress.running import run_suite
from huaslim.stress.status import StressResult
from huaslim.stress.suite import Suite
from huaslim.training import scoreboard
from huaslim.training.choice import Choice
from huaslim.training.other_rows import OtherRows
from huaslim.training.scoreboard import CONTROL, HELD_OUT, NEW, NEW_ROWS, TFIDF, Answers


@dataclass(frozen=True)
class Compared:
    """It holds no model, so that many labels' fit in memory."""

    report: Report  # on the new model
    outcome: Outcome
    remark: str
    control_stress: StressResult
    scores: pd.DataFrame
    counts: pd.DataFrame
    labels_would_help: bool

    def with_note(self, note: str) -> "Compared":
        return replace(self, outcome=replace(self.outcome, notes=[*self.outcome.notes, note]))

    @property
    def summary(self) -> list[str]:
        state = f"{self.report.status.upper()}: {self.report.verdict}"
        return [
            f"{self.outcome.advice} {self.outcome.verdict}",
            *self.outcome.worse,
            *self.outcome.notes,
            state,
        ]

    @property
    def costs(self) -> pd.DataFrame:
        return scoreboard.costs_before_and_after(self.control_stress, self.report.stress)

    @property
    def costs_table(self) -> Comparison:
        note = "The points of accuracy that each group costs the control and the new model."
        return Comparison("Each group, before and after", note, rows_of(self.costs))


@recording_warnings()
def compare(
    task: Task,
    groups: list[Group],
    other: OtherRows,
    choice: Choice,
    predictors: tuple[Predictor, Predictor],
    method: str,
    finder: FinderSettings,
    options: StressOptions,
    human: Human,
    hidden_language: str | None,
) -> Compared:
    """`predictors` are the new model and its control, whose words both are tested on."""
    (new, old), tfidf, allowed = predictors, TfidfPredictor(task.train), options.allowed_drop
    relied_on = by_reliance(groups, reliance_on(groups, task.train, task.held_out, old))
    suite = Suite.of(
        groups, task.train, task.held_out, relied_on, options.stress_rows, finder.language
    )
    models, before = {NEW: new, CONTROL: old, TFIDF: tfidf}, assess(old, suite, finder, allowed)
    after = before if new is old else assess(new, suite, finder, allowed)
    results = {
        NEW: after.stress,
        CONTROL: before.stress,
        TFIDF: run_suite(suite, tfidf, allowed, with_words=False),
    }
    sets = ({NEW_ROWS: other.labelled} if other.labelled else {}) | {
        HELD_OUT: task.held_out,
        **other.tests,
    }
    answers = {
        on: {name: model.probabilities(rows) for name, model in models.items()}
        for on, rows in sets.items()
    }
    if choice.learned:  # the model itself has learned these rows
        answers[NEW_ROWS][NEW] = pd.DataFrame(choice.learned.probabilities, columns=new.classes)
    scores = scoreboard.scoreboard(answers, sets, results)
    behind, ahead, beaten = (
        scoreboard.leads(first, second, answers, sets, results, scores)
        for first, second in ((CONTROL, NEW), (NEW, CONTROL), (TFIDF, NEW))
    )
    lines = [
        line
        for name, places in ((CONTROL, behind), (NEW, ahead))
        for line in scoreboard.is_better(
            name, {on: said for on, said in places.items() if on not in (NEW_ROWS, HELD_OUT)}
        )
    ]
    elsewhere = {
        on: said for on, said in beaten.items() if on not in (HELD_OUT, scoreboard.STRESSED)
    }
    here = {on: said for on, said in beaten.items() if on not in elsewhere}
    advice, is_better = _advice(choice, sets, answers, ahead, behind, elsewhere)
    outcome = Outcome(
        advice,
        is_better,
        " ".join(
            [
                *scoreboard.is_better(TFIDF, elsewhere),
                _evidence(task, other, choice, answers),
                *lines,
            ]
        ),
        [
            Bar(
                f"{on.capitalize() if on in (HELD_OUT, NEW_ROWS) else on}: {name}",
                len(rows),
                accuracy_of(scoreboard.is_right(shares, rows), rows.label_ids()),
                "new" * (name == NEW),
            )
            for on, rows in sets.items()
            for name, shares in answers[on].items()
        ],
        list(scoreboard.what_got_worse(before, after)),
        Comparison("Scores", scoreboard.NOTE, scoreboard.score_rows(scores, None)),
        [
            *filter(None, [choice.recipe.remark, _more_labels(other, choice, answers)]),
            *scoreboard.is_better(TFIDF, here),
            *after.stress.notes,
        ],
    )
    for warning in after.warnings:
        warn(warning)
    report = report_of(
        task,
        groups,
        after,
        model=f"{new.name}, trained by {method}",
        relied_on=relied_on,
        top=options.top,
        hidden_language=hidden_language,
        attention=measure_attention(groups, task.train, new, human),
    )
    helps = not choice.learned or choice.learned.has_helped
    counts = scoreboard.label_counts(answers, sets, task.label)
    return Compared(report, outcome, choice.recipe.remark, before.stress, scores, counts, helps)


def _advice(
    choice: Choice,
    sets: Mapping[str, Examples],
    answers: Answers,
    ahead: Collection[str],
    behind: Collection[str],
    beaten: Collection[str],
) -> tuple[str, bool]:
    """Whether to use the new model. The last three name the sets of rows on which it is
    significantly ahead of its control, behind it, and behind TF-IDF."""
    real = [on for on in sets if on != HELD_OUT]
    if beaten:
        return "Do not use the new model yet.", False
    if choice.model is choice.control:
        return "No better model was found.", False
    if any(on in behind for on in real):
        return "Do not use the new model.", False
    if any(on in ahead for on in real):
        split = " for the new texts, and keep the control for the old" * (HELD_OUT in behind)
        return f"Use the new model{split}.", True
    if HELD_OUT in behind:
        return "Use the new model only if the shortcuts will not hold where it runs.", False
    gains = [scoreboard.gain(answers[on], sets[on], NEW, CONTROL).value for on in real]
    if choice.recipe.removed and scoreboard.STRESSED in ahead:
        return "Use the new model, which leans less on the shortcuts at no significant cost.", True
    if gains and min(gains) > 0:
        return "Use the new model, though its gain is not significant.", True
    return "Use either model: these rows cannot tell them apart.", False


def _on_new_rows(new: Examples, answers: Answers) -> Interval:
    return accuracy_of(scoreboard.is_right(answers[NEW_ROWS][NEW], new), new.label_ids())


def _evidence(task: Task, other: OtherRows, choice: Choice, answers: Answers) -> str:
    """What real rows say of the model, or that none has been asked."""
    is_control = choice.model is choice.control
    loss = -scoreboard.gain(answers[HELD_OUT], task.held_out, NEW, CONTROL)
    cost = points(loss) if loss.value > 0 else "nothing"
    cost = f"On the held-out rows, the new model costs {cost} in balanced accuracy."
    if new := other.labelled:
        gain = points(scoreboard.gain(answers[NEW_ROWS], new, NEW, CONTROL))
        return (
            "The control did best on the new rows, so it is what was saved. " * is_control
            + f"Balanced accuracy on the new texts is about {percent(_on_new_rows(new, answers))}, "
            + f"by cross-validation on {len(new):,} labelled rows."
            + f" The gain over the control is {gain}." * (not is_control)
            + f" {cost}" * (not is_control)
        )
    has_sources = "source" in task.train.extras
    if is_control:
        return (
            "The control is what was saved"
            + ", since it did best on sources left out" * has_sources
            + "."
        )
    if has_sources and choice.recipe.removed:
        return f"Sources left out chose this model. {cost}"
    asked = "chosen" if other.tests else "tested"
    how = "those of --new have no labels" if other.unlabelled else "--new and --source take those"
    return f"{cost} No real rows from elsewhere have {asked} it: {how}."


def _more_labels(other: OtherRows, choice: Choice, answers: Answers) -> str:
    if not (other.labelled and choice.learned):
        return ""
    if not choice.learned.has_helped:
        return "Learning from the new rows did not help, so more labels are unlikely to."
    accuracy = _on_new_rows(other.labelled, answers).value
    gain = round(100 * gain_from_more(accuracy, len(other.labelled), TO_LABEL))
    likely = f"about {gain} point{'s' * (gain > 1)}" if gain else "less than a point"
    return f"Another hundred labels are likely to bring {likely}."
