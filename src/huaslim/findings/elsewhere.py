"""Evidence from outside the labels: each row's source, and the new texts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.stats import poisson

from huaslim.attention.frequencies import rare_in
from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS, OTHER_COLUMN, Examples
from huaslim.data.features import MIN_ROWS, Features, label_counts
from huaslim.data.words import count_words
from huaslim.findings.families.boilerplate import without
from huaslim.findings.families.family import SAMPLE_ROWS
from huaslim.findings.families.form import PATTERNS
from huaslim.findings.families.words import as_features
from huaslim.findings.groups import (
    FIXED_WORDING,
    UNEDITED,
    Feature,
    Group,
    features_of,
    in_field,
    regrouped,
    with_features,
)
from huaslim.findings.information import information_of, with_information
from huaslim.findings.matching import presence

ONE_SOURCE = "Names of one source"
_TIMES = 4  # a rate that differs by less is found between any two samples of a subject
_TIMES_IN_SOURCES = 10  # this calls a word spurious, so it asks for more
_CHANCE = 0.001  # hundreds of features are compared
_SOURCE_NAMES = re.compile(
    r"(?i)source|site|domain|event|mailbox|month|publisher|outlet|forum|subreddit|channel|author"
)


def with_sources(
    groups: list[Group],
    examples: Examples,
    presence_of: Callable[[Sequence[Feature]], sparse.csc_array],
    language: str,
) -> list[Group]:
    """A word belongs to one source if its label's rows from the other sources all but lack it."""
    if "source" not in examples.extras:
        return groups
    names, sources = np.unique(examples.extras["source"], return_inverse=True)
    source_of, gold = dict[Feature, str](), np.array(examples.labels)
    for label in examples.classes:
        features = [f for f in features_of(groups) if f.label == label and f.kind not in UNEDITED]
        rows = np.flatnonzero(gold == label)
        counts = label_counts(presence_of(features)[rows], sources[rows], len(names))
        sizes, top = np.bincount(sources[rows], minlength=len(names)), counts.argmax(1)
        inside = counts.max(1)
        outside, expected = counts.sum(1) - inside, inside * (len(rows) / sizes[top].clip(1) - 1)
        belongs = _far_fewer(outside, expected, _TIMES_IN_SOURCES) & (outside <= inside / _TIMES)
        source_of |= {features[n]: str(names[top[n]]) for n in np.flatnonzero(belongs)}
    groups = with_features(groups, lambda each: replace(each, source=source_of.get(each, "")))
    # An everyday word of one source, such as "hostage", may still be evidence.
    is_rare = rare_in(language)
    moved = {
        feature: in_field(ONE_SOURCE, feature, paired=examples.paired)
        for feature in features_of(g for g in groups if not (g.evidence.suspicion or g.mark))
        if feature.source
        if feature.family == "names" or (feature.kind == "word" and is_rare(feature.name))
    }

    def as_suspect(group: Group) -> Group:
        reason = "each goes with its label in one source, and hardly occurs in the others"
        (group,) = with_features([group], lambda each: replace(each, family="names"))
        (information,) = information_of([group], presence_of(group.features), examples.labels)
        return with_information(group.with_evidence(suspicion=reason), information, examples)

    return [as_suspect(g) if g.name in moved.values() else g for g in regrouped(groups, moved.get)]


def _far_fewer(seen: Array, expected: Array | float, times: float = _TIMES) -> Array:
    return np.asarray((times * seen <= expected) & (poisson.cdf(seen, expected) < _CHANCE))


def source_columns(examples: Examples) -> list[str]:
    """The other columns that look like a source: a few large values, and a name or a mix of
    labels that says so."""
    found = []
    for name, cells in examples.extras.items():
        if not name.startswith(OTHER_COLUMN):
            continue
        sizes, name = Counter(cells), name.removeprefix(OTHER_COLUMN)
        large = [size for value, size in sizes.items() if value and size >= SMALLEST_GROUP]
        is_mixed = len(set(zip(cells, examples.labels, strict=True))) >= 1.5 * len(sizes)
        is_worded = any(re.search(r"[^\W\d]", value) for value in sizes)
        is_split = {value.lower() for value in sizes} >= {"train"}
        looks = _SOURCE_NAMES.search(name) or (is_mixed and is_worded and not is_split)
        if looks and len(large) > 1 and 2 * sum(large) >= len(cells):
            found.append(name)
    return found


