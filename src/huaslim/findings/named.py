"""Groups for what the user names and no search has found. A model may still lean on it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from huaslim.data.examples import FIELDS, Examples
from huaslim.data.features import excess, label_counts
from huaslim.data.words import split_words
from huaslim.findings.families import FAMILIES
from huaslim.findings.families.family import Corpus
from huaslim.findings.families.values import REGEX, pointing
from huaslim.findings.families.words import IDENTITY_GROUPS, as_features
from huaslim.findings.groups import UNEDITED, Evidence, Feature, Group, in_field, with_features
from huaslim.findings.matching import presence
from huaslim.findings.settings import FinderSettings

_WITH_FIXED_NAMES = ("form", "spacing", "values", "length", "overlap")


def word_groups(entries: Sequence[str], examples: Examples) -> Iterator[Group]:
    """A group for each word or phrase in each text field, however weak its tie to a label."""
    phrases = sorted({entry for entry in entries if split_words(entry)})
    for field in FIELDS[: len(examples.texts)] if phrases else ():
        for feature in _counted(as_features(phrases, field, examples), examples):
            yield Group(in_field(feature.name, feature, paired=examples.paired), (feature,))


def pattern_groups(entry: str, examples: Examples) -> Iterator[Group]:
    """A regular expression in each text field, with a feature for each label that it points to."""
    labels, pattern = examples.label_ids(), entry.removeprefix(REGEX)
    for side, field in enumerate(FIELDS[: len(examples.texts)]):
        guessed = pointing(pattern, examples, side)
        blank = Feature(entry, "value", "values", field, pattern, label=examples.classes[0])
        features = [
            _with_counts(
                blank, np.bincount(labels[guessed == label], minlength=label + 1), label, examples
            )
            for label in np.unique(guessed[guessed >= 0])
        ]
        yield Group(in_field(entry, blank, paired=examples.paired), tuple(features or [blank]))


def standard_groups(names: Collection[str], examples: Examples) -> Iterator[Group]:
    """Those, such as "Links" and "Length", that have the same name in any data."""
    for side, field in enumerate(FIELDS[: len(examples.texts)] if names else ()):
        corpus, members = Corpus(examples, side, FinderSettings()), defaultdict(list)
        for proposal in (p for f in _WITH_FIXED_NAMES for p in FAMILIES[f].proposals(corpus)):
            members[proposal.group].append(proposal.feature)
        for name, terms in IDENTITY_GROUPS.items():
            kinds = as_features(terms if name in names else (), field, examples)
            members[name] = [replace(feature, family="identity") for feature in kinds]
        for name in [n for n, each in members.items() if each and {n, each[0].name} & {*names}]:
            features = _counted(members[name], examples)
            features = [each for each in features if each.rows] or features[:1]
            yield Group(in_field(name, features[0], paired=examples.paired), (*features,))


def borrowed(groups: Sequence[Group], examples: Examples) -> Iterator[Group]:
    """Another label's groups, with this one's counts. No edit can test a style, so it stays."""
    for group in with_features(groups, lambda each: None if each.kind in UNEDITED else each):
        features = _counted(group.features, examples)
        yield replace(group, features=(*features,), evidence=Evidence())


def _counted(features: Sequence[Feature], examples: Examples) -> list[Feature]:
    """Each once, with the label that it goes with most."""
    labels, prior = examples.label_ids(), examples.shares()
    every = label_counts(presence(features, examples), labels, len(prior))
    counted = (
        _with_counts(feature, counts, int(excess(counts, counts.sum(), prior).argmax()), examples)
        for feature, counts in zip(features, every, strict=True)
    )
    return list({(each.name, each.field): each for each in counted}.values())


def _with_counts(feature: Feature, counts: np.ndarray, label: int, examples: Examples) -> Feature:
    name, rows = examples.classes[label], counts.sum()
    prior = examples.labels.count(name) / len(examples)
    score = float(excess(counts[label], rows, np.array(prior)))
    share = float(counts[label] / max(rows, 1))
    return replace(
        feature, label=name, rows=int(rows), share=share, prior=prior, score=score, q_value=None
    )
