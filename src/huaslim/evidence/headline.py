"""What the stress tests come to."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import norm

from huaslim.core.ragged import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.evidence.stress import TOGETHER, Case, StressTest
from huaslim.evidence.subject import Subject, rows_in

Status = Literal["alarm", "warning", "clear", "untested"]
ALARM, WARNING = 0.10, 0.03  # drops in accuracy
_BARS: tuple[tuple[Status, float], ...] = (("alarm", ALARM), ("warning", WARNING))
LEVEL = 0.05
_FOR_STRESS = 0.8  # of the budget that is left; the probes get the rest


class Drop(NamedTuple):
    value: float
    low: float
    high: float


class Flip(NamedTuple):
    label: str
    before: Row
    after: Row
    answer: str


@dataclass(frozen=True)
class Outcome:
    group: str
    edit: str
    is_suspect: bool
    edited: int  # rows
    drop: Drop  # in accuracy on all the held-out rows, net of the harmless edit's
    balanced: Drop  # the same with every label counting alike
    flip: Flip | None
    losses: Array = field(compare=False)  # for each stressed row: 1, 0 or -1

    @property
    def worst(self) -> Drop:
        return max(self.drop, self.balanced, key=lambda drop: drop.value * (drop.low > 0))

    @property
    def judged(self) -> Drop:
        """The balanced drop where it is sure and larger by a point, and else the plain one."""
        is_larger = self.balanced.low > 0 and self.balanced.value >= self.drop.value + 0.01
        return self.balanced if is_larger else self.drop

    def costs(self, least: float) -> bool:
        return self.worst.low > 0 and self.worst.value >= least


@dataclass(frozen=True)
class Headline:
    status: Status
    why: str = ""  # where the status does not follow from the drop
    accuracy: float | None = None
    rows: int = 0  # that were stressed
    outcomes: list[Outcome] = field(default_factory=list)
    doubt: str = ""  # why these tests could not clear the model, whatever they found

    @property
    def costliest(self) -> Outcome | None:
        """Among the suspects, one by one or together."""
        suspects = (each for each in self.outcomes if each.is_suspect)
        return max(suspects, key=lambda each: each.drop.value, default=None)

    @property
    def stressed_accuracy(self) -> float | None:
        if self.accuracy is None or not self.outcomes:
            return None
        drop = self.costliest.drop.value if self.costliest else 0
        return max(self.accuracy - max(drop, 0), 0)

    def by_group(self) -> dict[str, Outcome]:
        """Each group's costliest test, the costliest first."""
        worst: dict[str, Outcome] = {}
        for each in sorted(self.outcomes, key=lambda each: -each.drop.value):
            worst.setdefault(each.group, each)
        return {name: each for name, each in worst.items() if name != TOGETHER}


def paired_drop(losses: Array, labels: Array, shares: Array, level: float) -> Drop:
    """From each row's loss (1, 0 or -1), with each label weighted by its share.

    Half a row is added to each kind of change (Agresti and Min 2005), so that seeing none in a
    few rows does not pass for certainty.
    """
    counts = np.bincount(labels, minlength=len(shares))
    weights = (shares / counts.clip(1))[labels] / shares[counts > 0].sum()
    mean = float(weights @ losses)
    variance = weights**2 @ (losses - mean) ** 2 + np.mean(weights**2)
    half = float(norm.isf(level / 2) * np.sqrt(variance))
    most = max(float(np.abs(losses).max()), 1)  # two models' losses can differ by 2
    return Drop(mean, max(mean - half, -most), min(mean + half, most))


