"""HuaSLIM's ranking as a table of findings, with whole words in place of word pieces."""

from dataclasses import replace

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import Words
from huaslim.degree.almi import TokenMass
from huaslim.degree.ranking import degrees
from huaslim.degree.settings import RankSettings
from huaslim.finder.table import COLUMNS, complete, ranked
from huaslim.human.spans import Spans, texts_in_order
from huaslim.tokens.tokens import SPECIAL, Tokens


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
