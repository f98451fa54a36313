"""What is not a word becomes a shortcut when a model is seen to lean on it."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from huaslim.data.examples import Examples
from huaslim.findings.families.family import mostly_inside
from huaslim.findings.families.form import PUNCTUATION
from huaslim.findings.families.values import has_letters
from huaslim.findings.groups import (
    UNCLEAR,
    Feature,
    Group,
    features_of,
    ranked,
    regrouped,
    with_features,
)
from huaslim.findings.marks import are_of_pairs, display_name

LEANED_ON = "the model leans on it, and it is not a word"


def possible_causes(groups: Sequence[Group]) -> dict[Feature, str]:
    """The features that may be such a cause, and the name of each cause. One mark stands alone."""
    causes, paired = {}, are_of_pairs(groups)
    for group in groups:
        if group.verdict.value != UNCLEAR or group.holds_elsewhere or group.kind == "set":
            continue
        for feature in group.features:
            is_symbol = feature.kind == "word" and not has_letters(feature.name)
            if is_symbol or group.name.startswith(PUNCTUATION):
                causes[feature] = display_name(feature, paired)
            elif feature.family in ("form", "spacing", "values"):
                causes[feature] = group.name
    return causes


def with_causes(groups: Sequence[Group], names: Collection[str], train: Examples) -> list[Group]:
    """`names` are among those that `possible_causes` gives."""
    moved = {feature: name for feature, name in possible_causes(groups).items() if name in names}
    groups = [
        group.with_evidence(suspicion=LEANED_ON, is_weak=False)
        if group.features[0] in moved
        else group
        for group in regrouped(groups, moved.get)
    ]
    # A common code is a word too, and goes or stays with its place.
    inside: dict[Feature, str] = {}
    open_words = features_of(
        g
        for g in groups
        if g.verdict.value == UNCLEAR or g.features[0] in moved
        if g.features[0].is_worded
    )
    for side, texts in enumerate(train.texts):
        places = {n: f.pattern for f, n in moved.items() if f.kind == "value" and f.side == side}
        words = [word for word in open_words if word.side == side and word.is_worded]
        claims = zip(words, mostly_inside(words, places, texts), strict=True)
        inside |= {word: str(name) for word, name in claims if name in places}
    groups = regrouped(groups, inside.get)
    return ranked(
        with_features(groups, lambda f: replace(f, family="values") if f in inside else f)
    )
