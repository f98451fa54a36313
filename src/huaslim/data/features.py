"""Words and phrases as features, and how often each goes with a label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse
from scipy.special import xlogy

from huaslim.core.arrays import Array
from huaslim.data.words import Words, dictionary_words

MIN_ROWS = 5  # no test can pass on fewer


def label_counts(presence: sparse.sparray, labels: Array, classes: int) -> Array:
    """[features, classes]: the rows that have both."""
    one_hot = sparse.csr_array(
        (np.ones(len(labels)), (np.arange(len(labels)), labels)), shape=(len(labels), classes)
    )
    return np.asarray((presence.T @ one_hot).toarray())


def excess(hits: Array, rows: Array, rate: Array) -> Array:
    """How far `hits` of `rows` stand above a binomial rate, as a z-score.

    It is the signed root of the deviance, which unlike the usual z holds up for rare labels.
    """
    expected = np.clip(rate, 1e-12, 1 - 1e-12) * np.maximum(rows, 1e-12)
    misses = rows - hits
    expected_misses = np.maximum(rows - expected, 1e-24)
    deviance = xlogy(hits, hits / expected) + xlogy(misses, misses / expected_misses)
    return np.sign(hits - expected) * np.sqrt(np.maximum(2 * deviance, 0))


_PUNCTUATION = regex.compile(r"[\p{P}\p{Sm}\p{Sk}\p{C}\p{M}]+")


@dataclass(frozen=True)
class Features:
    names: list[str]  # words first, then phrases
    presence: sparse.csr_array  # [rows, features]
    parts: Array  # [features, 2]: a phrase's two words, or a word itself twice

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Features":
        words = Words.of(texts, dictionary_words)
        singles = words.presence()
        lettered = np.array([not _PUNCTUATION.fullmatch(w) for w in words.vocabulary], dtype=bool)
        common = (singles.sum(axis=0) >= MIN_ROWS) & lettered
        pairs, parts = words.pairs(common)
        common_pairs = pairs.sum(axis=0) >= MIN_ROWS
        names = [word for word, kept in zip(words.vocabulary, common, strict=True) if kept]
        parts = (np.cumsum(common) - 1)[parts[common_pairs]]
        return cls(
            names + [f"{names[first]} {names[second]}" for first, second in parts],
            sparse.hstack([singles[:, common], pairs[:, common_pairs]], format="csr"),
            np.concatenate([np.arange(len(names))[:, None].repeat(2, axis=1), parts]),
        )

    def is_word(self) -> Array:
        return self.parts[:, 0] == np.arange(len(self.names))
