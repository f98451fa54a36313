"""How a text is typed: case, punctuation, markup, links, digits and encoding debris."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import regex
from scipy import sparse

from huaslim.data.editing import Change, Row, Span
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.words import UNSPACED
from huaslim.findings.editor import AMOUNT, LINK, MAIL, Editor, compiled, wholes_in
from huaslim.findings.families.family import Corpus, Family, Proposal, mostly_inside
from huaslim.findings.groups import Feature, Group, features_of


class _Rewrite(NamedTuple):
    find: str
    to: Callable[[str], str]


class _Form(NamedTuple):
    """Without rewrites it is a thing in the text, which is cut out or copied in."""

    pattern: str
    undo: _Rewrite | None = None
    apply: _Rewrite | None = None


_CAPITALS = r"\b\p{Lu}{3,}\b"
_ENDINGS = r"(?=(?:s|t|d|m|re|ve|ll)\b(?![.'\u2019-]))"
_CURLY = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_IN_A_CODE = rf"[^\W{UNSPACED}]"
# Anything with a digit in it, whole: 42, 2024-01-31, INC-0042, v1.2.
CODE = (
    rf"(?<!{_IN_A_CODE}[-./:]?)(?:[^\W\d{UNSPACED}]++[-./:]?+)*+\d"
    rf"{_IN_A_CODE}*+(?:[-./:]{_IN_A_CODE}++|,\d++)*+"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\p{Ll}{0,6}+\.?"
DATE = (
    r"\b(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d?/\d\d?/\d\d"
    rf"|\d\d? {_MONTH} \d{{4}}|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})\b"
)
_WORD_START = r"(?<![\w'\u2019/@#.-])"
_TO_SENTENCE_CASE = _Rewrite(
    rf"(?<=[^.!?\s]\W*\s\W?){_WORD_START}(?!I\b)\p{{Lu}}(?!\p{{Lu}})", str.lower
)


def _title_case(shortest: int) -> _Form:
    """Several words have capitals, and none of that many letters lacks one."""
    lower = rf"{_WORD_START}\p{{Ll}}(?=\p{{L}}{{{shortest - 1}}})"
    pattern = rf"\A(?=(?:.*?{_WORD_START}\p{{Lu}}\p{{Ll}}){{3}})(?!(?s:.*?){lower})"
    return _Form(rf"\A(?=.{{0,300}}+\Z){pattern}.+", _TO_SENTENCE_CASE, _Rewrite(lower, str.upper))


_FORMS = {
    "[links]": _Form(LINK),
    "[mail addresses]": _Form(MAIL),
    "[handles]": _Form(r"(?<![\w.])@\w+"),
    "[hashtags]": _Form(
        r"(?<![\w&/#])#(?=\p{L})",
        _Rewrite(r"(?<![\w&/#])#(?=\p{L})", lambda _: ""),
        _Rewrite(r"(?<!\S)\p{L}++(?=[^\p{L}]*+\Z)", "#{}".format),
    ),
    "[dates]": _Form(DATE),
    "[markup]": _Form(r"</?\p{L}[^<>\n]{0,200}>|\*\*|&lt;.{1,200}?&gt;"),
    "[encoding debris]": _Form(
        r"&?#x?\d+;|(?:&|\b)(?:quot|amp|nbsp|apos);|&[lg]t;|\u00e2\u20ac.?|\u00c3[\x80-\xbf]|\ufffd"
        r"|\\[nt]?(?=\p{L})"
    ),
    "[digits]": _Form(r"(?<![\w#&/])\d+(?:[.,:]\d+)*\b"),
    "[words in capitals]": _Form(
        _CAPITALS, _Rewrite(_CAPITALS, str.lower), _Rewrite(r"\b\p{L}{3,}\b", str.upper)
    ),
    "[Title Case]": _title_case(1),
    "[Title Case but for short words]": _title_case(5),
    "[no capitals]": _Form(
        r"\A(?=\P{Ll}*+\p{Ll})\P{Lu}*+\Z",
        _Rewrite(r"(?:\A\W*+|[.!?] )\K\p{Ll}", str.upper),
        _Rewrite(r"\p{Lu}+", str.lower),
    ),
    "[lost apostrophes]": _Form(
        rf"(?<=\p{{L}}) {_ENDINGS}",
        _Rewrite(rf"(?<=\p{{L}}) {_ENDINGS}", lambda _: "'"),
        _Rewrite(r"(?<=\p{L})['\u2019](?=\p{L})", lambda _: " "),
    ),
    "[curly quotes]": _Form(
        "[\u2018\u2019\u201c\u201d]",
        _Rewrite("[\u2018\u2019\u201c\u201d]", lambda mark: mark.translate(_CURLY)),
        _Rewrite("['\"]", {"'": "\u2019", '"': "\u201d"}.__getitem__),
    ),
    "[double spaces]": _Form(
        r"(?<=\S)  +(?=\S)",
        _Rewrite(r"(?<=\S)  +(?=\S)", lambda _: " "),
        _Rewrite(r"(?:[.,]|\A\S++)\K (?=\S)", lambda _: "  "),
    ),
    "[space before punctuation]": _Form(
        r"(?<=\w) (?=[.,!?](?:\s|\Z))",
        _Rewrite(r"(?<=\w) (?=[.,!?](?:\s|\Z))", lambda _: ""),
        _Rewrite(r"(?<=\w)[.,!?](?=\s|\Z)", " {}".format),
    ),
    "[no space after a full stop]": _Form(
        r"(?<=\p{Ll}{2})\.(?=\p{Lu}\p{Ll})",
        _Rewrite(r"(?<=\p{Ll}{2})\.(?=\p{Lu}\p{Ll})", lambda _: ". "),
        _Rewrite(r"(?<=\p{Ll}{2})\. (?=\p{Lu})", lambda _: "."),
    ),
    "[line breaks]": _Form(
        r"\n",
        _Rewrite(r"\n+", lambda _: " "),
        _Rewrite(r"(?<=[.!?]) |[\u3002\uff01\uff1f](?=.)", lambda gap: f"{gap.strip()}\n"),
    ),
}
PATTERNS = {name: form.pattern for name, form in _FORMS.items()}
PUNCTUATION = "Punctuation"  # the group of all the single marks
_MARK = regex.compile(r"[\p{P}\p{Sm}\p{Sk}]")  # not emoji or currencies, which are read as words
_UNSEEN = regex.compile(r"[^\P{Z} ]|[^\P{C}\n]")  # other spaces, and what takes no room


def character_name(character: str) -> str:
    name = "tab" if character == "\t" else unicodedata.name(character, "").lower()
    name = name or f"character U+{ord(character):04X}"
    return f"{'An' if name[0] in 'aeiou' else 'A'} {name}"


class _FormEditor(Editor):
    def _rewritten(self, row: Row, rewrite: _Rewrite) -> list[Change]:
        """Links and numbers stay as they are, as does what is marked genuine."""
        text = row[self.side]
        if not (found := list(compiled(rewrite.find).finditer(text))):
            return []
        is_fixed = np.zeros(len(text), dtype=bool)
        for start, end in [*wholes_in(text), *self.kept(text)]:
            is_fixed[start:end] = True
        free = (match for match in found if not is_fixed[match.start() : match.end()].any())
        return [Change(self.side, m.start(), m.end(), rewrite.to(m[0])) for m in free]

    def _matches(self, text: str, feature: Feature) -> Iterator[Span]:
        pattern = AMOUNT if feature.name == "[digits]" else feature.pattern
        return (match.span() for match in compiled(pattern).finditer(text))

    @cached_property
    def _form(self) -> _Form | None:
        return next((_FORMS[f.name] for f in self.group.features if f.name in _FORMS), None)

    @property
    def rewrites(self) -> bool:
        return bool(self._space or (self._form and self._form.undo))

    @cached_property
    def _space(self) -> str:
        """The kind of space that the group is, if it is one. It stands in place of a plain one."""
        return next((each.name for each in self.group.features if each.name.isspace()), "")

    def remove(self, row: Row) -> list[Change]:
        if self._space:
            return self._rewritten(row, _Rewrite(self._space, lambda _: " "))
        if self._form and self._form.undo:
            has = compiled(self._form.pattern).search(row[self.side])
            return self._rewritten(row, self._form.undo) if has else []
        return super().remove(row)

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        if self._space:
            spaces = self._rewritten(row, _Rewrite(" ", lambda _: self._space))
            given = [space == self._space for space in regex.findall(r"[^\S\n]", donor[self.side])]
            places = {place * len(spaces) // len(given) for place in np.flatnonzero(given)}
            return [space for place, space in enumerate(spaces) if place in places]
        if not (self._form and self._form.apply):
            return super().transplant(row, donor, random)
        changes = self._rewritten(row, self._form.apply)
        if self._form.pattern == _CAPITALS:  # as many words as the donor has so, and not them all
            chosen = random.permutation(len(changes))[: len(self.found(donor[self.side]))]
            return [changes[place] for place in sorted(chosen)]
        return changes


class Form(Family):
    name = "form"
    reason = "it is how the text is typed, and not what it says"
    least_information = 0.04  # links, digits and marks go a little with almost any label
    editor = _FormEditor
    claims_from = ("words", "form")

    def propose(self, corpus: Corpus) -> list[Proposal]:
        patterns = dict(PATTERNS)
        for mark, rows in sorted(
            Counter(mark for text in corpus.texts for mark in set(text)).items()
        ):
            is_form = _MARK.match(mark) or _UNSEEN.match(mark)
            if is_form and rows >= MIN_ROWS and mark.translate(_CURLY) == mark:
                # Between letters it is part of a word, as in "don't".
                inside = r"(?<!\p{L}.(?=\p{L}))" if mark in "'-_" else ""
                patterns[mark] = regex.escape(mark) + inside
        return [
            Proposal(Feature(name, "form", pattern=p), _group(name)) for name, p in patterns.items()
        ]

    def claim(self, words: list[Feature], groups: list[Group], corpus: Corpus) -> Sequence[str]:
        """Words and marks that are mostly pieces of a link, a handle or a broken contraction."""
        names = [feature.name for feature in features_of(groups)]
        things = {name: _FORMS[name].pattern for name in names if name in _FORMS}
        things = {name: pattern for name, pattern in things.items() if not _FORMS[name].undo}
        things.pop("[digits]", None)  # a number may be the evidence, as in "1 star"
        if "[hashtags]" in names:  # its sign, and not its word, which may say something
            things["[hashtags]"] = PATTERNS["[hashtags]"]
        if "[lost apostrophes]" in names:
            things["[lost apostrophes]"] = rf"\b\p{{L}}++ {_ENDINGS}\p{{L}}+(?: \p{{L}}+)?"
        claims = mostly_inside(words, {_group(n): each for n, each in things.items()}, corpus.texts)

        def may_join(word: Feature, group: str) -> bool:
            """One form is no piece of another, but for the digits of a date."""
            return word.name not in _FORMS or (word.name, group) == ("[digits]", "Dates")

        return [str(g) if may_join(word, g) else "" for word, g in zip(words, claims, strict=True)]


def _group(feature: str) -> str:
    if feature in _FORMS:
        return "Title Case" if "Title" in feature else feature.strip("[]").capitalize()
    return PUNCTUATION if _MARK.match(feature) else character_name(feature)


class _SpacingEditor(Editor):
    """A tidy text has nothing to change. Whoever saves it again gives it other ends."""

    is_outer_spacing = True

    def found(self, text: str) -> list[Span]:
        return []


class Spacing(Family):
    """What the file has round a text. Training never sees it, but a user's own model may."""

    name = "spacing"
    reason = "it is how the text was saved, and not what it says"
    least_information = Form.least_information
    editor = _SpacingEditor

    def propose(self, corpus: Corpus) -> list[Proposal]:
        found = {"Space at the start": r"\A\s", "Space at the end": r"[^\S\r\n]\Z"}
        found |= {"A line break at the end": r"[\r\n]\Z", "Windows line ends": r"\r(?=\s*\S)"}
        is_saved = corpus.examples.as_saved[corpus.side] is not corpus.texts
        return [
            Proposal(Feature(f"[{name.lower()}]", "form", pattern=pattern), name)
            for name, pattern in found.items()
            if is_saved
        ]

    def has(self, features: list[Feature], examples: Examples) -> sparse.sparray:
        return super().has(features, replace(examples, texts=examples.as_saved))
