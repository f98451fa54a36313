"""A model put to the stress tests, and what they come to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.messages import listed
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.data.scores import balanced_accuracy, label_mix_up
from huaslim.findings.groups import REST
from huaslim.predictors.predictor import Predictor
from huaslim.stress.decision import (
    ALARM,
    FIRST_LOOK,
    MAX_DROP,
    Decision,
    Interval,
    Measured,
    decide,
    drops_in,
    largest,
    measure,
    rows_to_settle,
)
from huaslim.stress.edits import MISSING, MOST_ROWS, Role, StressTest
from huaslim.stress.limits import allowance, texts_of, where_it_reads, within_budget
from huaslim.stress.reliance import TO_REVIEW

Status = Literal["alarm", "warning", "clear", "untested"]
_EXAMPLES = 12


class Tried(NamedTuple):
    """A held-out row and its edit, with the model's answer to each."""

    label: str
    before: Row
    after: Row
    first_answer: str
    answer: str


@dataclass(frozen=True)
class EditResult:
    group: str
    edit: str
    role: Role
    drop: Interval  # in accuracy on all the held-out rows, net of the control edit's
    balanced: Interval  # the same in balanced accuracy
    changed: float  # the share of the rows whose answer is not the one after the control edit
    examples: list[Tried]  # those that the edit made wrong come first
    losses: Array = field(compare=False)  # for each stressed row: 1, 0 or -1

    @property
    def is_suspect(self) -> bool:
        return self.role == "shortcut"

    @property
    def drops(self) -> list[Interval]:
        return [self.drop, self.balanced]

    @property
    def judged(self) -> Interval:
        """Its one figure: the balanced drop if that is significant and a point larger."""
        is_larger = self.balanced.low > 0 and self.balanced.value >= self.drop.value + 0.01
        return self.balanced if is_larger else self.drop

    def costs(self, least: float) -> bool:
        return decide(self.drops, least) == "fail"

    def blocks(self, max_drop: float) -> bool:
        """Whether the model leans too much on what is no known shortcut to be passed unreviewed.

        Real evidence, too, turns a sound model when it is put into another text, so a word may
        cost more. One that is its rows' only evidence counts only if the model has no other.
        """
        if self.role == "weak":
            return self.costs(max_drop)
        if self.role in ("shortcut", "genuine", "label") or (self.role, self.edit) == (
            "needed",
            "transplant",
        ):
            return False
        if self.role == "needed":
            return self.costs(max(ALARM, max_drop))
        allowed = max_drop if self.role == "missing" else max(ALARM, max_drop)
        return self.judged.low > 0 and self.judged.value > allowed


@dataclass(frozen=True)
class StressResult:
    decision: Decision
    why: str = ""  # it is untested
    accuracy: float | None = None
    rows: int = 0  # that were stressed
    outcomes: list[EditResult] = field(default_factory=list)
    max_drop: float = MAX_DROP
    rows_needed: int | None = None
    rows_available: int | None = None  # where a test is open, and held-out rows were not edited
    not_tested: Sequence[str] = ()  # groups
    notes: Sequence[str] = ()  # on how the model read and answered

    @property
    def status(self) -> Status:
        """The decision in the audit's words, which also warn of what may be evidence."""
        if self.decision == "fail":
            return "alarm" if self.largest_drop.value >= ALARM else "warning"
        if self.to_settle:
            return "warning"
        return "clear" if self.decision == "pass" else "untested"

    @property
    def largest_drop(self) -> Interval:
        return largest([drop for each in self.outcomes if each.is_suspect for drop in each.drops])

    @property
    def to_settle(self) -> list[EditResult]:
        """The costliest test of each group that stands in the way of a pass until it is marked."""
        blocked = {each.group for each in self.outcomes if each.blocks(self.max_drop)}
        return [each for name, each in self.by_group().items() if name in blocked]

    @property
    def costliest(self) -> EditResult | None:
        """Among the suspects, one by one or together."""
        suspects = (each for each in self.outcomes if each.is_suspect)
        return max(suspects, key=lambda each: each.drop.value, default=None)

    @property
    def rest(self) -> EditResult | None:
        return next((each for each in self.outcomes if each.group == REST), None)

    @property
    def stressed_accuracy(self) -> float | None:
        if self.accuracy is None or not self.outcomes:
            return None
        drop = self.costliest.drop.value if self.costliest else 0
        return max(self.accuracy - max(drop, 0), 0)

    def by_group(self) -> dict[str, EditResult]:
        """Each group's costliest test, the costliest first."""
        worst: dict[str, EditResult] = {}
        for each in sorted(self.outcomes, key=lambda each: -each.judged.value):
            worst.setdefault(each.group, each)
        return worst


