"""The findings as groups, each with what it costs the model, and the two lists of them."""

from collections.abc import Sequence
from typing import Any

from huaslim.findings.groups import Group
from huaslim.stress.status import StressResult

SHORTCUTS, REVIEW = "shortcuts", "to review"


class GroupSummary(dict[str, Any]):
    """What `--json` prints for a group. Its keys can be read as attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def summaries_of(
    groups: Sequence[Group], stress: StressResult, relied_on: Sequence[str], most: int
) -> list[GroupSummary]:
    """The shortcuts, then those to review, and then the rest.

    To review is what stands in the way of a pass, the first `most` of those that the model has
    `relied_on`, and what has a mark.
    """
    outcomes = stress.by_group()
    costly = [
        name for name, cost in outcomes.items() if cost.role == "suspect" and cost.judged.low > 0
    ]
    leading = [*dict.fromkeys([*costly, *stress.top_words, *relied_on])][:most]
    more = [
        g.name for g in groups if g.is_marked or g.holds_elsewhere or g.kind in ("part", "rest")
    ]
    places = {
        name: place for place, name in enumerate(dict.fromkeys([*stress.to_mark, *leading, *more]))
    }

    def summary(group: Group) -> GroupSummary:
        outcome = outcomes.get(group.name)
        features = sorted(group.features, key=lambda each: each.is_worded)  # the pattern first
        return GroupSummary(
            name=group.name,
            list=SHORTCUTS if group.is_shortcut else REVIEW if group.name in places else None,
            family=group.family,
            verdict=group.verdict.value,
            reason=group.verdict.reason,
            features=list(dict.fromkeys(feature.name for feature in features)),
            labels=list(dict.fromkeys(feature.label for feature in features)),
            drop=outcome and outcome.judged.value,
            drop_interval=outcome and [outcome.judged.low, outcome.judged.high],
            edit=outcome and outcome.edit,
        )

    ordered = sorted(groups, key=lambda g: -1 if g.is_shortcut else places.get(g.name, len(places)))
    return list(map(summary, ordered))
