"""Words and phrases as features, and whether one goes with a label more than chance explains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse
from scipy.special import xlogy
from scipy.stats import false_discovery_control, hypergeom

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


def once_per_group(presence: sparse.sparray, groups: Array) -> sparse.csr_array:
    """Keep each feature in one random row of each group: near-duplicates are not fresh evidence."""
    order = np.random.default_rng(0).permutation(presence.shape[0])
    cells = sparse.csr_array(presence)[order].tocoo()
    rows = order[cells.row]
    _, first = np.unique(groups[rows] * presence.shape[1] + cells.col, return_index=True)
    return sparse.csr_array((cells.data[first], (rows[first], cells.col[first])), presence.shape)


def p_values(counts: Array, totals: Array) -> Array:
    """A one-sided exact test for every feature and label."""
    rows = counts.sum(1, keepdims=True)
    feature, label = np.nonzero(excess(counts, rows, totals / totals.sum()) > 1)
    cases = np.stack([counts[feature, label], totals[label], rows[feature, 0]])
    (hits, labelled, drawn), same = np.unique(cases, axis=1, return_inverse=True)
    values = np.ones(counts.shape)  # those under one standard error could never pass
    values[feature, label] = hypergeom.sf(hits - 1, totals.sum(), labelled, drawn)[same]
    return values.clip(0, 1)


def cautious_p_values(counts: Array, labels: Array, groups: Array) -> Array:
    """For counts taken once in each group. They must beat the prior of rows and that of groups,
    which differ where one class repeats itself more than another."""
    one_each = once_per_group(sparse.csr_array(np.ones((len(labels), 1))), groups)
    of_groups = label_counts(one_each, labels, counts.shape[1])[0]
    of_rows = np.bincount(labels, minlength=counts.shape[1])
    return np.maximum(p_values(counts, of_rows), p_values(counts, of_groups))


def q_values(families: list[Array]) -> list[Array]:
    """Benjamini and Hochberg's adjustment, over all the families of p-values together."""
    adjusted = false_discovery_control(np.concatenate([family.ravel() for family in families]))
    parts = np.split(adjusted, np.cumsum([family.size for family in families])[:-1])
    return [part.reshape(family.shape) for part, family in zip(parts, families, strict=True)]


_PUNCTUATION = regex.compile(r"[\p{P}\p{Sm}\p{Sk}\p{C}\p{M}]+")  # the family `form` has these
_PHRASE_ADDS = 3.0  # standard errors by which a phrase must beat each of its words
_SAME_ROWS = 0.9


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

    def without_echoes(self, significant: Array, label: Array, counts: Array) -> Array:
        """Drop phrases that only repeat one of their words, and words seen only in one phrase."""
        kept, rows = significant.copy(), counts.sum(1)
        phrases = np.flatnonzero(significant & ~self.is_word())
        words, labels = self.parts[phrases], label[phrases, None]
        word_rates = counts[words, labels] / rows[words]
        hits, phrase_rows = counts[phrases[:, None], labels], rows[phrases, None]
        adds = excess(hits, phrase_rows, word_rates) >= _PHRASE_ADDS
        inseparable = phrase_rows >= _SAME_ROWS * rows[words]
        kept[phrases] = (adds | inseparable).all(1) & (adds.all(1) | inseparable.all(1))
        kept[words[kept[phrases] & inseparable.all(1)]] = False
        return kept
