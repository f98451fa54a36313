"""Taking the suspects out of a user's text, and nothing else.

A pattern that finds boilerplate may run on into the text around it. That does no harm where a
model is trained or tested, but here the text is the user's own, and a doubtful stretch stays.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from huaslim.data.editing import Change, Phrases, Span, merged, placed_like
from huaslim.data.examples import tidy
from huaslim.data.words import UNSPACED, split_words
from huaslim.shortcuts.finder.families.family import GENUINE, SPURIOUS, Editor, compiled, literal
from huaslim.shortcuts.finder.families.form import PATTERNS
from huaslim.shortcuts.finder.table import MEASURED, editors

_NUMBER = r"(?<![\w#&])\d++(?:[.,:/-]\d++)*+(?:%|\b)"
# These stay whole or go whole.
_WHOLES = regex.compile(f"{PATTERNS['[links]']}|{PATTERNS['[mail addresses]']}|{_NUMBER}")
_STOP = "[.!?\u3002\uff01\uff1f]"
_REST_OF_SENTENCE = regex.compile(rf"[^\n]*?(?:{_STOP}+(?=\s|\Z)|(?=\n)|\Z)")
_CLOSING_MARKS = regex.compile(rf"(?:[ \t]*[-:|\u2013\u2014]+|{_STOP}+|,)?")
_IN_A_SENTENCE = regex.compile(rf"(?<=[^\W{UNSPACED}],?[ \t]{{0,9}})")
_JOINS_WORDS = regex.compile(rf"[^\W{UNSPACED}]{{2}}")
_ROUNDS = 20  # one removal can bring another suspect to the start or the end


class Cleaned(NamedTuple):
    text: str
    groups: list[str]  # those that changed it


@dataclass(frozen=True)
class Cleaner:
    findings: pd.DataFrame

    @cached_property
    def _editors(self) -> dict[str, Editor]:
        own = self.findings[~self.findings["kind"].isin(MEASURED)]
        return editors(own[own["verdict"] == SPURIOUS], own)

    @cached_property
    def _patterns(self) -> dict[str, list[tuple[str, str, str]]]:
        """A group with patterns is found by them. Its words mean something else elsewhere."""
        columns = ["kind", "feature", "pattern"]
        found = {name: each.findings[columns] for name, each in self._editors.items()}
        return {name: [tuple(f) for f in own.to_numpy() if f[2]] for name, own in found.items()}

    @cached_property
    def _words(self) -> dict[str, tuple[set[str], Phrases]]:
        """The other groups' first words, which are quick to look for, and their phrases."""
        plain = (name for name, patterns in self._patterns.items() if not patterns)
        features = {name: list(self._editors[name].findings["feature"]) for name in plain}
        return {
            name: ({split_words(each)[0] for each in own}, Phrases(own))
            for name, own in features.items()
        }

    @cached_property
    def _genuine(self) -> Editor | None:
        own = self.findings[self.findings["by_user"] & (self.findings["verdict"] == GENUINE)]
        return Editor(own[~own["kind"].isin(MEASURED)], frozenset()) if len(own) else None

    def clean(self, cell: str) -> Cleaned:
        ends = (name for name, editor in self._editors.items() if editor.redresses)
        groups = dict.fromkeys(
            n for n in ends if any(compiled(p).search(cell) for *_, p in self._patterns[n])
        )
        cell = tidy(cell) if groups else cell
        for _ in range(_ROUNDS):
            changes = self._changes(tidy(cell))
            if (edited := _applied(cell, [c for own in changes.values() for c in own])) == cell:
                break
            cell, groups = edited, groups | dict.fromkeys(changes)
        return Cleaned(cell, list(groups))

    def spread(self, cell: str, donor: str, random: np.random.Generator) -> Cleaned:
        """The text gives up its own suspects, and takes the donor's."""
        (cell, groups), donor = self.clean(cell), tidy(donor)
        text, added = tidy(cell), dict[str, list[Change]]()
        for name, own in self._changes(donor).items():
            if self._editors[name].rewrites:
                added[name] = self._editors[name].transplant((text,), (donor,), random)
            else:
                spans = merged(donor, ((change.start, change.end) for change in own))
                added[name] = [placed_like(0, text, donor, s, donor[slice(*s)]) for s in spans]
        added = self._allowed(text, added)
        edited = _applied(cell, [change for own in added.values() for change in own])
        return Cleaned(edited, list(dict.fromkeys([*groups, *added])))

    def _changes(self, text: str) -> dict[str, list[Change]]:
        words, changes = set(split_words(text)), {}
        for name, editor in self._editors.items():
            if editor.is_exact:
                changes[name] = editor.remove((text,))
            elif name not in self._words:
                changes[name] = [Change(0, *span, "") for span in self._spans(name, text)]
            elif words & self._words[name][0]:
                changes[name] = [Change(0, *span, "") for span in self._words[name][1].spans(text)]
        return self._allowed(text, changes)

    def _allowed(self, text: str, changes: dict[str, list[Change]]) -> dict[str, list[Change]]:
        """Those that cut no link or number in two, and touch nothing that is marked genuine."""
        inside, genuine = np.zeros(len(text) + 1, dtype=bool), np.zeros(len(text) + 1, dtype=bool)
        for match in _WHOLES.finditer(text):
            inside[match.start() + 1 : match.end()] = True
        for start, end in self._genuine.spans(text) if self._genuine else ():
            genuine[start:end] = inside[start + 1 : end] = True
        kept = {
            name: [
                c
                for c in own
                if not (inside[c.start] or inside[c.end] or genuine[c.start : c.end].any())
            ]
            for name, own in changes.items()
        }
        return {name: own for name, own in kept.items() if own}

    def _spans(self, group: str, text: str) -> Iterator[Span]:
        for kind, feature, pattern in self._patterns[group]:
            is_prose = _Prose(self._editors[group].evidence)
            for match in compiled(_NUMBER if feature == "[digits]" else pattern).finditer(text):
                if feature.startswith("[signature]"):
                    yield from _signature(match, is_prose)
                elif kind in ("pattern", "sentence"):
                    yield from _stretch(match, feature, is_prose)
                else:
                    yield match.span()


