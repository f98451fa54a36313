"""An item of the two lists: what it is, what it costs, and the examples that show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from huaslim.core.messages import listed
from huaslim.data.editing import Row
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.measured import HIGH, LONG
from huaslim.shortcuts.finder.table import is_held, names_its_label
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.examples import Excerpt, Stretch, contrast
from huaslim.shortcuts.report.groups import REVIEW, Group
from huaslim.shortcuts.stress.result import EditResult, StressResult, Tried


@dataclass(frozen=True)
class Item:
    group: Group
    what: str
    cost: str
    outcome: EditResult | None
    needs_a_mark: bool
    excerpts: list[Excerpt]
    tried: Tried | None
    is_held: bool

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


def items_of(
    stress: StressResult,
    table: pd.DataFrame,
    groups: Sequence[Group],
    excerpts: dict[int, list[Excerpt]] | None,
) -> list[Item]:
    """`excerpts` go by the table's index. Without them, no text is shown."""
    used, items = set[Row](), []
    outcomes, unsettled = stress.by_group(), {each.group for each in stress.to_settle}
    for group in groups:
        own, outcome = table[table["group"] == group.name], outcomes.get(group.name)
        tried = outcome.examples if outcome and excerpts is not None else []
        shown = min(tried, key=lambda each: each.before in used, default=None)
        used |= {shown.before} if shown else set()
        leads = own.sort_values("score", ascending=False).drop_duplicates("feature").index[:2]
        texts = [(excerpts or {}).get(place, []) for place in leads]
        texts = [texts[0][:1], texts[1][:1], texts[0][2:]] if len(texts) > 1 else texts
        cost = wording.group_cost(group, outcome, has_model=stress.accuracy is not None)
        flat = list(dict.fromkeys(each for part in texts for each in part))
        needs_a_mark = group.name in unsettled
        items.append(
            Item(
                group,
                _what(group, own),
                cost,
                outcome,
                needs_a_mark,
                flat,
                shown,
                bool(is_held(own).any()),
            )
        )
    return items


def _what(group: Group, own: pd.DataFrame) -> str:
    lead = own.loc[own["score"].idxmax()]
    if lead["kind"] == "part":
        return ""  # its reason has the figures
    if lead["kind"] == "rest":
        return "It is the digits, codes, links, emoji, punctuation, spacing and case of a text."
    which, members = "It is", ""
    names = {name.casefold(): name for name in group.features}.values()
    if len(names) > 1:
        which, members = (
            f"{listed([lead['feature']])} is",
            f"It includes {listed(names, 6)}. ",
        )
    if lead["kind"] in ("length", "overlap"):
        bound = "at least" if lead["feature"] in (LONG, HIGH) else "at most"
        size = f"{lead['threshold']:.0f} words"
        size = size if lead["kind"] == "length" else f"{lead['threshold']:.0%} of its words shared"
        which, members = f"The text has {bound} {size}", ""
    if lead["kind"] in ("template", "alone"):
        which = f"Its words point to {lead['label']}"
    if lead["kind"] in ("value", "set"):
        which, members = f"It points to {lead['label']}", ""
    rows = f"{lead['rows']:,} training rows, and {lead['share']:.0%} of those are {lead['label']}"
    new = f" {wording.in_new_texts(lead['new_ratio'])}" if pd.notna(lead["new_ratio"]) else ""
    if lead["only_evidence"] and group.list == REVIEW and lead["kind"] in WORDED:
        new += " Those rows have no other word for their label, so any model needs it."
    if group.list == REVIEW and names_its_label(own).all():
        new += " It is the label's own name, so it needs no mark."
    if lead["source"] and group.list == REVIEW:
        new += f" It hardly occurs outside the source {lead['source']}."
    return f"{members}{which} in {rows}, against {lead['prior']:.0%} of all rows.{new}"
