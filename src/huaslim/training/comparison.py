"""What a training run came to: the new model against its control, on real rows first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from huaslim.attention.human import Human
from huaslim.core.messages import recording_warnings, warn
from huaslim.data.task import Task
from huaslim.debiasing.new_rows import gain_from_more
from huaslim.findings.groups import Group
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.labelling.sampling import TO_LABEL
from huaslim.output.sheets import rows_of
from huaslim.predictors.predictor import Predictor
from huaslim.predictors.tfidf import TfidfPredictor
from huaslim.report.attention import measure_attention
from huaslim.report.bars import Bar
from huaslim.report.html import Comparison, Outcome
from huaslim.report.report import Report, report_of
from huaslim.report.wording import percent, points
from huaslim.stress.assessment import assess, with_the_models_words
from huaslim.stress.options import StressOptions
from huaslim.stress.running import run_suite
from huaslim.stress.status import StressResult
from huaslim.stress.suite import Suite
from huaslim.training.choice import Choice
from huaslim.training.scoreboard import (
    CONTROL,
    HELD_OUT,
    NEW,
    NEW_ROWS,
    NOTE,
    STRESSED,
    TFIDF,
    Scoreboard,
    score_rows,
)
from huaslim.training.side_effects import costs_before_and_after, what_got_worse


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
        outcome = self.outcome
        first = f"{outcome.advice} {outcome.verdict}"
        return [first, *outcome.worse, *outcome.notes, self.report.status_line]

    @property
    def costs(self) -> pd.DataFrame:
        return costs_before_and_after(self.control_stress, self.report.stress)

    @property
    def costs_table(self) -> Comparison:
        note = "The points of accuracy that each group costs the control and the new model."
        return Comparison("Each group, before and after", note, rows_of(self.costs))


@recording_warnings()
def compare(
    task: Task,
    groups: list[Group],
    choice: Choice,
    new: Predictor,
    old: Predictor,
    method: str,
    finder: FinderSettings,
    options: StressOptions,
    privacy: Privacy,
    human: Human,
) -> Compared:
    """`old` is the control. Both are tested on the suspects that it relies on."""
    allowed = options.allowed_drop
    suite = Suite.of(groups, task.train, task.held_out, old, options.stress_rows, finder.language)
    before = assess(old, suite, finder, privacy, allowed)
    after = before if new is old else assess(new, suite, finder, privacy, allowed)
    models = {NEW: new, CONTROL: old, TFIDF: TfidfPredictor(task.train)}
    results = {NEW: after.stress, CONTROL: before.stress}
    results[TFIDF] = run_suite(suite, models[TFIDF], allowed, with_words=False)
    sets = {NEW_ROWS: task.labelled} if task.labelled else {}
    sets |= {HELD_OUT: task.held_out, **task.tests}
    answers = {
        on: {name: model.probabilities(rows) for name, model in models.items()}
        for on, rows in sets.items()
    }
    if choice.learned:  # the model itself has learned these rows
        answers[NEW_ROWS][NEW] = pd.DataFrame(choice.learned.probabilities, columns=new.classes)
    board = Scoreboard(answers, sets, results)
    outcome = _outcome(task, choice, board, list(what_got_worse(before, after)))
    for warning in after.warnings:
        warn(warning)
    attention = measure_attention(groups, task.train, new, human)
    name = f"{new.name}, trained by {method}"
    named = with_the_models_words(after, task.train, privacy)
    report = report_of(task, named, attention, privacy, model=name, top=options.top)
    helps = not choice.learned or choice.learned.has_helped
    counts = board.label_counts(task.label)
    return Compared(
        report, outcome, choice.recipe.remark, before.stress, board.scores, counts, helps
    )


def _outcome(task: Task, choice: Choice, board: Scoreboard, worse: list[str]) -> Outcome:
    """Where TF-IDF is better on rows from elsewhere, that is said first."""
    elsewhere = [on for on in board.sets if on != HELD_OUT]
    tests = [STRESSED, *task.tests]
    verdict = [
        board.where_better(TFIDF, NEW, elsewhere),
        _evidence(task, choice, board),
        board.where_better(CONTROL, NEW, tests),
        board.where_better(NEW, CONTROL, tests),
    ]
    notes = [
        choice.recipe.remark,
        _more_labels(task, choice, board),
        board.where_better(TFIDF, NEW, [HELD_OUT, STRESSED]),
        *board.stress[NEW].notes,
    ]
    bars = [
        Bar(
            f"{on.capitalize() if on in (HELD_OUT, NEW_ROWS) else on}: {name}",
            len(rows),
            board.balanced_accuracy(name, on),
            "new" if name == NEW else "",
        )
        for on, rows in board.sets.items()
        for name in board.answers[on]
    ]
    advice, is_better = _advice(choice, board, elsewhere)
    scores = Comparison("Scores", NOTE, score_rows(board.scores, None))
    said = " ".join(filter(None, verdict))
    return Outcome(advice, is_better, said, bars, worse, scores, list(filter(None, notes)))


def _advice(choice: Choice, board: Scoreboard, elsewhere: Sequence[str]) -> tuple[str, bool]:
    """Whether to use the new model. `elsewhere` names the sets of real rows but the held-out."""
    if any(board.is_better(TFIDF, NEW, on) for on in elsewhere):
        return "Do not use the new model yet.", False
    if choice.model is choice.control:
        return "No better model was found.", False
    if any(board.is_better(CONTROL, NEW, on) for on in elsewhere):
        return "Do not use the new model.", False
    costs_old_rows = board.is_better(CONTROL, NEW, HELD_OUT)
    if any(board.is_better(NEW, CONTROL, on) for on in elsewhere):
        split = " for the new texts, and keep the control for the old" if costs_old_rows else ""
        return f"Use the new model{split}.", True
    if costs_old_rows:
        return "Use the new model only if the shortcuts will not hold where it runs.", False
    if choice.recipe.removed and board.is_better(NEW, CONTROL, STRESSED):
        return "Use the new model, which leans less on the shortcuts at no significant cost.", True
    if elsewhere and all(board.gain(NEW, CONTROL, on).value > 0 for on in elsewhere):
        return "Use the new model, though its gain is not significant.", True
    return "Use either model: these rows cannot tell them apart.", False


def _evidence(task: Task, choice: Choice, board: Scoreboard) -> str:
    """What real rows say of the model, or that none has been asked."""
    is_control = choice.model is choice.control
    loss = -board.gain(NEW, CONTROL, HELD_OUT)
    cost = points(loss) if loss.value > 0 else "nothing"
    cost = f"On the held-out rows, the new model costs {cost} in balanced accuracy."
    if new := task.labelled:
        score = (
            "Balanced accuracy on the new texts is about "
            f"{percent(board.balanced_accuracy(NEW, NEW_ROWS))}, by cross-validation on "
            f"{len(new):,} labelled rows."
        )
        if is_control:
            return f"The control did best on the new rows, so it is what was saved. {score}"
        gain = points(board.gain(NEW, CONTROL, NEW_ROWS))
        return f"{score} The gain over the control is {gain}. {cost}"
    has_sources = "source" in task.train.extras
    if is_control:
        why = ", since it did best on sources left out" if has_sources else ""
        return f"The control is what was saved{why}."
    if has_sources and choice.recipe.removed:
        return f"Sources left out chose this model. {cost}"
    asked = "chosen" if task.tests else "tested"
    how = "those of --new have no labels" if task.new else "--new and --source take those"
    return f"{cost} No real rows from elsewhere have {asked} it: {how}."


def _more_labels(task: Task, choice: Choice, board: Scoreboard) -> str:
    if not (task.labelled and choice.learned):
        return ""
    if not choice.learned.has_helped:
        return "Learning from the new rows did not help, so more labels are unlikely to."
    accuracy = board.balanced_accuracy(NEW, NEW_ROWS).value
    gain = round(100 * gain_from_more(accuracy, len(task.labelled), TO_LABEL))
    likely = {0: "less than a point", 1: "about 1 point"}.get(gain, f"about {gain} points")
    return f"Another hundred labels are likely to bring {likely}."
