"""Whether a feature goes with a label more than chance explains."""

import numpy as np
from scipy import sparse
from scipy.stats import false_discovery_control, hypergeom

from huaslim.core.arrays import Array
from huaslim.data.features import Features, excess, label_counts
from huaslim.findings.families.family import NEARLY_ALL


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


_PHRASE_ADDS = 3.0  # standard errors by which a phrase must beat each of its words


def without_redundant_phrases(
    features: Features, significant: Array, label: Array, counts: Array
) -> Array:
    """Drop phrases that only repeat one of their words, and words seen only in one phrase."""
    kept, rows = significant.copy(), counts.sum(1)
    phrases = np.flatnonzero(significant & ~features.is_word())
    words, labels = features.parts[phrases], label[phrases, None]
    word_rates = counts[words, labels] / rows[words]
    hits, phrase_rows = counts[phrases[:, None], labels], rows[phrases, None]
    adds = excess(hits, phrase_rows, word_rates) >= _PHRASE_ADDS
    inseparable = phrase_rows >= NEARLY_ALL * rows[words]
    kept[phrases] = (adds | inseparable).all(1) & (adds.all(1) | inseparable.all(1))
    kept[words[kept[phrases] & inseparable.all(1)]] = False
    return kept