@dataclass(frozen=True)
class _Prose:
    """Whether some words say something, as a name, a place or a credit does not."""

    evidence: frozenset[str]

    def has_evidence(self, part: str) -> bool:
        return bool(self.evidence & {*split_words(part)})

    def __call__(self, part: str) -> bool:
        part = _WHOLES.sub("", part).strip()
        words = regex.findall(rf"[{UNSPACED}]{{2}}|\p{{L}}+", part)
        uncapitalised = sum(not word.istitle() for word in words)
        ends = bool(regex.search(f"{_STOP}$", part))
        return self.has_evidence(part) or uncapitalised >= (1 if ends else 3)


def _signature(match: regex.Match[str], is_prose: _Prose) -> Iterator[Span]:
    """From the first recurring line that has no prose of the writer's own after it."""
    starts, end = list[int](), match.end()
    for line in reversed(match[0].split("\n")[1:]):
        recurs = match.re.match(f"\n{line}")
        if is_prose.has_evidence(line) if recurs else is_prose(line):
            break
        end -= len(line) + 1
        starts += [end] if recurs else []
    if starts:
        yield starts[-1], match.end()


def _stretch(match: regex.Match[str], feature: str, is_prose: _Prose) -> Iterator[Span]:
    """The recurring words where they stand alone, with a place before them or a credit after."""
    text, core = (
        match.string,
        compiled(f"(?i:{literal(feature)})").search(match.string, *match.span()),
    )
    if core is None:  # the feature is only the pattern's name
        yield match.span()
        return
    start, end = core.span()
    lead = text[match.start() : start]
    if feature[0] in "([":
        start = start if is_prose(lead) else match.start()
    elif _IN_A_SENTENCE.match(text, start):
        return
    elif not is_prose(lead) and not regex.search(_STOP, lead):
        start = match.start()
    if feature.endswith(","):  # an aside
        yield start, end
        return
    rest = _REST_OF_SENTENCE.match(text, end, end + 200)[0]
    if feature[0] not in "([" and regex.match(r"[ \t]*\w", rest):
        if end + len(rest) <= match.end() and not is_prose(rest.rstrip(".")):
            yield start, end + len(rest)
    else:
        yield start, _CLOSING_MARKS.match(text, end, match.end()).end()


def _applied(cell: str, changes: list[Change]) -> str:
    """Changes to the plain text, made in the cell with its own line ends and outer spaces."""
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
    before, after = text[start - 1 : start] if start else "", text[end : end + 1]
    is_whole_line = before in ("", "\n") and after == "\n" and text[end - 1] != "\n"
    if is_whole_line or (before in ("", " ", "\n") and after == " "):
        return start, end + 1, ""
    if before == " " and not after.isalnum() and after not in ("(", "[", '"'):
        return start - 1, end, ""
    return start, end, " " if _JOINS_WORDS.fullmatch(before + after) else ""
