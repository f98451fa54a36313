"""Texts without their shortcuts, or with those of other texts. Nothing else in them changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import regex

from huaslim.core.messages import progress
from huaslim.data.editing import Change, merged
from huaslim.data.examples import Examples, tidy
from huaslim.data.words import UNSPACED
from huaslim.findings.editor import Editor, compiled
from huaslim.findings.families.form import PUNCTUATION
from huaslim.findings.groups import MEASURED, Group, shortcuts_in
from huaslim.findings.matching import editors

Editors = Mapping[str, Editor]
_JOINS_WORDS = regex.compile(rf"[^\W{UNSPACED}]{{2}}")
_ROUNDS = 20  # one removal can bring another suspect to the start or the end


class Cleaned(NamedTuple):
    text: str
    groups: list[str]  # those that changed it


def shortcut_editors(groups: Sequence[Group]) -> dict[str, Editor]:
    return editors((each for each in shortcuts_in(groups) if each.kind not in MEASURED), groups)


def cleaned(cell: str, groups: Editors) -> Cleaned:
    changing = {
        name: None
        for name, editor in groups.items()
        if editor.is_outer_spacing
        and any(compiled(f.pattern).search(cell) for f in editor.patterns)
    }
    cell = tidy(cell) if changing else cell
    for _ in range(_ROUNDS):
        changes = _removals(tidy(cell), groups)
        if (edited := _applied(cell, changes)) == cell:
            break
        cell, changing = edited, changing | dict.fromkeys(changes)
    return Cleaned(cell, list(changing))


def exchanged(cell: str, donor: str, groups: Editors, random: np.random.Generator) -> Cleaned:
    """The text gives up its own shortcuts, and takes the donor's."""
    cell, removed = cleaned(cell, groups)
    donor = tidy(donor)
    changes = {
        n: groups[n].transplant((tidy(cell),), (donor,), random) for n in _removals(donor, groups)
    }
    added = [name for name, made in changes.items() if made]
    return Cleaned(_applied(cell, changes), list(dict.fromkeys([*removed, *added])))


def without_shortcuts(texts: Sequence[str], groups: Editors) -> list[Cleaned]:
    result = []
    with progress("editing", len(texts)) as bar:
        for text in texts:
            result.append(cleaned(text, groups))
            bar.update()
    return result


def spread(texts: Sequence[str], groups: Editors, seed: int) -> list[Cleaned]:
    """Each text with the shortcuts of a random one, so that they say nothing of its label."""
    random, result = np.random.default_rng(seed), []
    with progress("editing", len(texts)) as bar:
        for text, donor in zip(texts, random.permutation(len(texts)), strict=True):
            result.append(exchanged(text, texts[donor], groups, random))
            bar.update()
    return result


def without_boilerplate(groups: Sequence[Group], examples: Examples) -> Examples:
    """Nor links, markup and the like. What is left has the writer's own style."""
    families = ("boilerplate", "form", "values", "words")
    added = shortcut_editors([g for g in groups if g.family in families and g.name != PUNCTUATION])
    return replace(examples, texts=([cleaned(text, added).text for text in examples.texts[0]],))


def _removals(text: str, groups: Editors) -> dict[str, list[Change]]:
    return {name: cuts for name, editor in groups.items() if (cuts := editor.remove((text,)))}


def _applied(cell: str, by_group: Mapping[str, list[Change]]) -> str:
    """Changes to the plain text, made in the cell with its own line ends and outer spaces."""
    if not (changes := [change for made in by_group.values() for change in made]):
        return cell
    text, first = tidy(cell), len(cell) - len(cell.lstrip())
    places = [first, *(first + each.end() for each in regex.finditer(r"(?s)\r\n|.", cell.strip()))]
    cuts = merged(text, ((c.start, c.end) for c in changes if not c.new))
    edits = [_closed(text, *span) for span in cuts if span[0] < span[1]]
    is_cut = np.zeros(len(text) + 1, dtype=bool)
    for start, end, _ in edits:
        is_cut[start:end] = True
    edits += [
        (c.start, c.end, c.new) for c in changes if c.new and not is_cut[c.start : c.end].any()
    ]
    parts, reached = [cell[:first]], 0
    for start, end, new in sorted(edits):
        if start >= reached or not new:
            parts += [cell[places[reached] : places[start]], new]
            reached = max(reached, end)
    return "".join(parts) + cell[places[reached] :]


def _closed(text: str, start: int, end: int) -> tuple[int, int, str]:
    """A cut takes one of the spaces beside it, and leaves one between two words."""
    before = text[start - 1 : start] if start else ""
    after = text[end : end + 1]
    is_whole_line = before == "\n" and after == "\n" and text[end - 1] != "\n"
    if not before:  # any that were left at the start would show where it stood
        return start, len(text) - len(text[end:].lstrip()), ""
    if is_whole_line or (before in (" ", "\n") and after == " "):
        return start, end + 1, ""
    if before == " " and not after.isalnum() and after not in ("(", "[", '"'):
        return start - 1, end, ""
    return start, end, " " if _JOINS_WORDS.fullmatch(before + after) else ""
