"""For pairs: the label that the words of one text point to, without the other."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.splits import first_alike
from huaslim.data.words import Words
from huaslim.finder.experts import class_prior, out_of_fold
from huaslim.finder.families.family import Corpus, Family, as_columns

ALONE = "[one text alone]"
_MOST_ROWS = 20_000


def _guesses(examples: Examples, side: int) -> Array:
    """Out of fold, once the class prior is taken out. Rows beyond a sample get none."""
    rows = np.random.default_rng(0).permutation(len(examples))[:_MOST_ROWS]
    sample, guesses = examples.take(rows), np.full(len(examples), "", dtype=object)
    labels, classes = sample.label_ids(), len(sample.classes)
    words, groups = Words.of(sample.texts[side]).presence(), first_alike(sample.texts[side])
    scores = out_of_fold(words, labels, groups, classes, C=0.3)
    guesses[rows] = np.array(sample.classes)[
        (scores - np.log(class_prior(labels, classes))).argmax(1)
    ]
    return guesses


class OneText(Family):
    """It has no edit of its own: its words stand for it."""

    name = "one text"
    lean = 9
    reason = "a label that relates two texts should not follow from one"

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        classes = corpus.examples.classes if corpus.examples.paired else []
        alone = {"feature": ALONE, "kind": "alone", "group": "one text alone"}
        return [alone | {"label": label} for label in classes]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        guesses = _guesses(examples, FIELDS.index(findings["field"].iloc[0]))
        return as_columns([guesses == label for label in findings["label"]])
