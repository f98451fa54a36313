"""Datelines, headers, signatures, credits and quoted replies, by repetition and position."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Any, NamedTuple

import regex

from huaslim.data.editing import Phrases
from huaslim.data.features import MIN_ROWS
from huaslim.data.words import UNSPACED
from huaslim.findings.editor import compiled
from huaslim.findings.families.family import (
    SAMPLE_ROWS,
    Corpus,
    Family,
    Proposal,
    any_of,
    literal,
    mostly_inside,
    spelling,
)
from huaslim.findings.families.fields import fields
from huaslim.findings.families.form import PATTERNS
from huaslim.findings.families.stretches import RUN_ON, SIGNATURE, BoilerplateEditor
from huaslim.findings.families.templates import templates
from huaslim.findings.groups import Feature, Group, Kind

_USUALLY = 0.8
_OPENING, _CLOSING, _LAST_LINES = 60, 200, 8  # characters, characters and lines
_STOCK_WORDS = 6  # a sentence this long does not recur by chance
_RUN_ON_WORDS = range(4, 13)  # fewer recur at the ends of ordinary sentences
_MOST_PATTERNS = 150

# These groups are named after their strongest member, as one and as several.
OPENINGS, CLOSINGS, TAGS, STOCK, ASIDES = (
    "Openings",
    "Closings",
    "Tags",
    "Stock sentences",
    "Asides",
)
NAMED = {OPENINGS: "Starts with", CLOSINGS: "Ends with", TAGS: "The tag"}
NAMED |= {STOCK: "The sentence", ASIDES: "The aside"}

# The family `form` has these, and their pieces would pass for boilerplate.
_ADDRESSES = regex.compile(any_of([PATTERNS["[links]"], PATTERNS["[mail addresses]"]]))
# Also after an opening tag, which would else hide an aside in one label and so tie it to the rest.
_SENTENCE_START = r"(?<=\A(?:\[[^\[\]\n]{1,40}\] )?|[.!?] {1,2}|\n)"
_ASIDE = regex.compile(_SENTENCE_START + r"\p{L}[\p{L}'\u2019]*+(?: [\p{L}'\u2019]++){0,4}(?= ?, )")
_LINE_KEY = regex.compile(r"[ \t]*([\p{L}][\w-]{0,30}:(?=\s)|[^\w\s\"'(\[])")
_LAST_KEY = regex.compile(r"(?<=\s)\p{L}+:$")
_RULE = regex.compile(r"[ \t]*[-_=*~]{2,}[ \t]*")
_SEGMENT = regex.compile(
    r"\([^()\n]{1,40}\)|\[[^\[\]\n]{1,40}\]"
    # In a script without spaces, a space sets off as much as punctuation does.
    rf"|\w(?:(?! +[{UNSPACED}])[^.!?:|()\[\]\n\u3002\uff01\uff1f\uff1a\uff0c-]|(?<=\S)-(?=\S))*"
)
_CONTENT = regex.compile(rf"[{UNSPACED}]|\w+")


class _Seen(NamedTuple):
    """Where a stretch stands in a text."""

    row: int
    before: int
    after: int


class Boilerplate(Family):
    name = "boilerplate"
    reason = "it is repeated in one place, whatever the text says"
    least_information = 0.005
    editor = BoilerplateEditor
    claims_from = ("words", "form")

    def propose(self, corpus: Corpus) -> list[Proposal]:
        texts = list(dict.fromkeys(corpus.texts))
        texts = texts[:: len(texts) // SAMPLE_ROWS + 1]
        blocks = [*fields(texts)]
        rest = without([pattern for *_, pattern in blocks], texts)
        blocks += _line_blocks([text.split("\n") for text in rest if "\n" in text])
        rest = without([pattern for *_, pattern in blocks], texts)
        slotted = templates(rest)
        rest = without([each.pattern for each in slotted if each.holds_names], rest)
        is_long = _are_long(rest)
        rest = [_ADDRESSES.sub(lambda found: "|" * len(found[0]), text) for text in rest]

        def kind(group: str, feature: str) -> Kind:
            """A sentence may be repeated because it is the point, so its meaning is looked at."""
            is_sure = feature[0] in "([" or (is_long and group in (OPENINGS, CLOSINGS))
            return "pattern" if is_sure else "sentence"

        found = [Proposal(Feature(name, "lines", pattern=p), group) for group, name, p in blocks]
        set_off = _recurring_segments(rest)
        run_on = _run_on(without([pattern for *_, pattern in set_off], rest))
        found += [
            Proposal(Feature(name, kind(group, name), pattern=pattern), group)
            for group, name, pattern in (*set_off, *run_on, *_asides(rest))
        ]
        return found + [proposal for each in slotted for proposal in each.proposals(corpus)]

    def claim(self, words: list[Feature], groups: list[Group], corpus: Corpus) -> Sequence[str]:
        # A poster's name is in the header too, and the signature has nothing else to show.
        groups = sorted(groups, key=lambda group: group.name != "Signatures")
        patterns = {
            group.name: any_of(dict.fromkeys(feature.pattern for feature in group.features))
            for group in groups
            if group.evidence.suspicion
        }
        return mostly_inside(words, patterns, corpus.texts)


def without(patterns: Iterable[str], texts: list[str]) -> list[str]:
    for pattern in map(compiled, patterns):
        texts = [pattern.sub("", text) for text in texts]
    return texts


def _are_long(texts: list[str]) -> bool:
    """Whether a place near either end means anything."""
    return bool(texts) and median(map(len, texts)) > 2 * (_OPENING + _CLOSING)


def _line_blocks(texts: list[list[str]]) -> Iterator[tuple[str, str, str]]:
    """Header lines, quoted lines and signatures: a group, a feature and a pattern for each."""
    enough = max(MIN_ROWS, len(texts) // 100)
    places, shares, endings = defaultdict(list), defaultdict(list), Counter[str]()
    rows_of: defaultdict[str, set[int]] = defaultdict(set)
    for row, lines in enumerate(texts):
        size, lengths = sum(map(len, lines)), Counter[str]()
        for number, line in enumerate(lines):
            rows_of[spelling(line.lstrip(" \t>|:#%"))].add(row)
            if key := _LINE_KEY.match(line):
                lengths[key[1]] += len(line)
                places[key[1]].append((row, number, line[key.end() :]))
        for key, length in lengths.items():
            shares[key].append(length / size)
        endings.update({end[0] for line in lines if (end := _LAST_KEY.search(line.rstrip()))})

    def is_repeated(line: str) -> bool:
        return len(line.split()) > 3 and len(rows_of[spelling(line.lstrip(" \t>|:#%"))]) > 1

    # A line that is most of its text is the text, whatever it starts with.
    keys = [
        key
        for key, its_shares in shares.items()
        if len(its_shares) >= enough and median(its_shares) < 0.5
    ]
    labels = [key for key in keys if key[0].isalpha()]
    if labels:
        keyed = {(row, number) for key in labels for row, number, _ in places[key]}

        def rest_of(key: str) -> str:
            """A key that stands alone before a sentence is the writer's, as in "Note: ..."."""
            alone = [
                not {(row, n - 1), (row, n + 1)} & keyed and len(rest.split()) > 3
                for row, n, rest in places[key]
            ]
            return r"[ \t]+" if 2 * sum(alone) > len(alone) else r"\s.*\n?"

        start = rf"(?m:^[ \t]*(?:{any_of(regex.escape(key) + rest_of(key) for key in labels)}))"
        yield "Header lines", " ".join(sorted(labels, key=lambda k: -len(shares[k]))[:4]), start
    marks = [
        key
        for key in keys
        if not key[0].isalpha()
        and sum(is_repeated(rest) for *_, rest in places[key]) >= len(places[key]) / 10
    ]
    if marks:
        ends = [regex.escape(end) for end, rows in endings.items() if rows >= 5 * enough]
        lines = [
            rf"[ \t]*(?:{any_of(map(regex.escape, marks))}).*",
            *(rf".*\s{e} *$" for e in ends),
        ]
        yield "Quoted lines", f"{' '.join(marks[:3])} ...", rf"(?m:^(?:{any_of(lines)})\n?)"
    yield from _signatures(texts, enough, {*labels, *marks})


