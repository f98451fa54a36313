"""Held-out rows that share no near-duplicate, and no group, with the rest."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from huaslim.core.arrays import Array, chunks, row_of_each
from huaslim.core.messages import HuaslimError, warn
from huaslim.data.examples import Examples
from huaslim.data.words import Words

_CONTAINED = 0.8  # the share of a text's word pairs that a near-duplicate must hold
_LARGEST_GROUP = 0.25


def first_alike(keys: Iterable[Hashable]) -> Array:
    """For each row, the first row with the same key."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)], dtype=np.int64)


def related_groups(examples: Examples) -> Array:
    """A number for each row, shared by near-duplicates and by rows of one `group`.

    Pairs are related by either text. Where templated text would chain into one large group,
    the rule is loosened for those rows, at last to identical ones.
    """
    given = examples.extras.get("group", [""] * len(examples))
    places = np.arange(len(examples))
    required = [
        first_alike(group or row for row, group in enumerate(given)),
        first_alike(zip(*examples.texts, strict=True)),
    ]
    wanted = [containers_of(examples.texts[0]), *map(first_alike, examples.texts[1:])]
    floor = max(np.bincount(_components(required)).max(), _LARGEST_GROUP * len(examples))
    for links in reversed(wanted):
        groups = _components(required + wanted)
        chained = np.bincount(groups)[groups] > floor
        links[chained] = places[chained]
    return _components(required + wanted)


def _components(links: list[Array]) -> Array:
    count = len(links[0])
    edges = np.tile(np.arange(count), len(links)), np.concatenate(links)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def containers_of(texts: Sequence[str]) -> Array:
    """For each text, a text at least as long that nearly contains it, or else itself."""
    words = Words.of(texts)
    pairs, _ = words.pairs(np.ones(len(words.vocabulary), dtype=bool))
    lone = sparse.diags_array((np.diff(words.bounds) == 1).astype(np.float32))
    parts = sparse.hstack([pairs, lone @ words.presence()], format="csr")
    parts.eliminate_zeros()
    rows, sizes = row_of_each(parts.indptr), np.diff(parts.indptr)
    by_size = np.argsort(sizes, kind="stable")
    longest = np.zeros(parts.shape[1], dtype=np.int64)
    np.maximum.at(longest, parts.indices, np.argsort(by_size)[rows])
    holders = by_size[longest][parts.indices]

    # The candidate is the longest holder of the text's rarest part that a longer text has too.
    rarity = np.bincount(parts.indices, minlength=parts.shape[1])[parts.indices]
    elsewhere = holders != rows
    best = np.full(len(texts), np.iinfo(np.int64).max)
    np.minimum.at(best, rows[elsewhere], rarity[elsewhere] * len(texts) + holders[elsewhere])
    containers = np.arange(len(texts))
    for chunk in chunks(len(texts), 100_000):
        chunk = chunk[best[chunk] < np.iinfo(np.int64).max]
        candidates = best[chunk] % len(texts)
        near = parts[chunk].multiply(parts[candidates]).sum(axis=1) >= _CONTAINED * sizes[chunk]
        containers[chunk[near]] = candidates[near]
    return containers


def holdout_mask(labels: Array, groups: Array, share: float, seed: int) -> Array:
    """Whole groups, drawn until each class has about `share` of its rows held out."""
    totals = np.bincount(labels)
    counts = sparse.csr_array((np.ones(len(labels)), (groups, labels)))
    held = np.zeros(len(totals))
    chosen = np.zeros(counts.shape[0], dtype=bool)
    for group in np.random.default_rng(seed).permutation(counts.shape[0]):
        entries = slice(counts.indptr[group], counts.indptr[group + 1])
        classes, added = counts.indices[entries], counts.data[entries]
        missing = share * totals[classes] - held[classes]
        closer = np.abs(missing - added).sum() < np.abs(missing).sum()
        if closer and (held[classes] + added < totals[classes]).all():
            held[classes] += added
            chosen[group] = True
    return chosen[groups]


def hold_out(examples: Examples, share: float, seed: int) -> tuple[Examples, Examples]:
    """The rest, and a stratified held-out part."""
    held = holdout_mask(examples.label_ids(), related_groups(examples), share, seed)
    if not held.any():
        raise HuaslimError(
            f"no rows can be held out of {len(examples):,}: they are too few, or in too few "
            "groups. Give more rows, or a separate file with --dev."
        )
    if held.mean() < share / 2:
        warn(f"large groups allow only {held.sum():,} of {len(examples):,} rows to be held out")
    return examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))


def stratified_order(labels: Array, seed: int = 0) -> Array:
    """A random order in which the labels take turns, so that any first part has the rare ones."""
    order = np.random.default_rng(seed).permutation(len(labels))
    by_label = np.argsort(labels[order], kind="stable")
    turns = np.empty(len(labels), dtype=int)
    turns[by_label] = np.arange(len(labels)) - np.searchsorted(np.sort(labels), np.sort(labels))
    return np.asarray(order[np.argsort(turns, kind="stable")])
