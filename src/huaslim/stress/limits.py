"""Stress tests within a model's limits: the tokens that it reads, its budget, and its time."""

from collections.abc import Callable, Sequence
from os.path import commonprefix

from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.predictors.predictor import Predictor
from huaslim.stress.edits import Case, StressTest

_FOR_STRESS = 0.8  # of the budget that is left; the probes get the rest
_ROWS_TO_PASS = 150  # about the fewest that can rule out three points
_FOR_A_FIRST_LOOK = 0.04  # of the time, for the tests that decide, and as much for the others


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


def texts_of(tests: Sequence[StressTest], rows: int) -> list[Row]:
    cases = (case for test in tests for case in test.cases if case.row < rows)
    return [text for case in cases for text in (case.edited, case.control)]


def within_budget(
    model: Predictor, tests: list[StressTest], sample: Examples
) -> tuple[list[StressTest], int]:
    """Fewer rows while a pass is still possible, then fewer tests, and then fewer rows again."""
    count, rows = len(sample), sample.rows
    while model.budget and not model.affords(texts_of(tests, count) + rows[:count], _FOR_STRESS):
        if count <= _ROWS_TO_PASS and len(tests) > 2:
            tests = tests[: int(0.9 * len(tests))]
        else:
            count = int(0.9 * count)
    return tests, count


def allowance(model: Predictor, sample: Examples) -> Callable[[StressTest, int, int, int], int]:
    """The rows that one of so many tests gets, from those that it has had and that it wants."""
    first, left = sample.rows[:SMALLEST_GROUP], 1.0
    usual = model.time_share(first)

    def afford(test: StressTest, tests: int, done: int, wanted: int) -> int:
        nonlocal left
        if not usual:
            return wanted
        each = (model.time_share(texts_of([test], len(first)) + first) - usual) / len(first)
        share = max(left, 0) if done else _FOR_A_FIRST_LOOK / tests
        rows = min(max(done + int(share / max(each, 1e-9)), len(first)), wanted)
        left -= each * max(min(rows, test.rows or rows) - done, 0)
        return rows

    return afford
