"""A model's attention against human attention, on whole words: for each finding, or as degrees."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from huaslim.attention.degree import TokenMass, degrees
from huaslim.attention.spans import Spans, texts_in_order
from huaslim.core.arrays import Array
from huaslim.core.settings import RankSettings
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import Words
from huaslim.models.tokens import SPECIAL, Tokens
from huaslim.shortcuts.finder.editor import Editor
from huaslim.shortcuts.finder.table import COLUMNS, complete, feature_editors, presence, ranked
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest

Human = Callable[[Examples, Tokens], Array]  # human attention on each token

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


def measure_attention(
    findings: pd.DataFrame, train: Examples, model: ModelUnderTest | None, human: Human
) -> AttentionGap:
    table = pd.DataFrame(
        np.nan, index=findings.index, columns=["model_attention", "human_attention"]
    )
    # Looking at attention would take texts from a budget that the stress tests need more.
    if not (model and model.attend) or model.budget is not None:
        return AttentionGap(table, {})
    chosen = findings[findings["kind"] != "column"].head(_FINDINGS)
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
    tokens, neural = model.attend(sample)
    spans = Spans.of_words(sample)
    by_word = np.stack([spans.gather(tokens, each) for each in (neural, human(sample, tokens))], 1)
    seen = spans.gather(tokens, np.ones(len(neural))) > 0

    def specimen(row: int, editor: Editor) -> Specimen:
        row = int(np.searchsorted(wanted, row))
        places = np.arange(spans.bounds[row], spans.bounds[row + 1])
        places = places[seen[places]]
        texts = []
        for side, text in enumerate(column[row] for column in sample.texts):
            marks = editor.found(text) if side == editor.side else []
            words = []
            for place in places[spans.fields[places] == side]:
                start, end = spans.starts[place], spans.ends[place]
                of_model, of_human = (by_word[place] * len(places)).tolist()
                is_feature = any(first < end and start < last for first, last in marks)
                words.append(Word(text[start:end], of_model, of_human, is_feature))
            texts.append(words)
        return Specimen(sample.labels[row], texts)

    specimens = {}
    for (place, feature, feature_field), editor in zip(
        chosen[["feature", "field"]].itertuples(), feature_editors(chosen, findings), strict=True
    ):
        agreeing, against = ([specimen(row, editor) for row in rows] for rows in drawn[place])
        if marked := [word for each in agreeing + against for word in each.marked]:
            table.loc[place] = np.mean([(word.model, word.human) for word in marked], axis=0)
        specimens[feature, feature_field] = _clearest(agreeing, 2) + _clearest(against, 1)
    return AttentionGap(table, specimens)


def _clearest(specimens: list[Specimen], most: int) -> list[Specimen]:
    return sorted(specimens, key=lambda specimen: not specimen.marked)[:most]


def word_mass(
    examples: Examples, tokens: Tokens, neural: Array, human: Array
) -> tuple[TokenMass, list[str]]:
    """Attention summed over whole words. An id is 2 x the word's place in the list + its field."""
    spans, words = Spans.of_whole_words(examples), Words.of(texts_in_order(examples))
    seen = spans.gather(tokens, np.ones(len(neural))) > 0
    ids = 2 * words.ids + spans.fields
    as_tokens = replace(
        tokens, bounds=spans.bounds, ids=ids, fields=np.where(seen, spans.fields, SPECIAL)
    )
    mass = TokenMass.of(as_tokens, spans.gather(tokens, neural), spans.gather(tokens, human))
    return mass, words.vocabulary


def degree_findings(
    examples: Examples, tokens: Tokens, neural: Array, human: Array, judged: pd.DataFrame
) -> pd.DataFrame:
    """The degree gives only an order. Verdicts come from `judged`, the finder's table."""
    tokens = replace(tokens, labels=examples.label_ids(), classes=examples.classes)
    mass, vocabulary = word_mass(examples, tokens, neural, human)
    degree = degrees(mass, RankSettings())
    places = np.flatnonzero(np.isfinite(degree.max(1)))
    labels, counts = degree[places].argmax(1), mass.counts[places]
    table = pd.DataFrame(
        {
            "feature": [vocabulary[each // 2] for each in mass.ids[places]],
            "label": np.array(examples.classes)[labels],
            "field": np.array(FIELDS)[mass.ids[places] % 2],
            "kind": "word",
            "score": degree[places, labels],
            "rows": counts.sum(1),
            "share": counts[np.arange(len(places)), labels] / counts.sum(1),
            "prior": (np.bincount(tokens.labels) / len(tokens))[labels],
        }
    )
    keys = ["feature", "label", "field"]
    words = judged[judged["kind"] == "word"]
    table = table.merge(words[[*keys, *(c for c in COLUMNS if c not in table)]], "left", keys)
    table["group"] = table["group"].fillna(table["feature"] + " (" + table["field"] + ")")
    return ranked(
        complete(table[list(COLUMNS)]).sort_values("score", ascending=False, kind="stable")
    )