def _signatures(
    texts: list[list[str]], enough: int, keys: set[str]
) -> Iterator[tuple[str, str, str]]:
    """From a ruled line, or one that recurs at the ends of texts, to the end."""
    last = [[line for line in lines[1:][-_LAST_LINES:] if line.strip()] for lines in texts]
    unkeyed = [
        {
            spelling(line)
            for line in lines
            if not ((key := _LINE_KEY.match(line)) and key[1] in keys)
        }
        for lines in last
    ]
    counts = Counter(line for lines in unkeyed for line in lines if regex.search(r"\w", line))
    starts = [line for line, rows in counts.most_common(2_000) if rows >= 3]
    recurring = set(starts)
    signed = sum(
        bool(spellings & recurring) or any(map(_RULE.fullmatch, lines))
        for spellings, lines in zip(unkeyed, last, strict=True)
    )
    if signed >= enough:
        first = any_of([_RULE.pattern, *map(literal, starts)])
        pattern = rf"\n(?=(?:.*\n){{0,{_LAST_LINES}}}.*\Z)[ \t]*(?i:{first})[ \t]*(?:\n(?s:.*))?\Z"
        whole = ["\n".join(lines) for lines in texts]
        shares = [len(m[0]) / len(m.string) for m in map(compiled(pattern).search, whole) if m]
        if shares and median(shares) < _USUALLY:  # else it would take in the message itself
            yield "Signatures", f"{SIGNATURE} {starts[0][:30] if starts else '--'}", pattern


