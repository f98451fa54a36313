"""The groups that matter most, each in plain words with an example."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from huaslim.core.messages import listed
from huaslim.evidence.examination import Examination
from huaslim.evidence.headline import Outcome
from huaslim.evidence.subject import rows_in
from huaslim.finder.table import SPURIOUS
from huaslim.report.contrast import Stretch, contrast
from huaslim.report.groups import Group
from huaslim.report.stress_wording import points

_MOST_CARDS = 6
_FAMILIES = {
    "boilerplate": "Text that recurs in one place",
    "form": "A way of typing",
    "length": "The length of the text",
    "identity": "Words for who someone is",
    "names": "Names or dates",
    "column": "Another column of the file",
    "overlap": "The share of words that the two texts have in common",
    "one text": "What one text says without the other",
}
EDITS = {
    "remove": "taken out",
    "transplant": "moved into texts of another label",
    "swap": "swapped for its like",
}


@dataclass(frozen=True)
class Example:
    label: str
    before: list[Stretch]
    after: list[Stretch]
    answer: str | None  # the model's wrong answer to the edited text, if it gave one


@dataclass(frozen=True)
class Card:
    group: Group
    what: str
    cost: str
    is_costly: bool
    example: Example | None


def cards_of(examination: Examination, groups: Sequence[Group], *, examples: bool) -> list[Card]:
    """Whatever costs the model, and then the other suspects."""
    outcomes, findings = examination.headline.by_group(), examination.findings
    costly = [g for g in groups if g.name in outcomes and outcomes[g.name].costs(0)]
    chosen = costly + [g for g in groups if g.verdict == SPURIOUS and g not in costly]
    return [
        Card(
            group,
            _what(group, findings[findings["group"] == group.name]),
            _cost(group, outcomes.get(group.name), examination.headline.accuracy is not None),
            group in costly,
            _example(examination, group.name, outcomes.get(group.name)) if examples else None,
        )
        for group in chosen[:_MOST_CARDS]
    ]


def _what(group: Group, own: pd.DataFrame) -> str:
    kind = _FAMILIES.get(group.family, "Words")
    lead = own.loc[own["score"].idxmax()]
    which = "It" if len(group.features) == 1 else repr(str(lead["feature"])[:40])
    return (
        f"{kind}: {listed(group.features, 4)}. {which} is in {lead['rows']:,} training rows, and "
        f"{lead['share']:.0%} of those are {lead['label']}, against {lead['prior']:.0%} overall."
    )


def _cost(group: Group, outcome: Outcome | None, has_model: bool) -> str:
    if outcome is None:
        if group.family == "column":
            return "A text model never sees it. Keep it out of any other model's input."
        return "No edit of it was tested." if has_model else "No model was tested."
    if outcome.judged.low <= 0:
        return f"No significant loss: {points(outcome.drop)} when it is {EDITS[outcome.edit]}."
    alike = ", in balanced accuracy" * (outcome.judged != outcome.drop)
    return f"The model loses {points(outcome.judged)} when it is {EDITS[outcome.edit]}{alike}."


def _example(examination: Examination, group: str, outcome: Outcome | None) -> Example | None:
    if outcome and (flip := outcome.flip):
        return Example(flip.label, *contrast(flip.before, flip.after), flip.answer)
    sample, tests = examination.suite.sample, examination.suite.tests
    own = (t for t in tests if t.group == group and (not outcome or t.edit == outcome.edit))
    if (test := next(own, None)) is None:
        return None
    case = min(test.cases[:20], key=lambda case: sum(map(len, case.edited)))
    return Example(sample.labels[case.row], *contrast(rows_in(sample)[case.row], case.edited), None)
