"""`clean` on its own output: what came of each mark, and what still gives the label away."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from huaslim.core.messages import listed, say, warn
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.findings.families.family import SAMPLE_ROWS, Family
from huaslim.findings.groups import Feature, Group, features_of, shortcuts_in
from huaslim.findings.matching import editors, presence
from huaslim.findings.privacy import Privacy
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings

_WEIGHED = "the weights correct for it"
_UNCUT = {
    "column": "a column is not a part of the text",
    "part": "no edit can change a style",
    "alone": "no edit can change that",
    "length": _WEIGHED,
    "overlap": _WEIGHED,
}


def on_marks(
    findings: list[Group],
    before: Examples,
    after: Examples,
    groups: Sequence[list[str]],
    *,
    is_spread: bool,
) -> Iterator[str]:
    """`groups` are those that changed each row."""
    marked = [group for group in findings if group.is_marked]
    changed = Counter(name for names in groups for name in {*names})
    cutters = editors(marked, findings)
    for group in marked:
        kind, start = group.kind, f"{listed([group.name])} is marked"
        if kind in _UNCUT or before.paired:
            why = _UNCUT.get(kind, f"the words of a pair may carry its meaning, so {_WEIGHED}")
            yield (
                f"{start} genuine, and stays."
                if group.is_genuine
                else f"{start} spurious, and stays in every row: {why}."
            )
            continue
        editor, rows = cutters[group.name], changed[group.name]
        if editor.patterns:
            left = int((presence(editor.patterns, after).sum(axis=1) > 0).sum())
        else:
            left = sum(bool(editor.found(text)) for text in after.texts[0])
        if group.is_genuine:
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
    findings: list[Group], cleaned: list[Examples], finder: FinderSettings, privacy: Privacy
) -> None:
    """The finder, on the cleaned rows of each label that was audited."""
    usable = [rows for rows in cleaned if len(rows) >= 2 * SMALLEST_GROUP and len(rows.classes) > 1]
    if not usable:
        return
    finder = finder.changed({"genuine": (), "spurious": ()})  # `findings` has what they said
    left: dict[str, str] = {}
    for rows in usable:
        found = find_shortcuts(rows.sample(SAMPLE_ROWS, 0), finder, _no_meaning)
        shown = privacy.renamed(found, None)
        names = {f: group.name for group in shown for f in group.features}
        for each in sorted(
            _still_there(findings, found, paired=rows.paired), key=lambda f: -f.score
        ):
            told = f" ({each.rows:,} rows, {each.share:.0%} {each.label})"
            left.setdefault(names[each], "" if each.kind == "part" else told)
    if left:
        named = ", ".join(f"{listed([name])}{told}" for name, told in left.items())
        warn(f"in the cleaned rows, these still give the label away: {named}")
    else:
        say("No shortcut gives the label away in the cleaned rows.")


def _no_meaning(phrases: Sequence[str]) -> np.ndarray:
    """So that `clean` needs no encoder. The audit has judged the sentences already."""
    return np.zeros((len(phrases), 1))


def _still_there(audited: list[Group], found: list[Group], *, paired: bool) -> Iterator[Feature]:
    """What is a shortcut now, or was a part of one. What the weights correct for is left out."""
    kept = [group for group in audited if group.is_genuine or group.holds_elsewhere]
    kept_names = {group.name for group in kept} | {each.name for each in features_of(kept)}
    earlier = {(each.name, each.field) for each in features_of(shortcuts_in(audited))}
    for group in found:
        is_weighed = group.kind in ("column", "length", "overlap") or (
            paired and group.kind != "alone"
        )
        is_strong = (
            group.evidence.information >= Family.least_information and not group.evidence.is_weak
        )
        for each in () if is_weighed or group.name in kept_names else group.features:
            is_new = group.is_shortcut and each.kind != "sentence"
            if (
                is_new or (is_strong and (each.name, each.field) in earlier)
            ) and each.name not in kept_names:
                yield each
