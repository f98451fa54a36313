"""An audit's stored stress tests, under other marks than it was made with.

New tests can copy only from the held-out rows, which may lack a shortcut. The stored ones copied
from the training rows, so each stays for as long as it is a fair test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from huaslim.findings.editor import Editor
from huaslim.findings.families.family import NEARLY_ALL
from huaslim.findings.groups import (
    MEASURED,
    REST,
    Feature,
    Group,
    features_of,
    names_of,
    shortcuts_in,
)
from huaslim.findings.matching import editors
from huaslim.stress.edits import ADD, TOGETHER, Case, Edits, StressTest, points_either_way
from huaslim.stress.rest_swap import rest_swap
from huaslim.stress.suite import Suite, suspect_role


def with_later_marks(suite: Suite, groups: Sequence[Group]) -> Suite:
    # Earlier releases tested a marked shortcut one way only.
    both_ways = {test.group for test in suite.tests if test.edit == ADD}
    one_way = {*names_of(filter(points_either_way, groups))} - both_ways
    if {*groups} == {*suite.groups} and not one_way:
        return suite
    kept = list(_still_fair(suite, groups))
    then, now = _edited_by(suite.groups), _edited_by(groups)
    is_stricter = not _spared(suite.groups) <= _spared(groups)

    def is_stored(new: StressTest) -> bool:
        edits_more = is_stricter or then.get(new.group) != now.get(new.group)
        alike = (old for old in kept if (old.group, old.edit) == (new.group, new.edit))
        return not edits_more and any(old.rows in (None, new.rows) for old in alike)

    made = [test for test in _made_anew(suite, groups) if not is_stored(test)]
    return replace(suite, tests=made + kept, groups=groups)


def _edited_by(groups: Sequence[Group]) -> dict[str, set[Feature]]:
    """For each name that a test may have, but that of everything but the words."""
    each = {group.name: {*group.features} for group in groups if group.name != REST}
    return each | {TOGETHER: {*features_of(shortcuts_in(groups))}}


def _spared(groups: Sequence[Group]) -> set[Feature]:
    """What the tests of other groups may leave as it is."""
    return {*features_of(g for g in groups if g.is_genuine or g.holds_elsewhere)}


def _made_anew(suite: Suite, groups: Sequence[Group]) -> list[StressTest]:
    edits, tested = Edits(groups, suite.held_out, suite.sample), {t.group for t in suite.tests}
    made = rest_swap(groups, suite.held_out, suite.sample, suite.language) + edits.of_shortcuts()
    before = {*suite.groups}
    for group in (g for g in groups if g.name != REST and (g.name in tested or g not in before)):
        if suspect_role(group, suite.language, paired=suite.sample.paired):
            made += edits.alone(group)
    return made


def _still_fair(suite: Suite, groups: Sequence[Group]) -> Iterator[StressTest]:
    """Without the cases that edit what is now spared. A test that loses many would be too weak."""
    by_name, spared = {g.name: g for g in groups}, _spared(groups) - _spared(suite.groups)
    newly = [group for group in groups if spared.intersection(group.features)]
    finders = editors((g for g in newly if g.kind not in MEASURED), groups)
    # What stands nowhere in a text cannot be looked for in a case.
    spares_a_form = any(each.rewrites or each.is_outer_spacing for each in finders.values())
    for test in suite.tests:
        group = by_name.get(test.group)
        if test.group == TOGETHER:
            is_fair = _edited_by(suite.groups)[TOGETHER] <= _edited_by(groups)[TOGETHER]
        elif test.group == REST:
            is_fair = not spares_a_form
        else:
            is_fair = bool(group and (test.edit != ADD or points_either_way(group)))
            test = test._replace(of_shortcuts=bool(group and group.is_shortcut))
        others = [each for name, each in finders.items() if name != test.group]
        cases = [case for case in test.cases if not any(_touches(case, e) for e in others)]
        is_cleared = group and group.is_genuine
        if is_fair and not is_cleared and len(cases) >= NEARLY_ALL * len(test.cases):
            yield test._replace(cases=cases)


def _touches(case: Case, editor: Editor) -> bool:
    """Whether the edit differs from its control in this group."""
    edited, control = (
        sorted(text[slice(*span)].lower() for span in editor.found(text))
        for text in (case.edited[editor.side], case.control[editor.side])
    )
    return edited != control
