"""Whether a feature goes with a label more often than the class prior explains."""

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from scipy.stats import false_discovery_control, hypergeom

from huaslim.core.ragged import Array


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
