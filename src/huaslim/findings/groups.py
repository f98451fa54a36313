"""What the audit finds: features, their groups, the evidence on each group, and its verdict."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from huaslim.data.examples import FIELDS
from huaslim.data.words import dictionary_words, split_words

Kind = Literal[
    "word", "phrase",
    "lines", "pattern", "sentence", "template", "form", "value", "set", "rest",
    "length", "overlap", "part", "alone", "column",
]  # fmt: skip
WORDED = ("word", "phrase")
SENTENCES = ("sentence", "template")  # they may recur because they are the point
FIXED_WORDING = ("sentence", "pattern")  # the same words, wherever they recur
UNREAD = ("alone", "column")  # no model is given one text alone, or another column
UNEDITED = ("part", *UNREAD)  # no edit can change them
MEASURED = ("length", "overlap", *UNEDITED)  # they stand nowhere in a text
_ENDINGS = ("es", "ed", "ing", "ion")
BOTH = "both"  # the field of what is not in one text

SPURIOUS, UNCLEAR, GENUINE = "looks spurious", "cannot tell", "looks genuine"
REST = "Everything but the words"


@dataclass(frozen=True)
class Feature:
    """Words, a pattern or a measure, and how it goes with a label in the training rows."""

    name: str
    kind: Kind
    family: str = "words"
    field: str = FIELDS[0]
    pattern: str = ""  # the regular expression that finds it
    threshold: float | None = None  # where a length or an overlap was cut
    typed: str = ""  # as a word list spelled it; it is not stored

    label: str = ""
    rows: int = 0  # that have it
    share: float = 0.0  # of those, the share with the label
    prior: float = 0.0  # the label's share of all rows
    score: float = 0.0  # standard errors above the prior
    q_value: float | None = None
    only_evidence: bool = False  # its rows have next to no other word for their label
    source: str = ""  # the one source in which it goes with the label
    new_rate: float | None = None  # the share of the new texts that have it
    new_ratio: float | None = None  # that rate over its rate here, where they differ much

    @property
    def side(self) -> int:
        return int(self.field == FIELDS[1])

    @property
    def is_worded(self) -> bool:
        return self.kind in WORDED

    @property
    def is_lacking(self) -> bool:
        """Whether the new texts have far less of it."""
        return self.new_ratio is not None and self.new_ratio < 1

    @property
    def names_its_label(self) -> bool:
        """As "nurse" does in a text labelled nurse. That is evidence."""
        words = split_words(self.label.replace("_", " "))
        is_inside = any(map(str.isalpha, words)) and {*words} <= {*split_words(self.name)}
        is_part = self.kind == "word" and is_in_name(self.name, self.label)
        return is_part or (is_inside and self.kind in (*WORDED, "pattern"))


def is_in_name(word: str, label: str) -> bool:
    """As "cards" and "activating" are in activate_card, and "not" is not in not_spam."""
    parts = {*dictionary_words(label.replace("_", " "))} - ENGLISH_STOP_WORDS
    return any(
        word in (part, f"{part}s", *(part.removesuffix("e") + end for end in _ENDINGS))
        for part in parts
        if part.isalpha()
    )


@dataclass(frozen=True)
class Evidence:
    """What the data, the sources, the new rows and the model say of a group."""

    suspicion: str = ""  # why it should not decide a label, whatever the task is
    information: float = 0.0  # the share of the label's entropy that it accounts for
    is_weak: bool = False  # it is suspect, but tells too little of the label to be listed
    holds_in: str = ""  # "every source" or the like, if its tie to the label is seen there too


class Verdict(NamedTuple):
    value: str  # SPURIOUS, UNCLEAR or GENUINE
    reason: str
    by_user: bool = False


def verdict_of(kind: Kind, evidence: Evidence, mark: Verdict | None) -> Verdict:
    """An ordinary word gets none, because one file cannot tell whether it will hold elsewhere."""
    if mark:
        return mark
    if evidence.holds_in:
        holds = f"its tie to the label holds in {evidence.holds_in}"
        return Verdict(UNCLEAR, f"{holds}, so it may be evidence")
    if kind == "rest":  # to remove it would take every number and mark out of the texts
        return Verdict(UNCLEAR, "the model leans on it, and on no one part of it alone")
    if not evidence.suspicion:
        return Verdict(UNCLEAR, "the data cannot tell whether it is evidence")
    if evidence.is_weak:
        return Verdict(UNCLEAR, f"{evidence.suspicion}, but it is too weak to be listed")
    return Verdict(SPURIOUS, evidence.suspicion)


@dataclass(frozen=True)
class Group:
    """Features that are one thing, such as a signature and the names in it."""

    name: str
    features: tuple[Feature, ...]  # the strongest first
    evidence: Evidence = Evidence()
    mark: Verdict | None = None

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of(self.kind, self.evidence, self.mark)

    @property
    def is_shortcut(self) -> bool:
        return self.verdict.value == SPURIOUS

    @property
    def is_genuine(self) -> bool:
        return self.verdict.value == GENUINE

    @property
    def is_marked(self) -> bool:
        return self.verdict.by_user

    @property
    def holds_elsewhere(self) -> bool:
        """It would be a shortcut, had its tie to the label not held in other rows."""
        return bool(self.evidence.holds_in) and not self.mark

    @property
    def kind(self) -> Kind:
        return self.features[0].kind

    @property
    def family(self) -> str:
        return self.features[0].family

    @property
    def side(self) -> int:
        return self.features[0].side

    def with_evidence(self, **changes: str | float | bool) -> "Group":
        return replace(self, evidence=replace(self.evidence, **changes))  # type: ignore[arg-type]


def features_of(groups: Iterable[Group]) -> list[Feature]:
    return [feature for group in groups for feature in group.features]


def shortcuts_in(groups: Iterable[Group]) -> list[Group]:
    return [group for group in groups if group.is_shortcut]


def names_of(groups: Iterable[Group]) -> tuple[str, ...]:
    return tuple(group.name for group in groups)


def in_field(name: str, feature: Feature, *, paired: bool) -> str:
    """In a pair, the same thing may be in either text."""
    return f"{name} in {feature.field}" if paired and feature.field != BOTH else name


def ranked(groups: Iterable[Group]) -> list[Group]:
    """The shortcuts first, and within a verdict by what they tell of the label."""

    def place(group: Group) -> tuple[int, bool, float]:
        is_unread = group.family in ("column", "one text")  # no model is given either
        tier = (SPURIOUS, UNCLEAR, GENUINE).index(group.verdict.value)
        return tier, is_unread, -group.evidence.information

    return sorted(groups, key=place)


def with_features(
    groups: Iterable[Group], change: Callable[[Feature], Feature | None]
) -> list[Group]:
    """Each feature changed, or dropped where `change` gives None."""
    changed = (replace(g, features=tuple(filter(None, map(change, g.features)))) for g in groups)
    return [group for group in changed if group.features]


def regrouped(groups: Sequence[Group], name_of: Callable[[Feature], str | None]) -> list[Group]:
    """Features move to the group that `name_of` gives. A new one starts as the group they left."""
    origins = {group.name: group for group in groups}
    members = dict[str, list[Feature]]()
    for group in groups:
        for feature in group.features:
            name = name_of(feature) or group.name
            origins.setdefault(name, group)
            members.setdefault(name, []).append(feature)
    return [replace(origins[name], name=name, features=(*members[name],)) for name in members]


def with_rest(groups: Sequence[Group], label: str) -> list[Group]:
    """With a group for everything but the words, so that it can be shown and marked."""
    if REST in names_of(groups):
        return list(groups)
    rest = Feature(f"[{REST.lower()}]", "rest", "rest", label=label)
    return [*groups, Group(REST, (rest,))]


def trained_against(groups: Iterable[Group]) -> list[Group]:
    """The shortcuts that stand in the text, and a length or an overlap that the user has named.

    A pair's weak words count too, since they add up.
    """

    def counts(group: Group) -> bool:
        if group.kind in MEASURED:
            return group.is_shortcut and group.is_marked and group.kind not in UNEDITED
        adds_up = group.evidence.is_weak and group.family == "words" and not group.is_marked
        return group.is_shortcut or adds_up

    return list(filter(counts, groups))
