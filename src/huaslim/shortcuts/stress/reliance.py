"""Whether a model relies on a word: take it out, or put it in, against a neutral word."""

import numpy as np
import pandas as pd
from scipy import stats

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Change, Row, changed, occurrences, random_gap, spaced
from huaslim.data.examples import FIELDS, Examples
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.table import presence
from huaslim.shortcuts.stress.controls import ControlEdits
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in

COLUMNS = [
    f"{test}_{part}" for test in ("removal", "insertion") for part in ("effect", "low", "high")
]
_ROWS = 60
_NEGLIGIBLE = 0.03  # of probability
_CHARACTERS_PER_TOKEN = 3  # few enough that an inserted word survives truncation


def measure_reliance(
    findings: pd.DataFrame,
    top: int,
    train: Examples,
    held_out: Examples,
    model: ModelUnderTest | None,
) -> pd.DataFrame:
    """For the first `top` words and phrases: how far each moves its label's probability."""
    result = pd.DataFrame(np.nan, index=findings.index, columns=COLUMNS)
    tested = findings[findings["kind"].isin(WORDED)].head(top)
    if model is None or tested.empty:
        return result.assign(relies="not tested")
    present, labels = presence(tested, held_out), np.array(held_out.labels)
    rows, controls = rows_in(held_out), ControlEdits.of(train, findings)
    limit = model.max_tokens and _CHARACTERS_PER_TOKEN * model.max_tokens // len(held_out.texts)
    for column, (place, feature, label, field) in enumerate(
        tested[["feature", "label", "field"]].itertuples()
    ):
        if model.budget is not None and model.budget - model.asked < 4 * _ROWS:
            return result.assign(relies=_verdicts(result, tested.index[:column]))
        side, random = FIELDS.index(field), np.random.default_rng(column)
        has, removals, insertions = present[:, [column]].toarray()[:, 0] > 0, [], []
        for row in (rows[n] for n in random.permutation(np.flatnonzero(has))[:_ROWS]):
            cuts = [Change(side, *span, "") for span in occurrences(row[side], feature)]
            removals.append((controls.control(row, cuts, random), changed(row, cuts)))
        for row in (
            rows[n] for n in random.permutation(np.flatnonzero(~has & (labels != label)))[:_ROWS]
        ):
            gap = random_gap(row[side], random.random(), limit)
            added = [Change(side, gap, gap, spaced(feature, row[side], gap))]
            insertions.append((changed(row, added), controls.control(row, added, random)))
        result.loc[place] = [*_effect(removals, label, model), *_effect(insertions, label, model)]
    return result.assign(relies=_verdicts(result, tested.index))


def _effect(pairs: list[tuple[Row, Row]], label: str, model: ModelUnderTest) -> list[float]:
    """The mean of p(label | with the feature) - p(label | without), and its 95% interval."""
    if len(pairs) < SMALLEST_GROUP:
        return [np.nan] * 3
    values = model([row for pair in pairs for row in pair])[:, model.classes.index(label)]
    changes = values[::2] - values[1::2]
    half = stats.t.ppf(0.975, len(changes) - 1) * changes.std(ddof=1) / np.sqrt(len(changes))
    return [changes.mean(), changes.mean() - half, changes.mean() + half]


def _verdicts(effects: pd.DataFrame, tested: pd.Index) -> Array:
    moved = effects[["removal_low", "insertion_low"]].max(axis=1) > _NEGLIGIBLE
    still = effects[["removal_high", "insertion_high"]].max(axis=1) < _NEGLIGIBLE
    untested = ~effects.index.isin(tested)
    return np.select([untested, moved, still], ["not tested", "yes", "no"], "cannot tell")
