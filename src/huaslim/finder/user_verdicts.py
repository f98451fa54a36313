"""The user's last word on what is genuine and what is spurious."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed, warn
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import split_words
from huaslim.finder.association import excess, label_counts
from huaslim.finder.features import presence_of
from huaslim.finder.settings import FinderSettings
from huaslim.finder.structure import AT_LEAST, AT_MOST
from huaslim.finder.table import GENUINE, SPURIOUS

_STRUCTURES = AT_LEAST + AT_MOST


def _as_features(entries: Sequence[str]) -> set[str]:
    return {e if e in _STRUCTURES else " ".join(split_words(e)) for e in entries} - {""}


def check_user_verdicts(settings: FinderSettings) -> None:
    if both := _as_features(settings.genuine) & _as_features(settings.spurious):
        raise HuaslimError(f"{listed(sorted(both))} cannot be both genuine and spurious. Choose.")


def with_user_verdicts(
    table: pd.DataFrame, examples: Examples, settings: FinderSettings
) -> pd.DataFrame:
    """A genuine word clears the phrases that hold it. A spurious one is added if need be."""
    check_user_verdicts(settings)
    genuine, spurious = _as_features(settings.genuine), _as_features(settings.spurious)
    table = pd.concat(
        [table, *_counted(sorted(spurious - {*_STRUCTURES}), examples)], ignore_index=True
    )
    table = table.drop_duplicates(["feature", "field"])
    cleared = [any(_clears(entry, feature) for entry in genuine) for feature in table["feature"]]
    if absent := spurious - set(table["feature"]):
        warn(f"called spurious, but not found in the training rows: {listed(sorted(absent))}")
    if idle := [e for e in sorted(genuine) if not any(_clears(e, f) for f in table["feature"])]:
        warn(f"called genuine, but not among the findings: {listed(idle)}")
    for chosen, verdict in (
        (np.array(cleared, dtype=bool), GENUINE),
        (table["feature"].isin(spurious), SPURIOUS),
    ):
        table.loc[chosen, ["verdict", "by_user"]] = verdict, True
    return table


def _clears(entry: str, feature: str) -> bool:
    return f" {entry} " in f" {feature} " or (" " in feature and f" {feature} " in f" {entry} ")


def _counted(phrases: list[str], examples: Examples) -> list[pd.DataFrame]:
    if not phrases:
        return []
    labels, classes = examples.label_ids(), np.array(examples.classes)
    prior, parts = np.bincount(labels) / len(labels), []
    for field, texts in zip(FIELDS, examples.texts, strict=False):
        counts = label_counts(presence_of(phrases, texts), labels, len(classes))
        rows = counts.sum(1)
        scores = excess(counts, rows[:, None], prior)
        label = scores.argmax(1)
        counted = {
            "feature": phrases,
            "label": classes[label],
            "field": field,
            "kind": ["phrase" if " " in phrase else "word" for phrase in phrases],
            "by_user": True,
            "score": scores.max(1),
            "rows": rows,
            "share": counts[np.arange(len(phrases)), label] / rows.clip(1),
            "prior": prior[label],
        }
        parts.append(pd.DataFrame(counted)[rows > 0])
    return parts
