"""What a training run came to: the new model against its control, on real rows first."""

from dataclasses import dataclass

import pandas as pd

from huaslim.api import scoreboard
from huaslim.api.fitting import Fitted
from huaslim.api.new_texts import to_ask
from huaslim.api.run import described
from huaslim.api.scoreboard import CONTROL, HELD_OUT, NEW, NEW_ROWS, TFIDF, Answers
from huaslim.data.checks import SMALLEST_GROUP, fingerprints
from huaslim.data.examples import Examples
from huaslim.output.sheets import rows_of
from huaslim.shortcuts.auto.new_rows import gain_from_more
from huaslim.shortcuts.report.advice import NextStep
from huaslim.shortcuts.report.page import Comparison, Outcome, Page
from huaslim.shortcuts.report.wording import percent, points
from huaslim.shortcuts.stress.decision import Drop, accuracy_of
from huaslim.shortcuts.stress.estimate import TO_LABEL
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.training import under_test


@dataclass(frozen=True)
class Compared:
    model: ModelUnderTest
    before: Examination
    after: Examination
    sets: dict[str, Examples]
    answers: Answers
    scores: pd.DataFrame
    outcome: Outcome


def compare(fitted: Fitted) -> Compared:
    run, inputs = fitted.run, fitted.inputs
    old = under_test(inputs, fitted.control, tokens=run.stress_tokens())
    new = (
        old
        if fitted.model is fitted.control
        else under_test(inputs, fitted.model, tokens=run.stress_tokens())
    )
    tests, tfidf = run.examiner(inputs.findings, old), scoreboard.tfidf_baseline(run.data.train)
    models = {NEW: new, CONTROL: old, TFIDF: tfidf}
    before = tests.examine(old)
    after = before if new is old else tests.examine(new)
    results = {
        NEW: after.stress,
        CONTROL: before.stress,
        TFIDF: tests.suite.run(tfidf, tests.max_drop),
    }
    sets = ({NEW_ROWS: fitted.new} if fitted.new else {}) | {
        HELD_OUT: run.data.held_out,
        **fitted.tests,
    }
    answers = {
        on: {name: model.probabilities(rows) for name, model in models.items()}
        for on, rows in sets.items()
    }
    if fitted.learned:  # the model itself has learned these rows
        answers[NEW_ROWS][NEW] = pd.DataFrame(fitted.learned.probabilities, columns=new.classes)
    scores = scoreboard.scoreboard(answers, sets, results)
    behind, ahead, beaten = (
        scoreboard.leads(first, second, answers, sets, results, scores)
        for first, second in ((CONTROL, NEW), (NEW, CONTROL), (TFIDF, NEW))
    )
    told = NEW_ROWS if fitted.new else HELD_OUT  # by the first sentences
    lines = [
        line
        for name, places in ((CONTROL, behind), (NEW, ahead))
        for line in scoreboard.is_better(
            name, {on: said for on, said in places.items() if on != told}
        )
    ]
    elsewhere = {
        on: said for on, said in beaten.items() if on not in (HELD_OUT, scoreboard.STRESSED)
    }
    here = {on: said for on, said in beaten.items() if on not in elsewhere}
    outcome = Outcome(
        " ".join([*scoreboard.is_better(TFIDF, elsewhere), _evidence(fitted, answers), *lines]),
        bool(ahead.keys() - {HELD_OUT, scoreboard.STRESSED}) and behind.keys() <= {HELD_OUT},
        list(scoreboard.what_got_worse(before, after, models, run.data.held_out)),
        Comparison("Scores", scoreboard.NOTE, scoreboard.score_rows(scores, None)),
        [
            *filter(None, [fitted.remark, _more_labels(fitted, answers)]),
            *scoreboard.is_better(TFIDF, here),
            *after.stress.notes,
        ],
    )
    return Compared(new, before, after, sets, answers, scores, outcome)


