"""The user's last word on what is genuine or spurious: marks from the report, and word lists."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import regex

from huaslim.core.files import check_version
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.core.settings import Settings, Texts
from huaslim.data.editing import Phrases
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.features import excess, label_counts
from huaslim.data.words import split_words
from huaslim.shortcuts.finder.editor import WORDED, compiled
from huaslim.shortcuts.finder.families.family import BOTH, GENUINE, SPURIOUS, Corpus
from huaslim.shortcuts.finder.families.form import character_name
from huaslim.shortcuts.finder.families.rest import REST
from huaslim.shortcuts.finder.families.values import REGEX, candidates_of
from huaslim.shortcuts.finder.table import with_rest
from huaslim.shortcuts.settings import FinderSettings

MARKS_FILE = "marks.json"


class Marks(Settings):
    format_version: int = 1
    genuine: Texts = ()
    spurious: Texts = ()
    of_all_labels: bool = False  # then one label's findings may lack some of what they name

    @classmethod
    def load(cls, path: str | Path | None) -> "Marks":
        if path is None:
            return cls()
        try:
            marks = cls.parse(json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, RecursionError, HuaslimError) as error:
            raise HuaslimError(
                f"cannot read the marks in {path} ({error}). Save them from the report again."
            ) from None
        check_version(Path(path), marks.format_version)
        if both := {*marks.genuine} & {*marks.spurious}:
            raise HuaslimError(
                f"{listed(sorted(both))} cannot be both genuine and spurious. Choose."
            )
        return marks

    def __bool__(self) -> bool:
        return bool(self.genuine or self.spurious)

    def applied(self, findings: pd.DataFrame) -> pd.DataFrame:
        """A mark names a group, or else one feature, which then leaves its group."""
        marked = {*self.genuine, *self.spurious}
        if REST in marked:
            findings = with_rest(findings, next(iter(findings["label"]), ""))
        findings, names = findings.copy(), feature_names(findings)
        names = names.mask((spoken := own_names(findings)).isin(marked), spoken)
        groups = set(findings["group"])
        if (unknown := sorted(marked - groups - {*names})) and not self.of_all_labels:
            raise HuaslimError(
                f"the marks name what was not found here: {listed(unknown)}. Spell them as in "
                "shortcuts.csv, and use the rows and the options of the audit that they came from."
            )
        alone = names.isin(marked - groups)
        findings.loc[alone, "group"] = names[alone]
        for own, verdict in ((self.genuine, GENUINE), (self.spurious, SPURIOUS)):
            _decide(findings, findings["group"].isin(own), verdict)
        return findings


def feature_names(findings: pd.DataFrame) -> pd.Series:
    """What a mark calls each feature. In a pair, a word may be in either text."""
    is_pair = (
        findings["field"].eq(FIELDS[1]).any() or findings["group"].str.contains(" in text_").any()
    )
    suffix = np.where(is_pair & (findings["field"] != BOTH), " in " + findings["field"], "")
    return findings["feature"] + suffix


def own_names(findings: pd.DataFrame) -> pd.Series:
    """The same, but with a punctuation mark or a symbol in words, as its own group is called."""

    def spoken(feature: str, name: str) -> str:
        is_symbol = len(feature) == 1 and not feature.isalnum()
        return character_name(feature) + name[1:] if is_symbol else name

    return findings["feature"].combine(feature_names(findings), spoken)


def _decide(table: pd.DataFrame, chosen: pd.Series, verdict: str) -> None:
    table.loc[chosen, ["verdict", "reason", "by_user"]] = verdict, "you said so", True


def _spelled(entry: str) -> str:
    return entry if entry.startswith(REGEX) else " ".join(split_words(entry))


def check_user_verdicts(settings: FinderSettings) -> None:
    if both := {*map(_spelled, settings.genuine)} & {*map(_spelled, settings.spurious)} - {""}:
        raise HuaslimError(f"{listed(sorted(both))} cannot be both genuine and spurious. Choose.")
    for entry in (
        each for each in (*settings.genuine, *settings.spurious) if each.startswith(REGEX)
    ):
        try:
            compiled(entry.removeprefix(REGEX))
        except regex.error as error:
            raise HuaslimError(f"{entry} is no regular expression ({error}). Mend it.") from None


def _matched(entry: str, examples: Examples, settings: FinderSettings) -> pd.DataFrame:
    """A regular expression's findings: in each text field, one for each label that it points to."""
    labels, found = np.array(examples.labels), []
    for side, field in enumerate(FIELDS[: len(examples.texts)]):
        corpus = Corpus(examples, side, settings)
        for own in candidates_of("value", entry, entry.removeprefix(REGEX), corpus):
            rows, gold = own.pop("mask"), labels == own["label"]
            if rows.any():
                own |= {"feature": entry, "field": field, "family": "values", "prior": gold.mean()}
                own["group"] += f" in {field}" * examples.paired
                score = float(excess(gold[rows].sum(), rows.sum(), gold.mean()))
                found.append(own | {"rows": rows.sum(), "share": gold[rows].mean(), "score": score})
    return pd.DataFrame(found)


