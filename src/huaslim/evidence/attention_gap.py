"""A model's attention against human attention, on real rows that have each finding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.editing import Span, occurrences
from huaslim.data.examples import FIELDS, Examples
from huaslim.finder.families.family import compiled
from huaslim.finder.table import presence
from huaslim.human.spans import Spans
from huaslim.tokens.tokens import Tokens

Look = Callable[[Examples], tuple[Tokens, Array, Array]]  # tokens, model attention, human attention

_FINDINGS, _AGREEING, _AGAINST = 100, 12, 3


class Word(NamedTuple):
    text: str
    model: float
    human: float
    is_feature: bool


@dataclass(frozen=True)
class Specimen:
    label: str
    texts: list[list[Word]]

    @property
    def marked(self) -> list[Word]:
        """The feature's words. There are none where it was cut off."""
        return [word for text in self.texts for word in text if word.is_feature]


@dataclass(frozen=True)
class AttentionGap:
    table: pd.DataFrame  # model_attention, human_attention: 1 is the text's average word
    specimens: dict[tuple[str, str], list[Specimen]]  # by feature and field


def measure_attention(findings: pd.DataFrame, train: Examples, look: Look) -> AttentionGap:
    table = pd.DataFrame(
        np.nan, index=findings.index, columns=["model_attention", "human_attention"]
    )
    chosen = findings[findings["kind"] != "column"].head(_FINDINGS)
    patterns = dict(zip(chosen["feature"], chosen["pattern"], strict=True))
    present, labels = presence(chosen, train), np.array(train.labels)
    drawn = {}
    for column, (place, label) in enumerate(chosen["label"].items()):
        rows = np.random.default_rng(0).permutation(present[:, [column]].indices)
        agrees = labels[rows] == label
        drawn[place] = (rows[agrees][:_AGREEING], rows[~agrees][:_AGAINST])
    wanted = sorted({row for parts in drawn.values() for rows in parts for row in rows})
    if not wanted:
        return AttentionGap(table, {})
    sample = train.take(wanted)
    tokens, model, human = look(sample)
    spans = Spans.of_words(sample)
    by_word = np.stack([spans.gather(tokens, values) for values in (model, human)], axis=1)
    seen = spans.gather(tokens, np.ones(len(model))) > 0

    def specimen(row: int, feature: str, feature_field: str) -> Specimen:
        row = int(np.searchsorted(wanted, row))
        places = np.arange(spans.bounds[row], spans.bounds[row + 1])
        places = places[seen[places]]
        texts = []
        for side, text in enumerate(column[row] for column in sample.texts):
            marks = (
                _marks(text, feature, patterns[feature]) if FIELDS[side] == feature_field else []
            )
            words = []
            for place in places[spans.fields[places] == side]:
                start, end = spans.starts[place], spans.ends[place]
                of_model, of_human = (by_word[place] * len(places)).tolist()
                is_feature = any(first < end and start < last for first, last in marks)
                words.append(Word(text[start:end], of_model, of_human, is_feature))
            texts.append(words)
        return Specimen(sample.labels[row], texts)

    specimens = {}
    for place, feature, feature_field in chosen[["feature", "field"]].itertuples():
        agreeing, against = (
            [specimen(row, feature, feature_field) for row in rows] for rows in drawn[place]
        )
        if marked := [word for each in agreeing + against for word in each.marked]:
            table.loc[place] = np.mean([(word.model, word.human) for word in marked], axis=0)
        specimens[feature, feature_field] = _clearest(agreeing, 2) + _clearest(against, 1)
    return AttentionGap(table, specimens)


def _marks(text: str, feature: str, pattern: str) -> list[Span]:
    if pattern:
        return [match.span() for match in compiled(pattern).finditer(text)]
    return occurrences(text, feature)


def _clearest(specimens: list[Specimen], most: int) -> list[Specimen]:
    return sorted(specimens, key=lambda specimen: not specimen.marked)[:most]
