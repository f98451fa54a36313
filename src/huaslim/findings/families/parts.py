"""Parts of a text that should not carry its label, each under a model that sees nothing else."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import regex
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import StandardScaler

from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Phrases, changed
from huaslim.data.examples import Examples
from huaslim.data.words import dictionary_words, split_words
from huaslim.findings.families.family import Family
from huaslim.findings.families.words import names_in
from huaslim.findings.groups import Feature, Group, features_of
from huaslim.methods.linear import (
    fit_predict,
    out_of_fold_lift,
    without_prior,
)

STYLE, NAMES = "[style alone]", "[names alone]"
_ENOUGH, _STRONGEST = 2_000, 20  # characters to tell a style by, and words
_TELLING = 0.8  # of a word's rows have its label. The little words that make a style have fewer.
_LONG_WORD, _SHORT_WORD, RARE = 8, 3, 3.5  # letters, letters, and about 3 in a million words
_STOPS = regex.compile(r"[.!?]+\s|[\u3002\uff01\uff1f]")
_MARKS = [regex.compile(marks) for marks in ("[,\uff0c]", "[;\uff1b]", r"\.", "['\u2019]")]


@lru_cache(maxsize=100_000)
def commonness(word: str) -> float:
    from wordfreq import zipf_frequency  # a pack's node need not have it

    return float(zipf_frequency(word, "en")) if word.isascii() else RARE


def without_strongest_words(groups: Sequence[Group], texts: list[str]) -> list[str]:
    """One long word that goes with a label must not pass for a style, or for a length."""
    words = sorted((f for f in features_of(groups) if f.is_worded), key=lambda f: -f.score)
    telling = [word.name for word in words if word.share >= _TELLING][:_STRONGEST]
    phrases = Phrases([*telling, *(word.name for word in words if word.only_evidence)])
    return [changed((t,), (Change(0, *span, "") for span in phrases.spans(t)))[0] for t in texts]


def _style(text: str) -> list[float]:
    """No particular word counts, since even "how" or "but" may be the evidence."""
    words = [word for word in dictionary_words(text) if word[0].isalpha()] or ["a"]
    letters, common = (np.array(list(map(each, words))) for each in (len, commonness))
    return [
        *np.log([len(words), 1 + len(words) / (1 + len(_STOPS.findall(text)))]) ** 2,
        *(letters.mean(), (letters >= _LONG_WORD).mean(), (letters <= _SHORT_WORD).mean()),
        *(common.mean(), (common < RARE).mean()),
        *(len(marks.findall(text)) / len(words) for marks in _MARKS),
        *(text[0].isupper(), text[-1] == ".", sum(map(str.isupper, text)) / len(words)),
    ]


def part_features(part: str, groups: Sequence[Group], texts: list[str]) -> Any:
    if part == NAMES:
        names = CountVectorizer(analyzer=split_words, vocabulary=names_in(texts), binary=True)
        return names.transform(texts)
    rest = without_strongest_words(groups, [text[:_ENOUGH] for text in texts])
    return StandardScaler().fit_transform(np.sqrt(list(map(_style, rest))))


def part_lift(
    part: str, groups: Sequence[Group], train: Examples, asked: Examples | None = None
) -> Array:
    """ln p(label | the part) - ln p(label): for `asked`, or out of fold for `train`."""
    features = part_features(part, groups, train.texts[0] + (asked.texts[0] if asked else []))
    if not asked:
        return out_of_fold_lift(features, train)
    labels, classes = train.label_ids(), len(train.classes)
    scores = fit_predict(features[: len(train)], labels, features[len(train) :], classes)
    return without_prior(scores, labels)


class Parts(Family):
    """The search scores them once the boilerplate is cut. They have no edit, and no rows."""

    name = "part"

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        return sparse.csc_array((len(examples), len(features)))
