"""Where a piece of boilerplate starts and ends.

A pattern that finds it may run on into the writer's own text, so a doubtful stretch stays.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from huaslim.data.editing import Span
from huaslim.data.words import UNSPACED, split_words
from huaslim.findings.editor import WHOLES, Editor, compiled
from huaslim.findings.families.family import literal
from huaslim.findings.groups import FIXED_WORDING, SENTENCES, Feature

RUN_ON = r"(?<=\S\s)"  # starts the pattern of a closing that no punctuation sets off
SIGNATURE = "[signature]"  # starts the name of such a feature
_STOP = "[.!?\u3002\uff01\uff1f]"
_REST_OF_SENTENCE = regex.compile(rf"[^\n]*?(?:{_STOP}+(?=\s|\Z)|(?=\n)|\Z)")
_CLOSING_MARKS = regex.compile(rf"(?:[ \t]*[-:|\u2013\u2014]+|{_STOP}+|,)?")
_SEPARATOR = regex.compile(r"\n-- ?\n")  # of RFC 3676, whose space is often lost
_IN_A_SENTENCE = regex.compile(rf"(?<=[^\W{UNSPACED}],?[ \t]{{0,9}})(?![{UNSPACED}])")


class BoilerplateEditor(Editor):
    def _matches(self, text: str, feature: Feature) -> Iterator[Span]:
        for match in compiled(feature.pattern).finditer(text):
            if feature.name.startswith(SIGNATURE):
                yield from _signature(match, _Prose(self.evidence), self.group.is_marked)
            elif feature.kind in ("pattern", "sentence"):
                yield from _stretch(match, feature.name, _Prose(self.evidence))
            else:
                yield match.span()

    def _given(self, part: str) -> str:
        """Without its words of evidence, which would turn a sound model too. A fixed sentence or
        tag was judged whole, and a model may know it only so."""
        whole = (*SENTENCES, *FIXED_WORDING)
        fixed = (compiled(each.pattern) for each in self.patterns if each.kind in whole)
        if not self.patterns or any(not each.sub("", part).strip() for each in fixed):
            return part
        return regex.sub(r"(\w+) ?", lambda m: "" if m[1].lower() in self.evidence else m[0], part)


@dataclass(frozen=True)
class _Prose:
    """Whether some words say something, as a name, a place or a credit does not."""

    evidence: frozenset[str]

    def has_evidence(self, part: str) -> bool:
        return bool(self.evidence & {*split_words(part)})

    def __call__(self, part: str) -> bool:
        part = WHOLES.sub("", part).strip()
        words = regex.findall(rf"[{UNSPACED}]{{2}}|\p{{L}}+", part)
        uncapitalised = sum(not word.istitle() for word in words)
        ends = bool(regex.search(f"{_STOP}$", part))
        return self.has_evidence(part) or uncapitalised >= (1 if ends else 3)


def _signature(match: regex.Match[str], is_prose: _Prose, is_marked: bool) -> Iterator[Span]:
    """From the first recurring line that has no prose of the writer's own after it. If the user
    has marked signatures, then what follows their usual separator is one, even with a motto."""
    starts, end = list[int](), match.end()
    for line in reversed(match[0].split("\n")[1:]):
        recurs = match.re.match(f"\n{line}")
        if is_prose.has_evidence(line) if recurs else is_prose(line):
            break
        end -= len(line) + 1
        starts += [end] if recurs else []
    if is_marked and (separator := _SEPARATOR.search(match.string, *match.span())):
        starts.append(separator.start())
    if starts:
        yield min(starts), match.end()


def _stretch(match: regex.Match[str], feature: str, is_prose: _Prose) -> Iterator[Span]:
    """The recurring words where they stand alone, with a place before them or a credit after."""
    text = match.string
    core = compiled(f"(?i:{literal(feature)})").search(match.string, *match.span())
    if core is None or match.re.pattern.startswith(RUN_ON):  # then the pattern is exact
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
