"""The user's last word on what is genuine or spurious: marks from the report, and word lists."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import regex

from huaslim.core.files import check_version, write_json
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.core.settings import Settings, Texts
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import split_words
from huaslim.findings.editor import compiled
from huaslim.findings.families.form import character_name
from huaslim.findings.families.values import REGEX
from huaslim.findings.groups import (
    GENUINE,
    REST,
    SPURIOUS,
    Feature,
    Group,
    Verdict,
    features_of,
    in_field,
    names_of,
    ranked,
    regrouped,
    with_features,
    with_rest,
)
from huaslim.findings.named import borrowed, pattern_groups, standard_groups, word_groups

MARKS_FILE = "marks.json"
_FIELD = regex.compile(r" in text_[ab]$")
_OUR_NAME = regex.compile(r"\p{Lu}|^\[\S")  # as "Links" and "[links]" are


class Marks(Settings):
    """Names as a report gives them. One set serves every label of a file."""

    format_version: int = 1
    genuine: Texts = ()
    spurious: Texts = ()

    @classmethod
    def load(cls, *paths: str | Path | None) -> "Marks":
        """Several files count as one."""
        every = [cls._read(Path(path)) for path in paths if path is not None]
        genuine = dict.fromkeys(name for marks in every for name in marks.genuine)
        spurious = dict.fromkeys(name for marks in every for name in marks.spurious)
        _check(genuine, spurious)
        return cls(genuine=(*genuine,), spurious=(*spurious,))

    @classmethod
    def _read(cls, path: Path) -> "Marks":
        try:
            marks = cls.parse(json.loads(path.read_bytes()))
        except (OSError, ValueError, RecursionError, HuaslimError) as error:
            raise HuaslimError(
                f"cannot read the marks in {path} ({error}). Save them from the report again."
            ) from None
        check_version(path, marks.format_version)
        return marks

    def save(self, path: Path) -> None:
        write_json(path, self.model_dump())

    def __bool__(self) -> bool:
        return bool(self.genuine or self.spurious)

    def renamed(self, names: Mapping[str, Sequence[str]]) -> "Marks":
        """A mark may get several names, one for each label."""
        genuine, spurious = (
            dict.fromkeys(new for name in marked for new in names.get(name, [name]))
            for marked in (self.genuine, self.spurious)
        )
        return Marks(genuine=(*genuine,), spurious=(*spurious,))

    def with_those_of(self, groups: Iterable[Group]) -> "Marks":
        """With what word lists have marked, for a command that takes none."""
        every = {g.name: g.verdict.value for g in groups if g.is_marked} | self._verdicts
        return Marks(
            genuine=tuple(name for name in every if every[name] == GENUINE),
            spurious=tuple(name for name in every if every[name] == SPURIOUS),
        )

    @property
    def _verdicts(self) -> dict[str, str]:
        return dict.fromkeys(self.genuine, GENUINE) | dict.fromkeys(self.spurious, SPURIOUS)

    def check_names(self, each_task: Sequence[Sequence[Group]], all_labels: Sequence[str]) -> None:
        """Where some labels' groups are not at hand, a mark may be for those."""
        groups = [group for found in each_task for group in found] if self else []
        in_any_text = {_FIELD.sub("", group.name) for group in groups}
        if not (unknown := [name for name in self.unknown(groups) if name not in in_any_text]):
            return
        if len(each_task) >= len(all_labels):
            raise HuaslimError(
                f"the marks name what was not found here: {listed(unknown)}. Spell them as in "
                "shortcuts.csv, or a word in lower case, and use the rows and the options of the "
                "audit that they came from."
            )
        warn(f"these marks name nothing that goes with this label: {listed(unknown)}")

    def unknown(self, groups: Sequence[Group]) -> list[str]:
        """In a pair, a word alone stands for that word in each of the texts."""
        paired, features, names = are_of_pairs(groups), features_of(groups), {*self._verdicts}
        words = {f.name for f in features if paired and f.is_worded} & names
        names |= {f"{word} in {field}" for word in words for field in FIELDS}
        known = {name for feature in features for name in mark_names(feature, paired)}
        return sorted(names - {REST, *names_of(groups), *known})

    def with_what_they_name(self, groups: list[Group], examples: Examples) -> list[Group]:
        """A model may lean on what goes with no label, or what no row has. So a mark may name any
        word, regular expression or standard group. `examples` only give its counts."""
        unknown = {*self.unknown(groups)} if self else set[str]()
        entries = {_FIELD.sub("", name) for name in unknown}
        patterns = sorted(entry for entry in entries if entry.startswith(REGEX))
        names = {*filter(_OUR_NAME.search, entries - {*patterns})}
        added = [*word_groups([*entries - names - {*patterns}], examples)]
        added += [group for entry in patterns for group in pattern_groups(entry, examples)]
        added += standard_groups(names, examples)
        found = {*names_of(groups)}
        return groups + [
            group
            for group in added
            if {group.name, _FIELD.sub("", group.name), group.features[0].name} & unknown
            if group.name not in found
        ]

    def shared(
        self, each_task: Sequence[list[Group]], rows_of: Callable[[int], Examples]
    ) -> Iterator[list[Group]]:
        """What is marked for one label is marked for all, also for those it does not go with."""
        marked = [{g.name: g for g in self.applied(groups) if g.is_marked} for groups in each_task]
        by_lists = {group.name: group.mark for groups in each_task for group in groups}
        every = {name: group for each in marked for name, group in each.items()}
        for place, groups in enumerate(each_task):
            names = {*names_of(groups), *marked[place]}
            here = {(f.name, f.field) for f in features_of(marked[place].values())}
            lacking = [
                replace(group, mark=by_lists.get(name))
                for name, group in every.items()
                if name not in names and not here >= {(f.name, f.field) for f in group.features}
            ]
            yield [*groups, *borrowed(lacking, rows_of(place))] if lacking else groups

    def applied(self, groups: Sequence[Group]) -> list[Group]:
        """A mark names a group, or else one feature, which then leaves its group."""
        if REST in self._verdicts:
            groups = with_rest(groups, next((f.label for f in features_of(groups)), ""))
        singles = self.on_features(groups)
        moved = {feature: group for feature, (group, _) in singles.items()}
        verdicts = self._verdicts
        in_each_text = {f"{name} in {f}": each for name, each in verdicts.items() for f in FIELDS}
        verdicts = in_each_text | verdicts | dict(singles.values())
        return _marked(regrouped(groups, moved.get), verdicts)

    def on_features(self, groups: Sequence[Group]) -> dict[Feature, tuple[str, str]]:
        """For each feature that a mark singles out, the name of its own group and its verdict."""
        verdicts, paired, singles = self._verdicts, are_of_pairs(groups), {}
        names = verdicts.keys() - {*names_of(groups)}
        for group in groups if names else ():
            for feature in group.features:
                called = [name for name in mark_names(feature, paired) if name in verdicts]
                marked = [name for name in called if name in names or name == group.name]
                if marked and marked[0] != group.name:
                    apart = in_field(_FIELD.sub("", marked[0]), feature, paired=paired)
                    own = group.name if stands_for(feature, group) else apart
                    singles[feature] = own, verdicts[marked[0]]
        return singles