def _on_new_rows(new: Examples, answers: Answers) -> Drop:
    return accuracy_of(scoreboard.is_right(answers[NEW_ROWS][NEW], new), new.label_ids())


def _evidence(fitted: Fitted, answers: Answers) -> str:
    """What real rows say of the model, or that none has been asked."""
    data, is_control = fitted.run.data, fitted.model is fitted.control
    if new := fitted.new:
        gain = points(scoreboard.gain(answers[NEW_ROWS], new, NEW, CONTROL))
        return (
            "The control did best on the new rows, so it is what was saved. " * is_control
            + f"Balanced accuracy on the new texts is about {percent(_on_new_rows(new, answers))}, "
            + f"by cross-validation on {len(new):,} labelled rows."
            + f" The gain over the control is {gain}." * (not is_control)
        )
    has_sources = "source" in data.train.extras
    if is_control:
        return (
            "The control is what was saved"
            + ", since it did best on sources left out" * has_sources
            + "."
        )
    loss = -scoreboard.gain(answers[HELD_OUT], data.held_out, NEW, CONTROL)
    cost = points(loss) if loss.value > 0 else "nothing"
    cost = f"On the held-out rows, the new model costs {cost} in balanced accuracy."
    if has_sources and fitted.removed:
        return f"Sources left out chose this model. {cost}"
    asked = "chosen" if fitted.tests else "tested"
    how = "those of --new have no labels" if fitted.unlabelled else "--new and --source take those"
    return f"{cost} No real rows from elsewhere have {asked} it: {how}."


def labels_would_help(fitted: Fitted) -> bool:
    return not fitted.learned or fitted.learned.way.weight is not None


def _more_labels(fitted: Fitted, answers: Answers) -> str:
    if not (fitted.new and fitted.learned):
        return ""
    if not (weight := fitted.learned.way.weight):
        return "Learning from the new rows did not help, so more labels are unlikely to."
    how = f"It learned from the old rows too, which together weigh as much as {weight:,} new."
    accuracy = _on_new_rows(fitted.new, answers).value
    gain = round(100 * gain_from_more(accuracy, len(fitted.new), TO_LABEL))
    likely = f"about {gain} point{'s' * (gain > 1)}" if gain else "less than a point"
    return f"{how} Another hundred labels are likely to bring {likely}."


def page_of(fitted: Fitted, compared: Compared, method: str, steps: list[NextStep]) -> Page:
    fitted.run.data.warn(compared.after.warnings)
    costs = scoreboard.costs_before_and_after(compared.before.stress, compared.after.stress)
    note = "The points of accuracy that each group costs the control and the new model."
    return fitted.run.page(
        compared.after,
        f"{described(fitted.inputs.trainer, fitted.model)}, trained by {method}",
        steps,
        marks=fitted.marks,
        outcome=compared.outcome,
        comparisons=[Comparison("Each group, before and after", note, rows_of(costs))],
    )


def summary_of(page: Page) -> list[str]:
    outcome = page.outcome
    assert outcome
    state = f"{page.examination.stress.status.upper()}: {page.verdict}"
    return [outcome.verdict, *outcome.worse, *outcome.notes, state]


def unseen_scores(
    fitted: Fitted, compared: Compared, asked: Examples | None
) -> tuple[Examples, pd.DataFrame] | None:
    """New texts without a label, and the model's answers, to draw the next rows to label from."""
    options, rest = fitted.run.options, fitted.unlabelled
    if not rest or len(rest) < SMALLEST_GROUP or not options.examples:
        return None
    asked = asked or to_ask(rest, compared.model, options.seed)
    return asked, compared.model.probabilities(asked)


def what_it_learned(fitted: Fitted) -> dict[str, list[str]]:
    """So that `check --test` cannot pass the model on those rows.

    Six digits know a row again among a few thousand, and are too few to tell its text.
    """
    return {"learned_from": sorted(fingerprints(fitted.new, 6))} if fitted.new else {}
