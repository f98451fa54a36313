"""`clean` on its own output: what came of each mark, and what still gives the label away."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from huaslim.core.messages import listed, say, warn
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.shortcuts.finder.families.family import GENUINE, SAMPLE_ROWS, SPURIOUS, Family
from huaslim.shortcuts.finder.marks import feature_names
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.finder.table import editors, is_held, presence
from huaslim.shortcuts.report.privacy import with_private_names
from huaslim.shortcuts.settings import FinderSettings

_WEIGHED = "the weights correct for it"
_UNCUT = {
    "column": "a column is not a part of the text",
    "part": "no edit can change a style",
    "alone": "no edit can change that",
    "length": _WEIGHED,
    "overlap": _WEIGHED,
}


def on_marks(
    findings: pd.DataFrame,
    before: Examples,
    after: Examples,
    groups: Sequence[list[str]],
    *,
    is_spread: bool,
) -> Iterator[str]:
    """`groups` are those that changed each row."""
    marked, changed = (
        findings[findings["by_user"]],
        Counter(name for own in groups for name in {*own}),
    )
    cutters = editors(marked, findings)
    for name, own in marked.groupby("group", sort=False):
        kind, start = own["kind"].iloc[0], f"{listed([name])} is marked"
        if kind in _UNCUT or before.paired:
            why = _UNCUT.get(kind, f"the words of a pair may carry its meaning, so {_WEIGHED}")
            is_genuine = own["verdict"].iloc[0] == GENUINE
            yield (
                f"{start} genuine, and stays."
                if is_genuine
                else f"{start} spurious, and stays in every row: {why}."
            )
            continue
        editor, rows = cutters[str(name)], changed[str(name)]
        if editor.patterns:
            left = int((presence(own[own["pattern"] != ""], after).sum(axis=1) > 0).sum())
        else:
            left = sum(bool(editor.found(text)) for text in after.texts[0])
        if own["verdict"].iloc[0] == GENUINE:
            yield f"{start} genuine, and stays in {left:,} rows."
        elif is_spread or not left:
            yield (
                f"{start} spurious, and changed {rows:,} rows."
                if rows
                else f"{start} spurious, but no row has it."
            )
        else:
            yield (
                f"{start} spurious, and changed {rows:,} rows. It stays in {left:,}, "
                "as part of a link, a number, the writer's own sentence, or what is marked genuine."
            )


def look_again(
    findings: pd.DataFrame, cleaned: list[Examples], language: str, *, examples: bool
) -> None:
    """The finder, on the cleaned rows of each label that was audited."""
    usable = [rows for rows in cleaned if len(rows) >= 2 * SMALLEST_GROUP and len(rows.classes) > 1]
    if not usable:
        return
    left: dict[str, str] = {}
    for rows in usable:
        found = find_shortcuts(
            rows.sample(SAMPLE_ROWS, 0), FinderSettings(language=language), _no_meaning
        )
        found = _still_there(findings, found, paired=rows.paired)
        found = found if examples else with_private_names(found, language)
        for each in found.sort_values("score", ascending=False).to_dict("records"):
            told = f" ({each['rows']:,} rows, {each['share']:.0%} {each['label']})"
            left.setdefault(each["group"], told * (each["kind"] != "part"))
    if left:
        named = ", ".join(f"{listed([name])}{told}" for name, told in left.items())
        warn(f"in the cleaned rows, these still give the label away: {named}")
    else:
        say("No shortcut gives the label away in the cleaned rows.")


def _no_meaning(phrases: Sequence[str]) -> np.ndarray:
    """So that `clean` needs no encoder. The audit has judged the sentences already."""
    return np.zeros((len(phrases), 1))


def _still_there(audited: pd.DataFrame, found: pd.DataFrame, *, paired: bool) -> pd.DataFrame:
    """What is a shortcut now, or was a part of one. What the weights correct for is left out."""
    kept = audited[(audited["verdict"] == GENUINE) | is_held(audited)]
    was = feature_names(found).isin(feature_names(audited)[audited["verdict"] == SPURIOUS])
    is_new = (found["verdict"] == SPURIOUS) & (found["kind"] != "sentence")
    counts = is_new | (was & (found["worth"] >= Family.least_worth) & ~found["minor"])
    counts &= ~found["kind"].isin(("column", "length", "overlap")) & (
        not paired or found["kind"] == "alone"
    )
    return found[
        counts & ~found["group"].isin(kept["group"]) & ~found["feature"].isin(kept["feature"])
    ]
