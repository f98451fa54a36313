"""Heads on a frozen encoder that do without some shortcuts, and the control, which keeps them all.

Such a head learns from the texts as `clean` writes them, and pays for any score that the removed
part would add. Style and length stay in the text, so it pays for scores that vary with them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.splits import related_groups
from huaslim.debiasing.frozen_head import (
    Regression,
    calibration_factor,
    explained_within_labels,
    fold_logits,
    row_weights,
    second_moment,
)
from huaslim.findings.families.parts import part_lift
from huaslim.findings.groups import Group, names_of, shortcuts_in
from huaslim.findings.removing import (
    Editors,
    cleaned,
    shortcut_editors,
    without_boilerplate,
)
from huaslim.findings.weights import expert_offsets
from huaslim.methods.linear import bias_lift, folds_of

Names = tuple[str, ...]  # of groups
_DECORRELATION = 10.0  # beyond this it makes no further difference
# The lightest that works is taken, since a penalty also takes away some of the evidence.
_PAIRINGS = (0.3, 3.0, 30.0)
_FOLDS = 4
_MEASURABLY = 2  # standard errors


class Sample(NamedTuple):
    """Some of the rows that have a shortcut, and those rows without it."""

    rows: Array
    without: Examples
    rate: Array  # for each training row, the rows that it stands for: 0 if it was passed over


def removable(groups: Sequence[Group]) -> list[Group]:
    """The shortcuts that a text model can see."""
    return [group for group in shortcuts_in(groups) if group.kind != "column"]


@dataclass(frozen=True)
class Shortcuts:
    """In these training rows."""

    groups: list[Group]
    examples: Examples
    most_rows: int  # in all the samples

    @cached_property
    def names(self) -> Names:
        return names_of(removable(self.groups))

    @cached_property
    def marked(self) -> Names:
        return names_of(group for group in removable(self.groups) if group.is_marked)

    @cached_property
    def _editors(self) -> Editors:
        return shortcut_editors(self.groups)

    def without(self, names: Sequence[str], examples: Examples) -> Examples:
        groups = {n: each for n, each in self._editors.items() if n in names}
        texts = [cleaned(text, groups).text or "." for text in examples.texts[0]]
        return replace(examples, texts=(texts,), extras={})

    @cached_property
    def samples(self) -> dict[str, Sample]:
        found, names = {}, list(self._editors)
        for name in names:
            edited = self.without([name], self.examples)
            has = np.array(edited.texts[0], object) != np.array(self.examples.texts[0], object)
            order = np.random.default_rng(0).permutation(np.flatnonzero(has))
            if len(rows := order[: max(self.most_rows // len(names), SMALLEST_GROUP)]):
                rate = (~has).astype(float)
                rate[rows] = has.sum() / len(rows)
                found[name] = Sample(rows, edited.take(rows), rate)
        return found

    @cached_property
    def lifts(self) -> dict[str, Array]:
        """For those that stay in the text: how much likelier each makes each label, by row."""
        found = {}
        for group in removable(self.groups):
            if group.kind == "length":
                found[group.name] = bias_lift(expert_offsets([group], self.examples))
            elif group.kind == "part":
                rest = without_boilerplate(self.groups, self.examples)
                found[group.name] = part_lift(group.features[0].name, self.groups, rest)
        return found

    def leaned_on(self, logits: Array, after: Callable[[str], Array]) -> Names:
        """The marked ones, and those that measurably move a model's scores towards the label.

        `after` gives its logits for a sample without its shortcut.
        """
        labels, errors = self.examples.label_ids(), {}
        gold = np.eye(logits.shape[1])[labels]
        for name, sample in self.samples.items():
            adds = np.zeros_like(logits)
            adds[sample.rows] = logits[sample.rows] - after(name)
            centred = adds - np.average(adds, 0, sample.rate)
            towards_label = ((gold - gold.mean(0)) * centred).sum(1)
            errors[name] = _errors((sample.rate * towards_label)[sample.rate > 0])
        for name, lift in self.lifts.items():
            margins = (((gold - gold.mean(1, keepdims=True)) * x).sum(1) for x in (logits, lift))
            first, second = (x - pd.Series(x).groupby(labels).transform("mean") for x in margins)
            errors[name] = _errors((first * second).to_numpy())
        return tuple(n for n in self.names if n in self.marked or errors.get(n, 0) > _MEASURABLY)


def _errors(values: Array) -> float:
    """The standard errors by which their mean is above zero."""
    return float(values.mean() / max(values.std(), 1e-12) * np.sqrt(len(values)))


@dataclass(frozen=True)
class Heads:
    shortcuts: Shortcuts
    encode: Callable[[Examples], Array]
    balance: bool
    _regressions: dict[Names, Regression] = field(default_factory=dict)

    @cached_property
    def plain(self) -> Array:
        return self.encode(self.shortcuts.examples)

    @cached_property
    def labels(self) -> Array:
        return self.shortcuts.examples.label_ids()

    @cached_property
    def folds(self) -> Array:
        return folds_of(related_groups(self.shortcuts.examples), _FOLDS)

    @cached_property
    def control(self) -> Regression:
        nothing = second_moment(self.plain[:0])
        return Regression(self.plain, self.labels, nothing, self.balance).tuned(self.folds)

    @cached_property
    def _sampled(self) -> dict[str, Array]:
        return {
            name: self.encode(sample.without) for name, sample in self.shortcuts.samples.items()
        }

    def _leaned_on_by(self, regression: Regression) -> Names:
        readouts, samples = regression.without_each(self.folds), self.shortcuts.samples
        return self.shortcuts.leaned_on(
            fold_logits(readouts, self.folds, self.plain),
            lambda name: fold_logits(readouts, self.folds[samples[name].rows], self._sampled[name]),
        )

    @cached_property
    def leaned_on(self) -> Names:
        """By the control. If a head without those turns to the others, they stand in for one
        another, and taking only some away would do harm."""
        every = self.shortcuts.names
        if not (leaned := self._leaned_on_by(self.control) if every else ()) or leaned == every:
            return leaned
        then = self._leaned_on_by(self._without_in_samples(self.control, leaned))
        return leaned if {*then} <= {*leaned} else every

    @cached_property
    def candidates(self) -> dict[Names, Regression]:
        """What real rows may choose from, the least change first. Marks are obeyed in all."""
        marked, found = self.shortcuts.marked, {}
        found[marked] = least = self.without(marked)
        for name in (name for name in self.shortcuts.names if name not in marked):
            found[(*marked, name)] = self._without_in_samples(least, (name,))
        others = tuple(name for name in self.leaned_on if name not in marked)
        # To ignore style or length costs evidence too, which must not hold back the other removals.
        for some in (tuple(name for name in others if name not in self.shortcuts.lifts), others):
            found[(*marked, *some)] = self.without(
                tuple(name for name in self.leaned_on if name in (*marked, *some))
            )
        return found

    def _without_in_samples(self, start: Regression, names: Names) -> Regression:
        """The other rows keep them, which saves a pass of the encoder."""
        shifts = np.zeros_like(self.plain)
        for name in (name for name in names if name in self._sampled):
            rows = self.shortcuts.samples[name].rows
            shifts[rows] += self._sampled[name] - self.plain[rows]
        return self._shifted(start, names, shifts)

    def without(self, names: Names, strength: float = 1) -> Regression:
        if not names:
            return self.control
        if names not in self._regressions:
            edited = self.encode(self.shortcuts.without(names, self.shortcuts.examples))
            shifts = strength * (edited - self.plain)
            start = replace(
                self.control, C=self._shifted(self.control, names, shifts).tuned(self.folds).C
            )
            for pairing in _PAIRINGS:
                self._regressions[names] = regression = self._shifted(start, names, shifts, pairing)
                if not self._still_gains(regression):
                    break
        return self._regressions[names]

    def _still_gains(self, regression: Regression) -> bool:
        """Whether, in cross-validation, it is a point better on the texts as they were."""
        readouts = regression.without_each(self.folds)
        before, after = (
            fold_logits(readouts, self.folds, each).argmax(1) == self.labels
            for each in (self.plain, regression.vectors)
        )
        gains = before.astype(int) - after
        return gains.mean() > 0.01 and _errors(gains) > _MEASURABLY

    def _shifted(
        self, start: Regression, names: Names, shifts: Array, pairing: float = _PAIRINGS[0]
    ) -> Regression:
        vectors = start.vectors + shifts
        penalty = start.penalty + pairing * second_moment(shifts[np.abs(shifts).max(1) > 1e-6])
        if lifts := [lift for name, lift in self.shortcuts.lifts.items() if name in names]:
            explained = explained_within_labels(vectors, np.hstack(lifts), self.labels)
            penalty = penalty + _DECORRELATION * second_moment(explained)
        return replace(start, vectors=vectors, penalty=penalty)

    def held_out_logits(self, regression: Regression, folds: Array | None = None) -> Array:
        """For the texts as they are."""
        folds = self.folds if folds is None else folds
        return fold_logits(regression.without_each(folds), folds, self.plain)

    @cached_property
    def readouts(self) -> dict[Names, Array]:
        return {names: self.readout(regression) for names, regression in self.candidates.items()}

    def readout(self, regression: Regression) -> Array:
        """Fitted to every row, and calibrated."""
        weights = row_weights(self.labels, self.balance)
        return (
            calibration_factor(self.held_out_logits(regression), self.labels, weights)
            * regression.readout()
        )
