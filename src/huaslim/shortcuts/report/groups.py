"""The findings as groups, each with what it costs the model."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.table import SPURIOUS, group_order
from huaslim.shortcuts.stress.result import StressResult

_WIDTH = 44  # of a cell in a terminal


class Group(dict[str, Any]):
    """What `--json` prints for a group. Its keys can be read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def groups_of(table: pd.DataFrame, stress: StressResult) -> list[Group]:
    """The suspects with a significant cost come first, and the rest in the finder's order."""
    members: dict[str, list[dict[Any, Any]]] = {name: [] for name in group_order(table)}
    for finding in table.to_dict("records"):
        members[finding["group"]].append(finding)
    outcomes, groups = stress.by_group(), []
    for name, own in members.items():
        outcome = outcomes.get(name)
        own.sort(key=lambda finding: finding["kind"] in WORDED)  # the pattern, and then its words
        groups.append(
            Group(
                name=name,
                **{key: own[0][key] for key in ("family", "verdict", "reason")},
                features=list(dict.fromkeys(finding["feature"] for finding in own)),
                labels=list(dict.fromkeys(finding["label"] for finding in own)),
                drop=outcome and outcome.drop.value,
                drop_interval=outcome and [outcome.drop.low, outcome.drop.high],
                edit=outcome and outcome.edit,
            )
        )

    def cost(group: Group) -> float:
        is_significant = group.drop is not None and group.drop_interval[0] > 0
        return float(group.drop) if is_significant and group.verdict == SPURIOUS else 0

    return sorted(groups, key=cost, reverse=True)


def _cut(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _WIDTH else f"{text[: _WIDTH - 3]}..."


def _drop(group: Group) -> str:
    if group.drop is None:
        return "not tested"
    low, high = (round(100 * bound) for bound in group.drop_interval)
    return f"{round(100 * group.drop)} ({low} to {high}), {group.edit}"


def group_rows(groups: Sequence[Group]) -> list[list[str]]:
    """With its header."""
    tested = any(group.drop is not None for group in groups)
    rows = [
        {"group": _cut(group.name), "family": group.family}
        | {"features": _cut(", ".join(group.features)), "points to": _cut(", ".join(group.labels))}
        | ({"drop in points": _drop(group)} if tested else {})
        | {"verdict": group.verdict, "why": group.reason}
        for group in groups
    ]
    return [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
