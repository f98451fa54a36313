"""Recurring sentences and words that may be the point of a text, and so are no boilerplate."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from huaslim.core.arrays import Array
from huaslim.data.words import split_words
from huaslim.findings.candidates import Candidates
from huaslim.findings.editor import compiled
from huaslim.findings.families.boilerplate import ASIDES, TAGS, without
from huaslim.findings.families.family import SAMPLE_ROWS
from huaslim.findings.groups import (
    FIXED_WORDING,
    SENTENCES,
    WORDED,
    Feature,
    Group,
    features_of,
    regrouped,
    with_features,
)
from huaslim.findings.meaning import Embed, Meaning, log_odds

_STAMPED = 0.15  # of a label's rows
_FAINT = 1.0  # log odds that the regression may give even a neutral phrase
_SURE, _MOST_DECIDED = 0.85, 0.7  # of a word's rows, and of a label's
_LITTLE_ELSE = 0.15  # of the evidence that a label's rows usually have


def cleared_if_meaningful(groups: Sequence[Group], field: Candidates, embed: Embed) -> list[Group]:
    """A recurring sentence is no longer suspect if its meaning gives half of its log odds, or if
    its rows need it. Nor is a tag that names its label."""
    suspects = features_of(group for group in groups if group.evidence.suspicion)
    sentences = [feature for feature in suspects if feature.kind in SENTENCES]
    sentences.sort(key=lambda feature: field.columns([feature]))
    by_words, by_meaning = _explained(sentences, field, embed) if sentences else (set(), set())
    doubted = _wholly(sentences, by_words | by_meaning)
    fixed = (f for f in suspects if f.family == "boilerplate" and f not in doubted)
    needed = _only_evidence(
        features_of(groups), {w for f in fixed for w in split_words(f.name)}, field
    )
    doubted |= _wholly(sentences, needed)
    tags, asides = (features_of(g for g in groups if g.name == name) for name in (TAGS, ASIDES))
    doubted |= {feature for feature in tags if feature.names_its_label}
    # Where its words are findings of their own, they stand for it.
    dropped = {f for f in by_words | (doubted & {*asides}) if f.kind != "template"}
    groups = cleared(
        with_features(groups, lambda f: None if f in dropped else f), doubted.__contains__
    )
    groups = with_features(groups, lambda f: replace(f, only_evidence=f in needed))
    return _without_needed_sets(groups)


def cleared(groups: Sequence[Group], is_cleared: Callable[[Feature], bool]) -> list[Group]:
    """These features are no longer suspect. A sentence then becomes a group of its own."""

    def name_of(feature: Feature) -> str | None:
        stands_alone = feature.kind in FIXED_WORDING and is_cleared(feature)
        return f'"{feature.name}"' if stands_alone else None

    return [
        group.with_evidence(suspicion="") if is_cleared(group.features[0]) else group
        for group in regrouped(groups, name_of)
    ]


def _wholly(sentences: Sequence[Feature], chosen: set[Feature]) -> set[Feature]:
    """A template has a feature for each label, and they stand or fall together."""
    others = {feature.name for feature in sentences if feature not in chosen}
    return {feature for feature in sentences if feature.name not in others}


def _explained(
    sentences: Sequence[Feature], field: Candidates, embed: Embed
) -> tuple[set[Feature], set[Feature]]:
    """Those that one of their words explains, and those that their meaning does."""
    examples = field.corpus.examples
    rows = examples.sample(4 * SAMPLE_ROWS, 0)
    rest = without(dict.fromkeys(f.pattern for f in sentences), rows.texts[field.corpus.side])
    meaning = Meaning.of(rest, rows.label_ids(), embed)
    half = dict(zip(sentences, _log_odds(sentences, field) / 2, strict=True))

    def reaching(features: Sequence[Feature], odds: Array, least: float) -> set[Feature]:
        pairs = zip(features, odds, strict=True)
        return {f for f, row in pairs if row[rows.classes.index(f.label)] >= max(half[f], least)}

    by_words = reaching(sentences, meaning.of_own_words([f.name for f in sentences]), -np.inf)
    # People do not write one sentence very often by chance, whatever it means.
    rare = [
        f
        for f in sentences
        if f.kind == "sentence" and f not in by_words
        if f.rows * f.share < _STAMPED * f.prior * len(examples)
    ]
    meant = reaching(rare, meaning.of_phrases([f.name for f in rare]), _FAINT) if rare else set()
    return by_words, meant


def _log_odds(features: Sequence[Feature], field: Candidates) -> Array:
    labels = np.searchsorted(field.corpus.examples.classes, [each.label for each in features])
    odds = log_odds(field.independent[field.columns(features)], field.prior)
    return odds[np.arange(len(features)), labels]


def _only_evidence(
    features: Sequence[Feature], in_boilerplate: set[str], field: Candidates
) -> set[Feature]:
    """The features whose rows have next to no other word for their label. Any model needs them."""
    gold, needed = np.array(field.corpus.examples.labels), set()
    present, odds = field.presence_of(features), _log_odds(features, field).clip(0)
    words = [frozenset(split_words(feature.name)) for feature in features]
    by_label = defaultdict[str, list[int]](list)
    for place, feature in enumerate(features):
        by_label[feature.label].append(place)
    for label, places in by_label.items():
        free = [n for n in places if features[n].is_worded and not words[n] & in_boilerplate]
        support = present[:, free] @ odds[free]
        odds_of = {words[n]: odds[n] for n in free}
        elsewhere, usual = support[gold != label].mean(), support[gold == label].mean()
        # A planted word would pass too, where the real evidence is not in single words. So words
        # qualify only if words like them decide most of the label's rows.
        sure = [n for n in free if features[n].share >= _SURE]
        decided = (present[:, sure].sum(axis=1) > 0)[gold == label].mean()
        kinds = (*SENTENCES, *WORDED) if decided >= _MOST_DECIDED and len(sure) > 1 else SENTENCES
        for place in (n for n in places if features[n].kind in kinds):
            rows = present.indices[present.indptr[place] : present.indptr[place + 1]]
            parts = {words[place], *(frozenset([word]) for word in words[place])}
            same = sum(odds_of.get(part, 0) for part in parts)
            rest = support[rows[gold[rows] == label]] - same - elsewhere
            at_most = rest.mean() + 2 * rest.std() / np.sqrt(len(rest))
            if at_most <= _LITTLE_ELSE * max(usual - elsewhere, 0):
                needed.add(features[place])
    return needed


def _without_needed_sets(groups: Sequence[Group]) -> list[Group]:
    """Words that are their rows' only evidence are so together too."""
    words = [feature for feature in features_of(groups) if feature.kind == "word"]

    def is_needed(group: Group) -> bool:
        is_member = compiled(group.features[0].pattern).fullmatch
        members = [word.only_evidence for word in words if is_member(word.name)]
        return 2 * sum(members) > len(members)

    return [group for group in groups if group.kind != "set" or not is_needed(group)]
