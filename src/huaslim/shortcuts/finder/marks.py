"""The user's last word on what is genuine or spurious: marks from the report, and word lists."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from huaslim.core.files import check_version
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.core.settings import Settings, Texts
from huaslim.data.editing import Phrases
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.features import excess, label_counts
from huaslim.data.words import split_words
from huaslim.shortcuts.finder.families.family import BOTH, GENUINE, SPURIOUS, WORDED
from huaslim.shortcuts.settings import FinderSettings


class Marks(Settings):
    format_version: int = 1
    genuine: Texts = ()
    spurious: Texts = ()

    @classmethod
    def load(cls, path: str | Path | None) -> "Marks":
        if path is None:
            return cls()
        try:
            marks = cls.parse(json.loads(Path(path).read_bytes()))
        except (OSError, ValueError, HuaslimError) as error:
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
        findings, names = findings.copy(), feature_names(findings)
        groups = set(findings["group"])
        if unknown := sorted({*self.genuine, *self.spurious} - groups - {*names}):
            raise HuaslimError(
                f"the marks name what was not found here: {listed(unknown)}. Use the rows and the "
                "options of the audit whose report they came from."
            )
        alone = names.isin({*self.genuine, *self.spurious} - groups)
        findings.loc[alone, "group"] = names[alone]
        for marked, verdict in ((self.genuine, GENUINE), (self.spurious, SPURIOUS)):
            _decide(findings, findings["group"].isin(marked), verdict)
        return findings


def feature_names(findings: pd.DataFrame) -> pd.Series:
    """What a mark calls each feature. In a pair, a word may be in either text."""
    is_pair = (
        findings["field"].eq(FIELDS[1]).any() or findings["group"].str.contains(" in text_").any()
    )
    suffix = np.where(is_pair & (findings["field"] != BOTH), " in " + findings["field"], "")
    return findings["feature"] + suffix


def _decide(table: pd.DataFrame, chosen: pd.Series, verdict: str) -> None:
    table.loc[chosen, ["verdict", "reason", "by_user"]] = verdict, "you said so", True


def _spelled(entry: str) -> str:
    return " ".join(split_words(entry))


def check_user_verdicts(settings: FinderSettings) -> None:
    if both := {*map(_spelled, settings.genuine)} & {*map(_spelled, settings.spurious)} - {""}:
        raise HuaslimError(f"{listed(sorted(both))} cannot be both genuine and spurious. Choose.")


def with_user_verdicts(
    table: pd.DataFrame, examples: Examples, settings: FinderSettings
) -> pd.DataFrame:
    """An entry names a feature, a group or a family. A genuine word clears the phrases that hold
    it, and a spurious one is added if need be."""
    check_user_verdicts(settings)
    if not settings.genuine and not settings.spurious:
        return table
    unknown = [entry for entry in settings.spurious if not _named(table, entry).any()]
    table = pd.concat([table, *_counted(unknown, examples)], ignore_index=True)
    for entries, verdict in ((settings.genuine, GENUINE), (settings.spurious, SPURIOUS)):
        masks = {entry: _named(table, entry, verdict == GENUINE) for entry in entries}
        if idle := [entry for entry, mask in masks.items() if not mask.any()]:
            where = "among the findings" if verdict == GENUINE else "in the training rows"
            warn(f"called {verdict.split()[1]}, but not {where}: {listed(idle)}")
        chosen = pd.Series(np.any([np.zeros(len(table)), *masks.values()], axis=0), table.index)
        apart = chosen & ~chosen.groupby(table["group"]).transform("all").astype(bool)
        table.loc[apart, "group"] = feature_names(table)[apart]
        _decide(table, chosen, verdict)
    return table


def _named(table: pd.DataFrame, entry: str, with_phrases: bool = False) -> pd.Series:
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