def run_tests(
    subject: Subject,
    tests: list[StressTest],
    sample: Examples,
    scored: Examples,
    bar: float = ALARM,
) -> Headline:
    """`scored` gives the accuracy, and `sample` is what the tests edited. To clear a model, they
    must rule out a drop of `bar`."""
    right, gold = subject.right(scored), scored.label_ids(subject.classes)
    accuracy, shares = float(right.mean()), np.bincount(gold) / len(gold)
    planned, (tests, count) = len(tests), _affordable(subject, tests, sample)
    if count < SMALLEST_GROUP:
        limited = count < len(sample)
        why = "the budget is too small" if limited else f"{count} held-out rows are too few"
        return Headline("untested", why, accuracy, doubt=why)
    subject(_texts(tests) + rows_in(sample)[:count])  # in one go, for full batches
    sample, level = sample.take(range(count)), LEVEL / max(len(tests), 1)
    outcomes = [_outcome(subject, test, sample, shares, level) for test in tests if test.cases]
    recalls = [right[gold == label].mean() for label in np.unique(gold)]
    guessing = np.mean(recalls) <= 1 / len(subject.classes) + 1 / np.sqrt(len(gold))
    doubt = _doubt(outcomes, guessing, bar)
    if not doubt and len(tests) < planned:
        doubt = f"the budget reached only {len(tests)} of {planned} tests"
    return Headline(*_status(outcomes, doubt), accuracy, count, outcomes, doubt)


def _texts(tests: list[StressTest]) -> list[Row]:
    return [text for test in tests for case in test.cases for text in (case.edited, case.control)]


def _affordable(
    subject: Subject, tests: list[StressTest], sample: Examples
) -> tuple[list[StressTest], int]:
    """Fewer rows first, and then fewer tests."""
    count, rows = len(sample), rows_in(sample)
    while True:
        cut = [t._replace(cases=[case for case in t.cases if case.row < count]) for t in tests]
        if subject.affords(_texts(cut) + rows[:count], _FOR_STRESS):
            return cut, count
        if count <= 2 * SMALLEST_GROUP and len(tests) > 1:
            tests = tests[:-1]
        else:
            count = int(0.9 * count)


def _outcome(
    subject: Subject, test: StressTest, sample: Examples, shares: Array, level: float
) -> Outcome:
    places, gold = [case.row for case in test.cases], np.array(sample.labels)
    edited = subject.labels([case.edited for case in test.cases])
    control = subject.labels([case.control for case in test.cases])
    losses, labels = np.zeros(len(sample)), sample.label_ids(subject.classes)
    losses[places] = (control == gold[places]).astype(int) - (edited == gold[places])
    rows = rows_in(sample)

    def flip(case: Case, answer: str) -> Flip:
        return Flip(sample.labels[case.row], rows[case.row], case.edited, answer)

    flipped = [
        flip(c, str(a)) for c, a in zip(test.cases, edited, strict=True) if losses[c.row] > 0
    ]
    was_right = [each for each in flipped if subject.labels([each.before])[0] == each.label]
    return Outcome(
        *(test.group, test.edit, test.is_suspect, len(places)),
        paired_drop(losses, labels, shares, level),
        paired_drop(losses, labels, np.ones(len(shares)), level),
        min(was_right, key=lambda each: sum(map(len, each.after)), default=None),
        losses,
    )


def _status(outcomes: list[Outcome], doubt: str) -> tuple[Status, str]:
    suspects = [each for each in outcomes if each.is_suspect]
    for status, least in _BARS:
        if costly := [each for each in suspects if each.costs(least)]:
            plainly = any(each.drop.value >= least for each in costly)
            worst = max(each.worst.value for each in costly)
            why = f"with every label counting alike, the drop is {100 * worst:.1f} points"
            return status, "" if plainly else why
    if unclear := [each for each in outcomes if each.costs(WARNING)]:
        return "warning", f"it leans on {unclear[0].group!r}, which may or may not be evidence"
    return ("untested", doubt) if doubt else ("clear", "")


def _doubt(outcomes: list[Outcome], guessing: bool, bar: float) -> str:
    if not outcomes:
        return "nothing was found in these rows that could be put to a stress test"
    if guessing:
        return "the model is no better than guessing, so it has nothing to lose"
    if any(each.is_suspect and each.drop.high >= bar and each.drop.value > 0 for each in outcomes):
        return f"these rows are too few to rule out a drop of {100 * bar:.0f} points"
    return ""
