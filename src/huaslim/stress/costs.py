"""What a stress test costs a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.data.intervals import Interval
from huaslim.predictors.predictor import Predictor
from huaslim.stress.decision import ALARM, MAX_DROP, Decision, Measured, Plan, looks_up_to, measure
from huaslim.stress.edits import ROWS_ALONE, Case, StressTest, texts_of
from huaslim.stress.suite import MUST_PASS, Role, Suite

_EXAMPLES = 12
_HEAVIEST_ROW = 0.1
_FIRST_CHARACTERS = 15_000  # of a first look at one shortcut, which long texts fill with fewer rows


class Tried(NamedTuple):
    """A held-out row and its edit, with the model's answer to each."""

    label: str
    before: Row
    after: Row
    first_answer: str
    answer: str


@dataclass(frozen=True)
class Cost:
    group: str
    edit: str
    role: Role
    decision: Decision
    drop: Interval  # in accuracy on all the held-out rows, net of the control edit's
    balanced: Interval  # the same in balanced accuracy
    examples: list[Tried]  # those that the edit made wrong come first
    losses: Array = field(compare=False)  # for each row that was tried: 1, 0 or -1
    share: Interval | None = None  # of its lead that a handful carries, or of answers a word turns
    words: Sequence[str] = ()  # of a handful
    max_drop: float = MAX_DROP

    @property
    def can_fail(self) -> bool:
        return self.role in ("required", "alone")

    @property
    def must_pass(self) -> bool:
        return self.role in MUST_PASS

    @property
    def needs_a_mark(self) -> bool:
        return self.decision == "fail" and not self.can_fail

    @property
    def drops(self) -> list[Interval]:
        return [self.drop, self.balanced]

    @property
    def judged(self) -> Interval:
        """Its one figure: the balanced drop if that decides, or is clearly the larger."""
        plain, balanced = self.drops
        decides = {
            "untested": balanced.high > plain.high,
            "fail": balanced.low > self.max_drop >= plain.low,
        }
        is_larger = balanced.low > 0 and balanced.value >= plain.value + 0.01
        return balanced if is_larger or decides.get(self.decision) else plain


def edit_costs(
    model: Predictor, tests: Sequence[tuple[StressTest, Role]], suite: Suite, max_drop: float
) -> list[Cost]:
    """A test for which the budget has too few rows is left out."""
    sample, rows = suite.sample, suite.sample.rows
    length = np.mean([sum(map(len, row)) for row in rows])
    # The labels take turns in the sample, and no row may stand for a large share of the accuracy.
    fewest = len(suite.classes) * int(suite.shares.max() / _HEAVIEST_ROW)

    def plan(test: StressTest, role: Role) -> Plan:
        most = min(test.rows or len(rows), len(rows))
        if role in MUST_PASS:
            return Plan(looks_up_to(most), max_drop, must_pass=True, can_fail=role == "required")
        first = int(np.clip(_FIRST_CHARACTERS / length, SMALLEST_GROUP, 100))
        first = first if role == "alone" else SMALLEST_GROUP
        looks = looks_up_to(min(most, ROWS_ALONE), (max(first, fewest), max(100, fewest)))
        if role == "style":  # it asks about no other texts than the held-out ones
            looks = [most]
        limit = max(ALARM, max_drop) if role == "suspect" else max_drop
        return Plan(looks, limit, False, role == "alone", role in ("weak", "suspect"))

    def losses_of(number: int, count: int) -> Array:
        test = tests[number][0]
        while count and not model.affords(_texts_of(test, count) + rows[:count]):
            count = int(0.9 * count)
        if count < SMALLEST_GROUP:
            return np.zeros(0)
        return losses_on(model, [case for case in test.cases if case.row < count], sample, count)

    plans = [plan(*each) for each in tests]
    first_looks = [
        text
        for (test, _), its in zip(tests, plans, strict=True)
        for text in _texts_of(test, its.looks[0])
    ]
    if model.affords(first_looks):
        model(first_looks)  # in one batch, which is faster
    results = measure(losses_of, plans, suite.labels, suite.shares, max_drop)
    return [
        replace(cost_of(model, test, role, result, sample), max_drop=max_drop)
        for (test, role), result in zip(tests, results, strict=True)
        if result
    ]


def _texts_of(test: StressTest, rows: int) -> list[Row]:
    return texts_of(case for case in test.cases if case.row < rows)


def losses_on(model: Predictor, cases: Sequence[Case], sample: Examples, rows: int) -> Array:
    """For the first rows of the sample. One that has no case loses nothing."""
    places, losses = [case.row for case in cases], np.zeros(rows)
    right = model.predict(texts_of(cases)).reshape(-1, 2) == np.array(sample.labels)[places, None]
    losses[places] = right[:, 1].astype(int) - right[:, 0]
    return losses


def cost_of(
    model: Predictor, test: StressTest, role: Role, result: Measured, sample: Examples
) -> Cost:
    rows = sample.rows
    cases = [case for case in test.cases if case.row < len(result.losses)]
    shown = sorted(cases, key=lambda case: (-result.losses[case.row], sum(map(len, case.edited))))
    examples = [
        Tried(sample.labels[c.row], rows[c.row], after, *model.predict([rows[c.row], after]))
        for c in shown[:_EXAMPLES]
        for after in [c.control if c.edited == rows[c.row] else c.edited]
        if model.affords([rows[c.row]])
    ]
    examples.sort(key=lambda each: not each.label == each.first_answer != each.answer)
    losses, drop, balanced, decision = result
    return Cost(test.group, test.edit, role, decision, drop, balanced, examples, losses)


def where_it_reads(
    model: Predictor, tests: list[StressTest], sample: Examples
) -> tuple[list[StressTest], list[str]]:
    """An edit past a model's token limit tests nothing, so some of the text before it goes."""
    rows = sample.rows
    reach = model.reach(sample)
    if not reach:
        return tests, []

    def moved(case: Case) -> Case:
        edited, control = list(case.edited), list(case.control)
        for side, end in enumerate(reach.get(case.row, ())):
            first = len(commonprefix([rows[case.row][side], edited[side], control[side]]))  # noqa: RUF071
            if (
                edited[side] != control[side]
                and end < len(rows[case.row][side])
                and first > 0.75 * end
            ):
                for texts in (edited, control):
                    texts[side] = f"{texts[side][: end // 2]} {texts[side][first - end // 8 :]}"
        return Case(case.row, tuple(edited), tuple(control))

    note = (
        f"The model reads {model.max_tokens:,} tokens, which cuts {len(reach):,} of "
        f"{len(rows):,} texts. Edits that lay past the cut were moved before it."
    )
    return [test._replace(cases=list(map(moved, test.cases))) for test in tests], [note]