def run_tests(
    model: Predictor,
    tests: list[StressTest],
    sample: Examples,
    scored: Examples,
    classes: list[str],
    max_drop: float,
    left_out: Sequence[str] = (),
) -> StressResult:
    """`scored` gives the accuracy, `sample` is what the tests edited, and `left_out` names the
    suspects that have no test."""
    answers, gold = model.predict(scored.rows), scored.label_ids(classes)
    right = answers == np.array(scored.labels)
    stress = StressResult("untested", accuracy=float(right.mean()), max_drop=max_drop)
    mix_up = label_mix_up(answers, scored.labels)
    tests, notes = where_it_reads(model, tests, sample)
    planned, (tests, count) = tests, within_budget(model, tests, sample)
    if count < SMALLEST_GROUP:
        why = (
            "the budget is too small"
            if count < len(sample)
            else f"{count} held-out rows are too few"
        )
        return replace(stress, why=mix_up or why)
    sample = sample.take(range(count))
    labels, shares = (
        sample.label_ids(classes),
        np.bincount(gold, minlength=len(classes)) / len(gold),
    )
    afford = allowance(model, sample)

    def measured(own: list[StressTest], **how: bool) -> list[Measured]:
        return measure(
            lambda test, rows: _losses(model, own[test], sample, rows),
            len(own),
            labels,
            shares,
            max_drop,
            lambda test, done, wanted: afford(own[test], len(own), done, wanted),
            **how,
        )

    not_tested = list(dict.fromkeys([*left_out, *(test.group for test in planned[len(tests) :])]))
    tests, others = ([test for test in tests if test.decides == side] for side in (True, False))
    deciding = measured(tests)
    has_failed = any(decide(drops_in([each]), max_drop) == "fail" for each in deciding)
    if has_failed and model.time_share(
        sample.rows[:1]
    ):  # no other can change the status, so those that are shown will do
        shown = list(dict.fromkeys(test.group for test in others))[:TO_REVIEW]
        others = [test for test in others if test.group in shown]
    tests, results = (
        tests + others,
        deciding + measured(others, has_failed=has_failed, decides=False),
    )
    outcomes = [_outcome(model, *pair, sample) for pair in zip(tests, results, strict=True)]
    outcomes = [own for each in outcomes for own in _settled(each, max_drop)]
    rows = max((len(each.losses) for each in results), default=min(count, FIRST_LOOK))
    stress = replace(stress, rows=rows, outcomes=outcomes, not_tested=not_tested, notes=notes)
    decision = decide([d for each in outcomes if each.is_suspect for d in each.drops], max_drop)
    if decision == "fail":
        return replace(
            stress, decision=decision, notes=notes + ([f"Also, {mix_up}."] if mix_up else [])
        )
    recalls = [right[gold == label].mean() for label in np.unique(gold)]
    guessing = bool(np.mean(recalls) <= 1 / len(classes) + 1 / np.sqrt(len(gold)))
    lead = float(np.mean(recalls)) - 1 / len(classes)
    for test, result in zip(tests, results, strict=True):
        if test.group == REST and not guessing:
            tried = sample.take(range(min(len(result.losses), FIRST_LOOK)))
            mix_up = mix_up or _broken_by_control(model, test, tried, lead)
    if doubt := mix_up or _doubt(stress, guessing):
        return replace(stress, why=doubt)
    if decision == "pass":
        return replace(stress, decision=decision)
    longest = max(len(each.losses) for each in deciding)
    suspects = [each for each in deciding if len(each.losses) == longest]
    needed = rows_to_settle(suspects, labels[:longest], shares, max_drop)
    unused = len(scored) if longest < min(len(scored), MOST_ROWS) and not model.budget else None
    stress = replace(stress, rows=longest, rows_available=unused)
    absent = [name for name in classes if name not in sample.classes]
    return replace(
        stress,
        why=_too_few(stress, largest(drops_in(suspects)), needed, absent),
        rows_needed=needed,
    )