def stands_for(feature: Feature, group: Group) -> bool:
    """A group's only feature, or its only pattern, is the group."""
    patterns = {each.name for each in group.features if not each.is_worded}
    return (patterns or {each.name for each in group.features}) == {feature.name}


def mark_names(feature: Feature, paired: bool) -> list[str]:
    """By which a mark may call it, the narrowest first."""
    return [display_name(feature, paired), mark_name(feature, paired), feature.name]


def _marked(groups: Sequence[Group], verdicts: Mapping[str, str]) -> list[Group]:
    return ranked(
        replace(group, mark=Verdict(verdicts[group.name], "you said so", by_user=True))
        if group.name in verdicts
        else group
        for group in groups
    )


def are_of_pairs(groups: Sequence[Group]) -> bool:
    return any(group.side or " in text_" in group.name for group in groups)


def mark_name(feature: Feature, paired: bool) -> str:
    """What a mark calls one feature."""
    return in_field(feature.name, feature, paired=paired)


def display_name(feature: Feature, paired: bool) -> str:
    """The same, but with a punctuation mark or a symbol in words, as in "A comma"."""
    is_symbol = len(feature.name) == 1 and not feature.name.isalnum()
    name = character_name(feature.name) if is_symbol else feature.name
    return in_field(name, feature, paired=paired)


def _check(genuine: Collection[str], spurious: Collection[str]) -> None:
    if both := {*genuine} & {*spurious} - {""}:
        raise HuaslimError(f"{listed(sorted(both))} cannot be both genuine and spurious. Choose.")
    for entry in (each for each in (*genuine, *spurious) if each.startswith(REGEX)):
        try:
            compiled(entry.removeprefix(REGEX))
        except regex.error as error:
            raise HuaslimError(f"{entry} is no regular expression ({error}). Mend it.") from None


