"""The findings as groups, each with what it costs the model, and the two lists of them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.table import group_order, is_held
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.stress.reliance import TO_REVIEW

SHORTCUTS, REVIEW = "shortcuts", "to review"


class Group(dict[str, Any]):
    """What `--json` prints for a group. Its keys can be read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def groups_of(table: pd.DataFrame, examination: Examination) -> list[Group]:
    """The shortcuts, then those to review, and then the rest."""
    members: dict[str, list[dict[Any, Any]]] = {name: [] for name in group_order(table)}
    for finding in table.to_dict("records"):
        members[finding["group"]].append(finding)
    outcomes, reviewed, groups = examination.stress.by_group(), _reviewed(examination), []
    for name, own in members.items():
        outcome, is_shortcut = outcomes.get(name), own[0]["verdict"] == SPURIOUS
        own.sort(key=lambda finding: finding["kind"] in WORDED)  # the pattern, and then its words
        groups.append(
            Group(
                name=name,
                list=SHORTCUTS if is_shortcut else REVIEW if name in reviewed else None,
                **{key: own[0][key] for key in ("family", "verdict")},
                reason=reason_of(own[0]),
                features=list(dict.fromkeys(finding["feature"] for finding in own)),
                labels=list(dict.fromkeys(finding["label"] for finding in own)),
                drop=outcome and outcome.judged.value,
                drop_interval=outcome and [outcome.judged.low, outcome.judged.high],
                edit=outcome and outcome.edit,
            )
        )

    def place(group: Group) -> tuple[int, int]:
        if group.list == REVIEW:
            return 1, reviewed.index(group.name)
        return (0 if group.list else 2), 0

    return sorted(groups, key=place)


def reason_of(finding: Mapping[Any, Any]) -> str:
    if finding["holds_in"] and not finding["by_user"]:
        return f"its tie to the label holds in {finding['holds_in']}, so it may be evidence"
    return str(finding["reason"])


def _reviewed(examination: Examination) -> list[str]:
    """The ten that cost most, and any other that stands in the way of a pass or has a mark."""
    examiner, outcomes = examination.examiner, examination.stress.by_group()
    findings = examiner.findings
    names = sorted(
        examiner.reviewed, key=lambda name: -outcomes[name].judged.value if name in outcomes else 0
    )
    most = TO_REVIEW if examiner.top is None else examiner.top
    more = [each.group for each in examination.stress.to_settle]
    more += list(
        findings["group"][
            findings["by_user"] | is_held(findings) | findings["kind"].isin(("part", "rest"))
        ]
    )
    return list(dict.fromkeys([*names[:most], *more]))
