"""`--no-examples`: of the data, only its labels, its columns' names and common words are shown."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd
import regex

from huaslim.attention.frequencies import frequency_lookup, has_frequencies
from huaslim.shortcuts.finder.editor import WORDED

_COMMON = 3  # in a million words of the language
_QUOTED = regex.compile(r'(?s)".*"')


def may_be_shown(findings: pd.DataFrame, language: str) -> pd.Series:
    per_million = frequency_lookup(language) if has_frequencies(language) else lambda _: 0
    is_word = (findings["kind"] == "word") & findings["family"].isin(("words", "identity"))
    is_common = findings["feature"].map(
        lambda word: word.isalpha() and per_million(word) >= _COMMON
    )
    is_ours = findings["kind"].isin(("form", "length", "overlap", "alone", "part", "rest", "set"))
    return is_ours | (is_word & is_common.astype(bool))


def with_private_names(findings: pd.DataFrame, language: str) -> pd.DataFrame:
    """The same rows and options give the same names, so that marks can refer to them."""
    names, taken = dict[str, str](), Counter[str]()
    hidden = findings[~may_be_shown(findings, language)]
    for name, kind, feature in hidden[["group", "kind", "feature"]].to_numpy():
        is_its_name = kind in WORDED and name.split(" in text_")[0] == feature
        stem = f"Hidden {kind}" if is_its_name else _QUOTED.sub("hidden text", name)
        if name not in names and stem != name:
            taken[stem] += 1
            names[name] = f"{stem} {taken[stem]}".capitalize()
    return findings.assign(group=findings["group"].map(lambda name: names.get(name, name)))


def redacted(findings: pd.DataFrame, language: str, sources: Mapping[str, str]) -> pd.DataFrame:
    """A group's hidden features are one row, under its name. The index is kept."""
    is_shown = may_be_shown(findings, language)
    table = findings.assign(feature=findings["feature"].where(is_shown, findings["group"]))
    table = table.assign(pattern="", source=table["source"].map(lambda name: sources.get(name, "")))
    return table[is_shown | ~table.duplicated(["group", "feature"])]
