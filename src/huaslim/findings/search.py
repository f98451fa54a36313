"""The shortcut finder: what goes with a label, and which of that is suspect by its nature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import confusion_matrix

from huaslim.core.arrays import Array
from huaslim.core.messages import say
from huaslim.data.examples import Examples
from huaslim.data.features import excess
from huaslim.data.scores import balanced_accuracy
from huaslim.findings.association import q_values
from huaslim.findings.candidates import Candidates
from huaslim.findings.elsewhere import with_sources
from huaslim.findings.families import FAMILIES
from huaslim.findings.families.boilerplate import NAMED, without
from huaslim.findings.families.family import SAMPLE_ROWS, Corpus, Family
from huaslim.findings.families.parts import STYLE, part_lift, without_strongest_words
from huaslim.findings.groups import (
    FIXED_WORDING,
    Evidence,
    Feature,
    Group,
    features_of,
    in_field,
    names_of,
    ranked,
    regrouped,
    shortcuts_in,
    with_features,
)
from huaslim.findings.information import entropy_share, information_of, with_information
from huaslim.findings.marks import with_word_lists
from huaslim.findings.matching import presence
from huaslim.findings.meaning import Embed, Meaning
from huaslim.findings.removing import without_boilerplate
from huaslim.findings.sentences import cleared, cleared_if_meaningful
from huaslim.findings.settings import FinderSettings
from huaslim.methods.linear import out_of_fold, without_prior

MOST_SHORTCUTS = 10  # a longer list is not read, and the weaker ones are still tested
_SELF_SUFFICIENT = 0.5  # the skill at which one text of a pair carries the label itself
# A style is listed from this share of the label's entropy, of the skill of all the words, and from
# this many standard errors. Below that, nearly every data set has a style.
_STYLE_INFORMATION, _STYLE_SHARE, _STYLE_ERRORS = 0.07, 0.3, 3


def find_shortcuts(examples: Examples, settings: FinderSettings, embed: Embed) -> list[Group]:
    """Every significant feature, the shortcuts first. It reads the data, and no classifier."""
    say(f"Looking for shortcuts in {len(examples):,} rows")
    sides = range(len(examples.texts))
    fields = [Candidates.of(Corpus(examples, side, settings)) for side in sides]
    found = list(map(Candidates.significant, fields, _adjusted(fields)))
    is_relation = examples.paired and not any(map(_carries_label, fields, found, [embed] * 2))
    groups = [
        g for n in sides if found[n] for g in _judged(found[n], fields[n], embed, is_relation)
    ]
    groups += [] if examples.paired else _style(groups, fields[0])
    strongest_first = (
        replace(group, features=tuple(sorted(group.features, key=lambda each: -each.score)))
        for group in _shortlisted(groups)
    )
    return with_word_lists([*strongest_first], settings.genuine, settings.spurious, examples)


def _adjusted(fields: list[Candidates]) -> list[Array]:
    """Values are corrected apart: they pass easily, and would let more words pass by chance."""
    result = [np.ones(field.p_values.shape) for field in fields]
    for of_values in (False, True):
        chosen = [field.are_of("values") == of_values for field in fields]
        parts = q_values([field.p_values[rows] for field, rows in zip(fields, chosen, strict=True)])
        for whole, rows, part in zip(result, chosen, parts, strict=True):
            whole[rows] = part
    return result


def _judged(groups: list[Group], field: Candidates, embed: Embed, is_relation: bool) -> list[Group]:
    """One text field's groups, with their names and their evidence."""
    examples, settings = field.corpus.examples, field.corpus.settings
    groups = cleared_if_meaningful(groups, field, embed)
    if not is_relation:  # then a pair is one text in two fields
        groups = cleared(groups, lambda feature: feature.kind == "alone")
    for family in FAMILIES.values():
        groups = _claimed_by(family, field.in_order(groups), field.corpus)
    groups = [
        replace(group, name=in_field(_name(group), group.features[0], paired=examples.paired))
        for group in groups
        if len(group.features) > 1
        or (group.features[0].q_value or 0) <= settings.false_discovery_rate
    ]
    groups = field.in_order(with_sources(groups, examples, field.presence_of, settings.language))
    groups = list(map(_in_a_relation, groups)) if is_relation else groups
    pairs = zip(groups, _own_information(groups, field), strict=True)
    return [with_information(group, information, examples) for group, information in pairs]


def _claimed_by(family: Family, groups: list[Group], corpus: Corpus) -> list[Group]:
    """A word goes to the first family that claims it, and is then as suspect as that family."""
    if not (words := [each for each in features_of(groups) if each.family in family.claims_from]):
        return groups
    claims = family.claim(words, [group for group in groups if group.family == family.name], corpus)
    claimed = {word: name for word, name in zip(words, claims, strict=True) if name}
    joined = {word: str(name) for word, name in claimed.items() if name != word.name}

    def taken(feature: Feature) -> Feature | None:
        if feature not in claimed:
            return feature
        # A mark that belongs to boilerplate or a link goes with it, and is no finding of its own.
        return None if feature.kind == "form" else replace(feature, family=family.name)

    names = {*joined.values()}
    return [
        group.with_evidence(suspicion=family.reason) if group.name in names else group
        for group in with_features(regrouped(groups, joined.get), taken)
    ]


def _name(group: Group) -> str:
    """Boilerplate is named after its strongest member."""
    if group.name not in NAMED:
        return group.name
    patterns = [feature for feature in group.features if feature.pattern]
    how = NAMED[group.name] if len(patterns) == 1 else f"{group.name} such as"
    return f'{how} "{max(patterns, key=lambda feature: feature.score).name}"'