def _recurring_segments(texts: list[str]) -> list[tuple[str, str, str]]:
    """Stretches between punctuation that recur: in brackets, at one end, or at length."""
    whole, begun = defaultdict[str, list[_Seen]](list), defaultdict[str, list[_Seen]](list)
    spelled = dict[str, str]()
    for row, text in enumerate(texts):
        segments = list(_SEGMENT.finditer(text))
        for segment in segments if len(segments) > 1 else ():
            seen = _Seen(row, segment.start(), len(text) - segment.end())
            words = segment[0].split()
            whole[key := spelling(segment[0])].append(seen)
            spelled.setdefault(key, segment[0].strip())
            if len(words) > 2:
                begun[key := spelling(" ".join(words[:2]))].append(seen)
                spelled.setdefault(key, " ".join(words[:2]))
    whole = defaultdict(
        list, {k: s for k, s in whole.items() if len({e.row for e in s}) >= MIN_ROWS}
    )
    if 2 * sum(len(key) * len(seen) for key, seen in whole.items()) > sum(map(len, texts)):
        return [(group, spelled[key], p) for group, key, p in _added_to_forms(whole, len(texts))]
    is_long = _are_long(texts)
    lowered, found = "\n".join(texts).lower(), list[Any]()
    candidates = [(key, seen, True) for key, seen in whole.items()]
    candidates += [(key, begun[key] + whole.get(key, []), False) for key in begun if is_long]
    for key, times, is_whole in sorted(candidates, key=lambda each: -len(each[1])):
        if len(times) < MIN_ROWS or len(found) == _MOST_PATTERNS or not regex.search(r"\p{L}", key):
            continue
        placed = _group_and_pattern(key, times, is_whole, is_long)
        # Common words start sentences anywhere. Boilerplate is nearly always in its place.
        in_place = key[0] in "([" or len(times) >= _USUALLY * lowered.count(key)
        if (
            placed
            and in_place
            and not _within([p for g, _, p in found if g != placed[0]], times, texts)
        ):
            found.append((placed[0], spelled[key], placed[1]))
    return _without_repeats(found)


def _run_on(texts: list[str]) -> Iterator[tuple[str, str, str]]:
    """Closings with no punctuation before them: the same last words, after ever other ones."""
    endings = [
        [*map(spelling, text.rstrip(".!? ").split()[-_RUN_ON_WORDS.stop :])] for text in texts
    ]
    counts = Counter(tuple(words[-n:]) for words in endings for n in range(1, len(words) + 1))
    common = [end for end, rows in counts.items() if rows >= max(2 * MIN_ROWS, len(texts) / 50)]
    for end in (end for end in common if len(end) in _RUN_ON_WORDS):
        before = [n for other, n in counts.items() if other[1:] == end and other[0][-1].isalnum()]
        key = " ".join(end)
        anywhere = sum(bool(compiled(f"(?i:{literal(key)})").search(text)) for text in texts)
        is_whole = len(before) >= MIN_ROWS and 2 * max(before) < counts[end] < 2 * sum(before)
        is_whole &= not regex.search(r"[.!?] ", key)
        if is_whole and counts[end] >= _USUALLY * anywhere:
            yield CLOSINGS, key, rf"{RUN_ON}(?i:{literal(key)})(?=[.!?]*\Z)"


