"""The two lists: which groups are on them, and each one's card with its cost and examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from huaslim.core.messages import listed
from huaslim.data.editing import Row
from huaslim.findings.families.measured import HIGH, LONG
from huaslim.findings.groups import Feature, Group
from huaslim.findings.marks import is_absent
from huaslim.report import wording
from huaslim.report.examples import Excerpt, Stretch, contrast
from huaslim.stress.costs import Cost, Tried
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


@dataclass(frozen=True)
class Card:
    group: GroupSummary
    what: str
    cost: str
    outcome: Cost | None
    needs_a_mark: bool
    excerpts: list[Excerpt]
    tried: Tried | None
    holds_elsewhere: bool

    @property
    def is_costly(self) -> bool:
        return bool(self.outcome and self.outcome.judged.low > 0)

    @property
    def contrast(self) -> tuple[list[Stretch], list[Stretch]]:
        assert self.tried and self.outcome
        before, after = self.tried.before, self.tried.after
        if self.outcome.edit == "match":  # two texts, and no change to point to
            return contrast(before, before)[0], contrast(after, after)[0]
        return contrast(before, after)


def cards_of(
    groups: Sequence[Group],
    summaries: Sequence[GroupSummary],
    stress: StressResult,
    excerpts: Mapping[Feature, list[Excerpt]] | None,
) -> list[Card]:
    """Of the groups that are on a list. Without `excerpts`, no text is shown."""
    used = set[Row]()
    items = []
    by_name = {group.name: group for group in groups}
    outcomes, unsettled = stress.by_group(), stress.to_mark
    for summary in (each for each in summaries if each.list):
        group, outcome = by_name[summary.name], outcomes.get(summary.name)
        tried = outcome.examples if outcome and excerpts is not None else []
        shown = min(tried, key=lambda each: each.before in used, default=None)
        used |= {shown.before} if shown else set()
        strongest = sorted(group.features, key=lambda feature: -feature.score)
        distinct = {feature.name: feature for feature in reversed(strongest)}.values()
        texts = [(excerpts or {}).get(each, []) for each in strongest if each in distinct][:2]
        texts = [texts[0][:1], texts[1][:1], texts[0][2:]] if len(texts) > 1 else texts
        cost = wording.group_cost(group, outcome, has_model=stress.accuracy is not None)
        if not cost and group.name in unsettled:
            cost = "It is one of the few words that carry the model."
        flat = list(dict.fromkeys(each for part in texts for each in part))
        what, needs_a_mark = _what(summary, strongest), group.name in unsettled
        items.append(
            Card(summary, what, cost, outcome, needs_a_mark, flat, shown, group.holds_elsewhere)
        )
    return items


def _what(group: GroupSummary, features: Sequence[Feature]) -> str:
    lead = features[0]
    if lead.kind == "part":
        return ""  # its reason has the figures
    if lead.kind == "rest":
        return "It is the digits, codes, links, emoji, punctuation, spacing and case of a text."
    if is_absent(lead):
        return "No training row has it."
    which, members = "It is", ""
    if len(names := {name.casefold(): name for name in group.features}.values()) > 1:
        which, members = f"{listed([lead.name])} is", f"It includes {listed(names, 6)}. "
    if lead.threshold is not None:
        bound = "at least" if lead.name in (LONG, HIGH) else "at most"
        size = f"{lead.threshold:.0f} words"
        size = size if lead.kind == "length" else f"{lead.threshold:.0%} of its words shared"
        which, members = f"The text has {bound} {size}", ""
    if lead.kind in ("template", "alone"):
        which = f"Its words point to {lead.label}"
    if lead.kind in ("value", "set"):
        which, members = f"It points to {lead.label}", ""
    rows = f"{lead.rows:,} training rows, and {lead.share:.0%} of those are {lead.label}"
    more = "" if lead.new_ratio is None else f" {wording.in_new_texts(lead.new_ratio)}"
    if group.list == REVIEW:
        if lead.only_evidence and lead.is_worded:
            more += " Those rows have no other word for their label, so any model needs it."
        if all(feature.names_its_label for feature in features):
            more += " It is the label's own name, so it needs no mark."
        if lead.source:
            more += f" It hardly occurs outside the source {lead.source}."
    return f"{members}{which} in {rows}, against {lead.prior:.0%} of all rows.{more}"