def _in_a_relation(group: Group) -> Group:
    """Where the label relates two texts, nothing in one of them alone is evidence."""
    becomes_suspect = not group.evidence.suspicion and group.family != "values"

    def changed(feature: Feature) -> Feature:
        family = "words" if becomes_suspect and feature.is_worded else feature.family
        return replace(feature, family=family, only_evidence=False)

    (group,) = with_features([group], changed)
    return group.with_evidence(suspicion=FAMILIES["one text"].reason) if becomes_suspect else group


def _carries_label(field: Candidates, groups: list[Group], embed: Embed) -> bool:
    """Whether a text's meaningful words give the label, as a ticket's subject gives its queue."""
    words = [feature for feature in features_of(groups) if feature.kind == "word"]
    if _skill(field, field.columns(words)) < _SELF_SUFFICIENT:
        return False
    meaning = Meaning.of(field.corpus.texts, field.corpus.examples.label_ids(), embed)
    best = (np.arange(len(meaning.words)), meaning.odds.argmax(1))
    explained = {*np.array(meaning.words)[meaning.of_words[best] >= meaning.odds[best] / 2]}
    return _skill(field, field.columns(w for w in words if w.name in explained)) >= _SELF_SUFFICIENT


def _skill(field: Candidates, columns: Sequence[int] | Array) -> float:
    labels = field.corpus.examples.label_ids()
    rows = np.random.default_rng(0).permutation(len(labels))[:SAMPLE_ROWS]
    features = field.presence[rows][:, columns]
    scores = out_of_fold(features, labels[rows], field.copies[rows], len(field.prior))
    right = without_prior(scores, labels[rows]).argmax(1) == labels[rows]
    return _over_chance(balanced_accuracy(right, labels[rows]), len(field.prior))


def _over_chance(accuracy: float, classes: int) -> float:
    """From 0 for guessing to 1."""
    return (classes * accuracy - 1) / (classes - 1)


def _is_fixed_wording(group: Group) -> bool:
    """Boilerplate, and recurring sentences that are not suspect."""
    is_boilerplate = group.family == "boilerplate" and bool(group.evidence.suspicion)
    return is_boilerplate or group.kind in FIXED_WORDING


def _own_information(groups: list[Group], field: Candidates) -> list[float]:
    """A signature makes its text longer and adds marks to it. Those are not further shortcuts."""
    examples, features = field.corpus.examples, features_of(groups)
    found = information_of(groups, field.presence_of(features), examples.labels)
    result = dict(zip(names_of(groups), found, strict=True))
    rows = examples.sample(SAMPLE_ROWS, 0)
    fixed = sorted(features_of(filter(_is_fixed_wording, groups)), key=lambda f: field.columns([f]))
    patterns = dict.fromkeys(feature.pattern for feature in fixed if feature.pattern)
    rest = without(patterns, rows.texts[field.corpus.side])
    for family in ("form", "length"):
        least = FAMILIES[family].least_information
        if strong := [g for g in groups if g.family == family and result[g.name] >= least]:
            rest = without_strongest_words(groups, rest) if family == "length" else rest
            left = presence(features_of(strong), replace(rows, texts=(rest,) * len(rows.texts)))
            for group, less in zip(strong, information_of(strong, left, rows.labels), strict=True):
                result[group.name] = min(result[group.name], less)
    return list(result.values())


def _style(groups: list[Group], field: Candidates) -> list[Group]:
    """One group, if a model that sees only the style can tell the label."""
    strong = [
        group.with_evidence(suspicion="it recurs") if _is_fixed_wording(group) else group
        for group in groups
        if not group.evidence.is_weak
    ]
    rows = without_boilerplate(strong, field.corpus.examples.sample(SAMPLE_ROWS, 0))
    labels, classes = rows.label_ids(), len(rows.classes)
    prior = rows.shares()

    def confusion(known: list[Group]) -> Array:
        guessed = part_lift(STYLE, known, rows).argmax(1)
        return np.asarray(confusion_matrix(guessed, labels, labels=range(classes)))

    counts = confusion(groups)
    if entropy_share(counts) >= _STYLE_INFORMATION:  # the cut may be what it sees
        counts = min(counts, confusion([]), key=entropy_share)
    z = excess(counts.diagonal(), counts.sum(1), prior)
    recalls = counts.diagonal() / counts.sum(0)
    lead, best = _over_chance(recalls.mean(), classes), z.argmax()
    if entropy_share(counts) < _STYLE_INFORMATION or z[best] < _STYLE_ERRORS:
        return []
    if lead < _STYLE_SHARE * _skill(field, np.flatnonzero(field.words.is_word())):
        return []
    reason = (
        f"length, punctuation and formality alone give a balanced accuracy of "
        f"{recalls.mean():.0%}, where guessing gives {1 / classes:.0%}"
    )
    style = Feature(
        STYLE,
        "part",
        "part",
        label=rows.classes[best],
        rows=int(counts[best].sum()),
        share=float(counts[best, best] / counts[best].sum()),
        prior=float(prior[best]),
        score=float(z[best]),
    )
    return [Group("Style alone", (style,), Evidence(reason, entropy_share(counts)))]


def _shortlisted(groups: list[Group]) -> list[Group]:
    columns = [group for group in shortcuts_in(groups) if group.kind == "column"]
    if len(columns) > 1:
        names = ", ".join(name.removeprefix("The column ") for name in names_of(columns))
        together = dict.fromkeys(features_of(columns), f"The columns {names}")
        groups = regrouped(ranked(groups), together.get)
    by_information = sorted(shortcuts_in(groups), key=lambda group: -group.evidence.information)
    weak = {*names_of(by_information[MOST_SHORTCUTS:])}
    return [group.with_evidence(is_weak=True) if group.name in weak else group for group in groups]
