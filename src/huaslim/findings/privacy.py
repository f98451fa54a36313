"""`--no-examples`: of the data, only its labels, its columns' names and common words are shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

import regex

from huaslim.attention.frequencies import frequency_lookup, has_frequencies
from huaslim.core.settings import Settings
from huaslim.findings.groups import Feature, Group, names_of

_COMMON = 3  # in a million words of the language
_QUOTED = regex.compile(r'(?s)".*"')
_FIELD = regex.compile(r" (?:in text_[ab]|\(text_[ab]\))$")
_NAMED_BY_US = ("form", "length", "overlap", "alone", "part", "rest", "set")


@cache
def _per_million(language: str) -> Callable[[str], float]:
    return frequency_lookup(language) if has_frequencies(language) else lambda _: 0


class Privacy(Settings):
    examples: bool = True  # whether the user's texts may be shown and stored
    language: str = "en"

    def shows(self, feature: Feature) -> bool:
        if self.examples:
            return True
        if feature.kind != "word" or feature.family not in ("words", "identity"):
            return feature.kind in _NAMED_BY_US
        return feature.name.isalpha() and _per_million(self.language)(feature.name) >= _COMMON

    def names(self, groups: Sequence[Group], label: str | None) -> dict[str, str]:
        """A new name for each group whose own may not be shown.

        The same rows and options give the same names, so that marks can refer to them. One set of
        marks serves every label of a file, so a name says which `label` was set against the rest.
        """
        names, taken = dict[str, str](), {*names_of(groups)}
        ending = f" ({label})" if label else ""
        for group in groups:
            stem = _QUOTED.sub("hidden text", group.name)
            hidden = [feature for feature in group.features if not self.shows(feature)]
            for feature in hidden:
                if _FIELD.sub("", group.name) == feature.name:
                    stem = f"Hidden {feature.kind}"
            if hidden and stem != group.name:
                numbered = (f"{stem.capitalize()} {number}{ending}" for number in count(1))
                names[group.name] = next(name for name in numbered if name not in taken)
                taken.add(names[group.name])
        return names

    def renamed(self, groups: Sequence[Group], label: str | None) -> list[Group]:
        names = self.names(groups, label)
        return [replace(group, name=names.get(group.name, group.name)) for group in groups]

    def shown_features(self, group: Group, sources: Mapping[str, str]) -> dict[Feature, Feature]:
        """Each feature as it may be shown. The first hidden one stands for all, under the group's
        name. `sources` has the name that is shown for each source."""
        if self.examples:
            return {feature: feature for feature in group.features}
        shown, has_hidden = {}, False
        for feature in group.features:
            is_hidden = not self.shows(feature)
            if not (is_hidden and has_hidden):
                name = group.name if is_hidden else feature.name
                source = sources.get(feature.source, "")
                shown[feature] = replace(feature, name=name, pattern="", source=source)
            has_hidden |= is_hidden
        return shown
