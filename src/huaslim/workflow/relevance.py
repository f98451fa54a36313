"""The reader as a source of human attention: how much each word bears on the task."""

from dataclasses import replace

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.data.examples import Examples
from huaslim.data.words import Words
from huaslim.finder.association import excess, label_counts
from huaslim.human.sources import check_source
from huaslim.human.spans import Spans, texts_in_order
from huaslim.workflow.find import READER
from huaslim.workflow.given import TRAIN
from huaslim.workflow.work import Step, Work

_QUESTIONS = 6_000  # two minutes on two cores, and the words that make up most of any text
_FLOOR = 0.25  # in the reader's standard deviations: even an idle word is glanced at


def _weights(work: Work) -> dict[str, float]:
    train = work[TRAIN]
    check_source("reader", train)
    words, labels = Words.of(train.texts[0]), train.label_ids()
    counts = label_counts(words.presence(), labels, len(train.classes))
    order = np.argsort(-counts.sum(1), kind="stable")
    names, counts = [words.vocabulary[place] for place in order], counts[order]
    likeliest = excess(counts, counts.sum(1, keepdims=True), np.bincount(labels) / len(labels))
    asked = (names, likeliest.argmax(1), train.classes, names[:_QUESTIONS], _QUESTIONS)
    bearing = work[READER].bearing(*asked)[1]
    if np.isnan(bearing).all():
        raise HuaslimError(
            "human attention from 'reader' needs a reader that can answer. Name one with --reader "
            "(finder.reader in params.yaml), or choose the source gaze."
        )
    pairs = zip(names, (_FLOOR + bearing.clip(0)).tolist(), strict=True)
    return {name: weight for name, weight in pairs if not np.isnan(weight)}


_WEIGHTS = Step("relevance", _weights)


def word_relevance(work: Work, examples: Examples) -> Spans:
    """A word that was too rare to ask about gets the mean."""
    weights, words = work[_WEIGHTS], Words.of(texts_in_order(examples))
    usual = float(np.mean(list(weights.values())))
    values = np.array([weights.get(word, usual) for word in words.vocabulary], dtype=np.float32)
    return replace(Spans.of_whole_words(examples), values=values[words.ids])