def _settled(outcome: EditResult, max_drop: float) -> list[EditResult]:
    """One mark of a group counts only if it fails. What holds elsewhere needs a mark if it does."""
    if outcome.role == "member":
        return [replace(outcome, role="shortcut")] if outcome.costs(max_drop) else []
    if outcome.role == "held":
        return [replace(outcome, role="weak" if outcome.costs(max_drop) else "shortcut")]
    return [outcome]


def _broken_by_control(model: Predictor, test: StressTest, sample: Examples, lead: float) -> str:
    """Then the edit has little left to take, and a small drop says nothing."""
    cases = [case for case in test.cases if case.row < len(sample)]
    labels = np.array(sample.labels)[[case.row for case in cases]]
    right = model.predict([case.control for case in cases]) == labels
    if not cases or balanced_accuracy(right, labels) - 1 / len(set(labels)) > lead / 2:
        return ""
    return (
        "the model loses over half of its lead over guessing when a text keeps its words and takes "
        "all else from another text of the same label, so it leans on more than the words"
    )


def _doubt(stress: StressResult, guessing: bool) -> str:
    """Why the tests that were run cannot pass the model, whatever they found."""
    if not (stress.costliest or stress.to_settle):
        return "every test of a shortcut is marked genuine, so nothing is left to pass"
    if guessing:
        return "the model is no better than guessing, so it has nothing to lose"
    if stress.not_tested:
        return (
            f"these groups were not tested: {listed(stress.not_tested, 8)}. Mark those that are "
            "evidence as genuine, or raise --budget"
        )
    if not (leans := stress.to_settle):
        return ""
    what = (
        "what differs in the new texts" if leans[0].group == MISSING else listed([leans[0].group])
    )
    return (
        f"the model leans on {what} by {100 * leans[0].judged.value:.1f} points, which may or may "
        "not be evidence. Mark it genuine or spurious in the report"
    )


def _too_few(stress: StressResult, drop: Interval, needed: int | None, absent: list[str]) -> str:
    why = (
        f"on {stress.rows:,} rows, the largest drop could be above or below the "
        f"{100 * stress.max_drop:g} points that are allowed. "
    )
    if stress.rows_available:
        return why + (
            f"There are {stress.rows_available:,} held-out rows, and the audit's --stress-rows "
            f"{stress.rows_available} edits them all"
        )
    if absent and not needed:
        return why + f"It takes held-out rows labelled {listed(absent, 5)} to settle it"
    why += f"Its interval runs from {100 * drop.low:.1f} to {100 * drop.high:.1f}"
    why += ", by the worse of accuracy and balanced accuracy"
    if needed and needed <= MOST_ROWS:
        return f"{why}. About {needed:,} held-out rows would settle it (see the audit's --dev)"
    return f"{why}. More rows are unlikely to settle it, but a higher --max-drop may"


def _losses(model: Predictor, test: StressTest, sample: Examples, rows: int) -> Array:
    rows = min(rows, test.rows or rows)
    places = [case.row for case in test.cases if case.row < rows]
    answers = model.predict(texts_of([test], rows)).reshape(-1, 2)
    right = answers == np.array(sample.labels)[places, None]
    losses = np.zeros(rows)
    losses[places] = right[:, 1].astype(int) - right[:, 0]
    return losses


def _outcome(model: Predictor, test: StressTest, result: Measured, sample: Examples) -> EditResult:
    rows, cases = sample.rows, [c for c in test.cases if c.row < len(result.losses)]
    answers = model.predict(texts_of([test], len(result.losses))).reshape(-1, 2)
    shown = sorted(cases, key=lambda c: (-result.losses[c.row], sum(map(len, c.edited))))[
        :_EXAMPLES
    ]
    examples = [
        Tried(sample.labels[c.row], rows[c.row], c.edited, *model.predict([rows[c.row], c.edited]))
        for c in shown
    ]
    examples.sort(key=lambda each: not each.label == each.first_answer != each.answer)
    changed = float((answers[:, 0] != answers[:, 1]).sum() / len(result.losses))
    own = (result.accuracy, result.balanced, changed, examples, result.losses)
    return EditResult(test.group, test.edit, test.role, *own)