def _asides(texts: list[str]) -> Iterator[tuple[str, str, str]]:
    """A few words and a comma before a sentence, as in "To be honest,"."""
    seen = [aside for text in texts for aside in set(_ASIDE.findall(text))]
    spelled = {spelling(aside): aside for aside in seen}
    counts = Counter(map(spelling, seen))
    common = [key for key, rows in counts.most_common(_MOST_PATTERNS) if rows >= MIN_ROWS]
    for key, anywhere in zip(common, Phrases(common).presence(texts).sum(0), strict=True):
        if 2 * counts[key] >= anywhere:  # else it is an ordinary word that may start a sentence
            yield ASIDES, f"{spelled[key]},", f"{_SENTENCE_START}(?i:{literal(key)}) ?, "


def _added_to_forms(whole: dict[str, list[_Seen]], rows: int) -> list[tuple[str, str, str]]:
    """Where texts are made of templates, so is their evidence. Only a stretch that is added at one
    end counts: not one that starts as others do, nor one of the choices for a place in the form."""
    starts = Counter(key.split()[0] for key in whole)
    found, covered = [], defaultdict[str, set[int]](set)
    for key, seen in whole.items():
        placed = _group_and_pattern(key, seen, is_whole=True, is_long=False)
        is_alone = starts[key.split()[0]] == 1 and regex.search(r"\p{L}", key)
        if placed and placed[0] != STOCK and is_alone:
            found.append((placed[0], key, placed[1]))
            covered[placed[0]] |= {each.row for each in seen}
    return [each for each in found if len(covered[each[0]]) < _USUALLY * rows]


def _within(patterns: list[str], seen: list[_Seen], texts: list[str]) -> bool:
    """Whether commoner boilerplate already takes it in, as a dateline does its town."""
    return all(
        any(
            m.start() <= each.before < m.end()
            for p in patterns
            for m in compiled(p).finditer(texts[each.row])
        )
        for each in seen[:MIN_ROWS]
    )


def _group_and_pattern(
    key: str, seen: list[_Seen], is_whole: bool, is_long: bool
) -> tuple[str, str] | None:
    """Its group and its pattern. In long texts it takes in what stands between it and the end."""
    opening, closing = (_OPENING, _CLOSING) if is_long else (0, 3)
    text = (rf"(?<![^\W{UNSPACED}])" if key[0].isalnum() else "") + f"(?i:{literal(key)})"
    tail = r"(?:[ \t]*[-:|\u2013\u2014]+|[.!?,])?[ \t]*"
    if sum(each.before <= opening for each in seen) >= _USUALLY * len(seen):
        if is_whole or key[0] in "([":
            return OPENINGS, rf"\A.{{0,{opening}}}?{text}{tail}"
    elif sum(each.after <= closing for each in seen) >= _USUALLY * len(seen):
        return CLOSINGS, rf"{text}(?s:.{{0,{closing + _OPENING * is_long}}})\Z"
    if is_whole and key[0] in "([":
        place, again = r"(?:\b\p{Lu}[\p{Lu}/. ]{2,30})?", f"(?i: {literal(key[1:-1])})?"
        return TAGS, place + text + again + tail
    if is_whole and len(_CONTENT.findall(key)) >= _STOCK_WORDS:
        return STOCK, text + tail
    return None


def _without_repeats(found: list[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """`Featured image via` says nothing that `Featured image` has not."""
    kept: list[tuple[str, str, str]] = []
    for group, feature, pattern in found:
        if not any(group == g and spelling(feature).startswith(spelling(f)) for g, f, _ in kept):
            kept.append((group, feature, pattern))
    return kept