def with_user_verdicts(
    table: pd.DataFrame, examples: Examples, settings: FinderSettings
) -> pd.DataFrame:
    """An entry names a feature, a group or a family. A genuine word clears the phrases that hold
    it, and a spurious one is added if need be."""
    check_user_verdicts(settings)
    if not settings.genuine and not settings.spurious:
        return table
    entries = [*settings.genuine, *settings.spurious]
    table = with_rest(table, examples.classes[0]) if REST in entries else table
    patterns = [entry for entry in entries if entry.startswith(REGEX)]
    unknown = [e for e in settings.spurious if e not in patterns and not _named(table, e).any()]
    added = [*_counted(unknown, examples), *(_matched(e, examples, settings) for e in patterns)]
    table = pd.concat([table, *added], ignore_index=True)
    for own, verdict in ((settings.genuine, GENUINE), (settings.spurious, SPURIOUS)):
        masks = {entry: _named(table, entry, verdict == GENUINE) for entry in own}
        if idle := [entry for entry, mask in masks.items() if not mask.any()]:
            where = "among the findings" if verdict == GENUINE else "in the training rows"
            warn(f"called {verdict.split()[1]}, but not {where}: {listed(idle)}")
        chosen = pd.Series(np.any([np.zeros(len(table)), *masks.values()], axis=0), table.index)
        apart = chosen & ~chosen.groupby(table["group"]).transform("all").astype(bool)
        table.loc[apart, "group"] = feature_names(table)[apart]
        _decide(table, chosen, verdict)
    return table


def _named(table: pd.DataFrame, entry: str, with_phrases: bool = False) -> pd.Series:
    if entry.startswith(REGEX):
        return table["feature"] == entry
    if (table["group"] == entry).any() and not entry.islower():
        return table["group"] == entry
    spelled, features = _spelled(entry), table["feature"].map(_spelled).astype(str)
    is_named = features == spelled
    if with_phrases:
        worded = table["kind"].isin(WORDED)
        is_named |= worded & features.map(lambda feature: _clears(spelled, feature)).astype(bool)
    if is_named.any():
        return is_named
    groups = table["group"].astype(str).str.replace(r" in text_[ab]$", "", regex=True)
    return (groups.map(_spelled) == spelled) | (table["family"] == spelled)


def _clears(entry: str, feature: str) -> bool:
    return f" {entry} " in f" {feature} " or (" " in feature and f" {feature} " in f" {entry} ")


def _counted(entries: Sequence[str], examples: Examples) -> list[pd.DataFrame]:
    if not (phrases := sorted({*map(_spelled, entries)} - {""})):
        return []
    labels, classes = examples.label_ids(), np.array(examples.classes)
    prior, parts = np.bincount(labels) / len(labels), []
    for field, texts in zip(FIELDS, examples.texts, strict=False):
        counts = label_counts(Phrases(phrases).presence(texts), labels, len(classes))
        rows = counts.sum(1)
        scores = excess(counts, rows[:, None], prior)
        label = scores.argmax(1)
        counted = {
            "feature": phrases,
            "label": classes[label],
            "field": field,
            "kind": ["phrase" if " " in phrase else "word" for phrase in phrases],
            "group": [f"{phrase} in {field}" if examples.paired else phrase for phrase in phrases],
            "score": scores.max(1),
            "rows": rows,
            "share": counts[np.arange(len(phrases)), label] / rows.clip(1),
            "prior": prior[label],
        }
        parts.append(pd.DataFrame(counted)[rows > 0])
    return parts
