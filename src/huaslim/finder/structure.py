"""Shortcuts that are not words: overlap between the texts, length, and one text alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from huaslim.core.ragged import Array
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import Words, reading_words, split_words
from huaslim.finder.experts import class_prior, fit_predict

BOTH = "both"
AT_LEAST, AT_MOST = ("[high overlap]", "[long]"), ("[low overlap]", "[short]")
_MOST_ROWS = 20_000


class Structure(NamedTuple):
    """The rows whose measure is at least `threshold`, or at most."""

    feature: str
    kind: str
    field: str
    threshold: float


def measure(examples: Examples, kind: str, field: str) -> Array:
    """A text's number of words, or the share of the second text's words that the first has."""
    if kind == "length":
        return np.array([len(reading_words(text)) for text in examples.texts[FIELDS.index(field)]])
    shares = []
    for first, second in zip(*examples.texts, strict=True):
        words = {word for word in split_words(second) if word[0].isalnum()}
        shares.append(len(words.intersection(split_words(first))) / max(len(words), 1))
    return np.array(shares)


def holds(feature: str, threshold: float, values: Array) -> Array:
    return values >= threshold if feature in AT_LEAST else values <= threshold


def quartiles(examples: Examples) -> Iterator[tuple[Structure, Array]]:
    """The top and bottom quarter of the rows by each measure."""
    measures = [("length", field, "[long]", "[short]") for field in FIELDS[: len(examples.texts)]]
    measures += [("overlap", BOTH, "[high overlap]", "[low overlap]")] * examples.paired
    for kind, field, high, low in measures:
        values = measure(examples, kind, field)
        for feature, level in ((high, 0.75), (low, 0.25)):
            threshold = float(np.quantile(values, level, method="nearest"))
            yield Structure(feature, kind, field, threshold), holds(feature, threshold, values)


def guess_from_one_text(train: Examples, asked: Examples, field: str) -> Array:
    """The class, as a place among train's, that a bag of one text's words points to."""
    classes, side = train.classes, FIELDS.index(field)
    train = train.sample(_MOST_ROWS, 0)
    words = Words.of(train.texts[side] + asked.texts[side]).presence()
    labels = train.label_ids(classes)
    scores = fit_predict(words[: len(train)], labels, words[len(train) :], len(classes), C=0.3)
    return np.asarray((scores - np.log(class_prior(labels, len(classes)))).argmax(1))
