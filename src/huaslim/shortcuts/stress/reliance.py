"""Whether a model relies on a word: take it out, or put it in, against a neutral word."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import insert, remove
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import split_words
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.table import presence
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in

COLUMNS = [
    f"{test}_{part}" for test in ("removal", "insertion") for part in ("effect", "low", "high")
]
_ROWS = 60
_NEGLIGIBLE = 0.03  # of probability
_CHARACTERS_PER_TOKEN = 3  # few enough that an inserted word survives truncation


@dataclass(frozen=True)
class _Neutrals:
    """Words of one field that no finding involves, and how often each occurs."""

    counts: Counter[str]
    taken: set[str]

    def distance(self, word: str, other: str) -> float:
        frequency = np.log1p(self.counts[word]) - np.log1p(self.counts[other])
        return float(abs(frequency) + abs(len(word) - len(other)) / 2)

    def nearest(self, word: str, options: Sequence[str], most: int) -> list[str]:
        usable = [
            each for each in dict.fromkeys(options) if each not in self.taken and each[0].isalnum()
        ]
        return sorted(usable, key=lambda other: self.distance(word, other))[:most]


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
    taken = {word for feature in findings["feature"] for word in feature.split()}
    neutrals = [
        _Neutrals(Counter(word for text in texts for word in split_words(text)), taken)
        for texts in train.sample(20_000, 0).texts
    ]
    limit = model.max_tokens and _CHARACTERS_PER_TOKEN * model.max_tokens // len(held_out.texts)
    for column, (place, feature, label, field) in enumerate(
        tested[["feature", "label", "field"]].itertuples()
    ):
        if model.budget is not None and model.budget - model.asked < 4 * _ROWS:
            return result.assign(relies=_verdicts(result, tested.index[:column]))
        side, random = FIELDS.index(field), np.random.default_rng(column)
        has, texts = present[:, [column]].toarray()[:, 0] > 0, held_out.texts[side]
        having, lacking = (
            random.permutation(np.flatnonzero(rows))[:_ROWS]
            for rows in (has, ~has & (labels != label))
        )
        removals = {row: _removals(texts[row], feature, neutrals[side]) for row in having}
        common = [word for word, _ in neutrals[side].counts.most_common(5_000)]
        matches = [neutrals[side].nearest(word, common, 10) for word in feature.split()]
        insertions = {
            row: _insertions(texts[row], feature, matches, random, limit)
            for row in lacking
            if all(matches)
        }
        result.loc[place] = [
            value
            for edits in (removals, insertions)
            for value in _effect(held_out, side, edits, label, model)
        ]
    return result.assign(relies=_verdicts(result, tested.index))


def _removals(text: str, feature: str, neutrals: _Neutrals) -> tuple[str, str] | None:
    """The text with the feature but less neutral words, and the text less the feature."""
    control = text
    for word in feature.split():
        if not (nearest := neutrals.nearest(word, split_words(control), 1)):
            return None
        control = remove(control, nearest[0])
    return control, remove(text, feature)


def _insertions(
    text: str,
    feature: str,
    matches: list[list[str]],
    random: np.random.Generator,
    limit: int | None,
) -> tuple[str, str]:
    where, neutral = random.random(), " ".join(random.choice(options) for options in matches)
    return insert(text, feature, where, limit), insert(text, neutral, where, limit)


def _effect(
    held_out: Examples,
    side: int,
    edits: Mapping[int, tuple[str, str] | None],
    label: str,
    model: ModelUnderTest,
) -> tuple[float, float, float]:
    """The mean of p(label | with the feature) - p(label | without), and its 95% interval."""
    pairs = {row: pair for row, pair in edits.items() if pair}
    if len(pairs) < SMALLEST_GROUP:
        return np.nan, np.nan, np.nan
    edited = held_out.take(np.repeat(list(pairs), 2))
    edited.texts[side][:] = [text for pair in pairs.values() for text in pair]
    values = model(rows_in(edited))[:, model.classes.index(label)]
    changes = values[::2] - values[1::2]
    half = stats.t.ppf(0.975, len(changes) - 1) * changes.std(ddof=1) / np.sqrt(len(changes))
    return changes.mean(), changes.mean() - half, changes.mean() + half


def _verdicts(effects: pd.DataFrame, tested: pd.Index) -> Array:
    moved = effects[["removal_low", "insertion_low"]].max(axis=1) > _NEGLIGIBLE
    still = effects[["removal_high", "insertion_high"]].max(axis=1) < _NEGLIGIBLE
    untested = ~effects.index.isin(tested)
    return np.select([untested, moved, still], ["not tested", "yes", "no"], "cannot tell")