def with_new_texts(groups: list[Group], train: Examples, new: Examples) -> list[Group]:
    """With `new_ratio`, for the features that new texts have far less often, or far more."""
    features = [each for each in features_of(groups) if each.kind not in UNEDITED]
    usual = presence(features, train).mean(axis=0)
    seen = presence(features, new).sum(axis=0)
    # An opening is still there if markup now stands before it.
    moved = [n for n, each in enumerate(features) if each.kind in FIXED_WORDING]
    anywhere = presence([replace(features[n], kind="phrase") for n in moved], new).sum(axis=0)
    seen[moved] = np.maximum(seen[moved], np.minimum(anywhere, usual[moved] * len(new)))
    # Shorter texts have less of every word. That is no news, so a word must differ beyond it.
    old, now = (list(map(_typical_lengths, rows.texts)) for rows in (train, new))
    by_length = [
        _rate_at(rate, old[each.side], now[each.side]) if each.is_worded else rate
        for each, rate in zip(features, usual, strict=True)
    ]
    low, high = len(new) * np.sort([usual, by_length], axis=0)
    more = (seen >= _TIMES * high) & (poisson.sf(seen - 1, high) < _CHANCE)
    differs = (_far_fewer(seen, low) | more) & (usual > 0)
    ratios = seen / (usual * len(new)).clip(1e-9)
    changed = {
        each: replace(
            each,
            new_rate=float(seen[n] / len(new)),
            new_ratio=float(ratios[n]) if differs[n] else None,
        )
        for n, each in enumerate(features)
    }
    return with_features(groups, lambda each: changed.get(each, each))


def only_in_new(train: Examples, new: Examples) -> list[Feature]:
    """Words, phrases and forms that many new texts have, and the training rows all but lack."""
    found, new = list[Feature](), new.sample(SAMPLE_ROWS, 0)
    for side, field in enumerate(FIELDS[: len(new.texts)]):
        names = Features.of(without([PATTERNS["[links]"]], new.texts[side])).names  # no "https"
        features = as_features(names, field, new)
        features += [Feature(n, "form", "form", field, pattern) for n, pattern in PATTERNS.items()]
        rows, seen = (presence(features, each).sum(axis=0) for each in (train, new))
        old, now = (_typical_lengths(each.texts[side]) for each in (train, new))
        rates = seen / len(new)
        is_rarer = _far_fewer(rows, rates * len(train), _TIMES_IN_SOURCES)
        found += [
            replace(features[n], rows=int(rows[n]), new_rate=float(rates[n]))
            for n in np.flatnonzero(is_rarer & (seen >= MIN_ROWS))
            if _far_fewer(rows[n], _rate_at(rates[n], now, old) * len(train), _TIMES_IN_SOURCES)
        ]
    singles = {each.name for each in found if each.kind == "word"}
    found = [each for each in found if each.kind != "phrase" or not singles & {*each.name.split()}]
    return sorted(found, key=lambda each: -(each.new_rate or 0))


def _typical_lengths(texts: list[str]) -> Array:
    lengths = [max(count_words(text), 1) for text in texts[:: len(texts) // 2_000 + 1]]
    return np.quantile(lengths, np.linspace(0.025, 0.975, 20))


def _rate_at(rate: float, old: Array, new: Array) -> float:
    """The share of texts of the new lengths that would have a word, if it is as dense as before."""
    if not 0 < rate < 1:
        return rate
    density = brentq(lambda each: 1 - np.exp(-each * old).mean() - rate, 0, 50)
    return float(1 - np.exp(-density * new).mean())
