"""The groups that matter most, each in plain words with an example of its edit."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

import pandas as pd
import regex

from huaslim.core.messages import listed
from huaslim.data.editing import Row
from huaslim.data.words import UNSPACED
from huaslim.shortcuts.finder.table import SPURIOUS
from huaslim.shortcuts.report.groups import Group
from huaslim.shortcuts.report.wording import points
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.stress.model_under_test import rows_in
from huaslim.shortcuts.stress.result import EditResult

_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+|\s+")
_LEAD, _SHOWN, _LONGEST = 16, 90, 60  # pieces before the first change, pieces in all, characters


class Stretch(NamedTuple):
    text: str
    is_changed: bool


def contrast(before: Row, after: Row) -> tuple[list[Stretch], list[Stretch]]:
    first, second = (_PIECE.findall(" // ".join(row)) for row in (before, after))
    parting = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    start = max(next(parting, min(len(first), len(second))) - _LEAD, 0)
    # Compared over more than is shown, so that a shifted end does not pass for a change.
    first, second = first[start : start + 10 * _SHOWN], second[start : start + 10 * _SHOWN]
    steps = SequenceMatcher(str.isspace, first, second, autojunk=False).get_opcodes()

    def side(pieces: list[str], spans: list[tuple[str, int, int]]) -> list[Stretch]:
        shown = [piece[:_LONGEST] for piece in pieces[:_SHOWN]]
        parts = [Stretch("".join(shown[low:high]), tag != "equal") for tag, low, high in spans]
        dots = Stretch("...", False)
        first, last = [dots] if start else [], [dots] if len(pieces) > _SHOWN else []
        return first + [part for part in parts if part.text] + last

    return (
        side(first, [(tag, low, high) for tag, low, high, _, _ in steps]),
        side(second, [(tag, low, high) for tag, _, _, low, high in steps]),
    )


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
    outcomes, findings = examination.stress.by_group(), examination.findings
    costly = [g for g in groups if g.name in outcomes and outcomes[g.name].costs(0)]
    chosen = costly + [g for g in groups if g.verdict == SPURIOUS and g not in costly]
    return [
        Card(
            group,
            _what(group, findings[findings["group"] == group.name]),
            _cost(group, outcomes.get(group.name), examination.stress.accuracy is not None),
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


def _cost(group: Group, outcome: EditResult | None, has_model: bool) -> str:
    if outcome is None:
        if group.family == "column":
            return "A text model never sees it. Keep it out of any other model's input."
        return "No edit of it was tested." if has_model else "No model was tested."
    if outcome.judged.low <= 0:
        return f"No significant loss: {points(outcome.drop)} when it is {EDITS[outcome.edit]}."
    alike = "" if outcome.judged == outcome.drop else ", in balanced accuracy"
    return f"The model loses {points(outcome.judged)} when it is {EDITS[outcome.edit]}{alike}."


def _example(examination: Examination, group: str, outcome: EditResult | None) -> Example | None:
    if outcome and (flip := outcome.flip):
        return Example(flip.label, *contrast(flip.before, flip.after), flip.answer)
    sample, tests = examination.suite.sample, examination.suite.tests
    own = (t for t in tests if t.group == group and (not outcome or t.edit == outcome.edit))
    if (test := next(own, None)) is None:
        return None
    case = min(test.cases[:20], key=lambda case: sum(map(len, case.edited)))
    return Example(sample.labels[case.row], *contrast(rows_in(sample)[case.row], case.edited), None)