def _spelled(entry: str) -> str:
    """As a mark would have it."""
    words = _FIELD.sub("", entry)
    return entry if entry.startswith(REGEX) else " ".join(split_words(words)) + entry[len(words) :]


def check_word_lists(genuine: Sequence[str], spurious: Sequence[str]) -> None:
    _check([*map(_spelled, genuine)], [*map(_spelled, spurious)])


def with_word_lists(
    groups: list[Group], genuine: Sequence[str], spurious: Sequence[str], examples: Examples
) -> list[Group]:
    """They are marks that may be spelled loosely. An entry may also name a family, and a genuine
    word clears the phrases that hold it."""
    check_word_lists(genuine, spurious)
    entries = (*genuine, *spurious)
    groups = with_rest(groups, examples.classes[0]) if REST in entries else groups
    names = (e for e in entries if _OUR_NAME.search(e) and not e.startswith(REGEX))
    groups = Marks(spurious=(*names,)).with_what_they_name(groups, examples)
    words = {
        _spelled(entry): _FIELD.sub("", entry)
        for entry in entries
        if not (named := _named(groups, entry)) or _spelled(entry) in {f.name for f in named}
    }
    groups = Marks(spurious=(*words,)).with_what_they_name(groups, examples)
    typed = {_FIELD.sub("", name): entry for name, entry in words.items()}
    groups = with_features(groups, lambda f: replace(f, typed=typed.get(f.name, f.typed)))
    cleared = _narrower(groups, genuine, spurious)
    for given, verdict in ((genuine, GENUINE), (spurious, SPURIOUS)):
        each_named = {entry: _named(groups, entry, verdict == GENUINE) for entry in given}
        if idle := [entry for entry, each in each_named.items() if all(map(is_absent, each))]:
            warn(f"called {verdict.split()[1]}, but not in the training rows: {listed(idle)}")
        chosen = set[Feature]().union(*each_named.values())
        chosen -= cleared if verdict == SPURIOUS else set()
        parts = features_of(group for group in groups if not chosen.issuperset(group.features))
        apart = {f: mark_name(f, examples.paired) for f in chosen.intersection(parts)}
        groups = regrouped(groups, apart.get)
        groups = _marked(groups, {g.name: verdict for g in groups if g.features[0] in chosen})
    return groups


def _narrower(groups: list[Group], ours: Sequence[str], theirs: Sequence[str]) -> set[Feature]:
    """The features that our list names more closely: in one text, by themselves, or by a group."""
    lists = [{*map(_spelled, entries)} for entries in (ours, theirs)]

    def is_ours(feature: Feature, group: Group) -> bool:
        names = [*map(_spelled, (mark_name(feature, paired=True), feature.name, group.name))]
        first, second = ([name in entries for name in names] for entries in lists)
        return first > second

    return {f for group in groups if ours and theirs for f in group.features if is_ours(f, group)}


def _named(groups: Sequence[Group], entry: str, with_phrases: bool = False) -> set[Feature]:
    if entry.startswith(REGEX):
        return {f for f in features_of(groups) if entry in (f.name, mark_name(f, paired=True))}
    exact = [group for group in groups if entry in (group.name, _FIELD.sub("", group.name))]
    if exact and not entry.islower():
        return {*features_of(exact)}
    spelled = _spelled(entry)

    def is_named(feature: Feature) -> bool:
        name, word = _spelled(feature.name), spelled.removesuffix(f" in {feature.field}")
        overlaps = f" {word} " in f" {name} " or (" " in name and f" {name} " in f" {word} ")
        return name == word or (with_phrases and feature.is_worded and overlaps)

    def is_its_group(group: Group) -> bool:
        return spelled in (group.family, _spelled(group.name), _spelled(_FIELD.sub("", group.name)))

    return {*filter(is_named, features_of(groups))} or {*features_of(filter(is_its_group, groups))}


def is_absent(feature: Feature) -> bool:
    """Whether only the user has named it, and no training row has it."""
    return not feature.rows and (feature.is_worded or feature.name.startswith(REGEX))


def warn_of_absent(groups: Sequence[Group], rows: str) -> None:
    """In a pair, one text is enough."""
    seen = {feature.name for feature in features_of(groups) if not is_absent(feature)}
    if absent := [g.name for g in groups if seen.isdisjoint(f.name for f in g.features)]:
        warn(f"no {rows} row has what these marks name, so check their spelling: {listed(absent)}")
