"""Places whose filling goes with a label: a number or a code, or one of many names or rare words.

No single filling need be common, or cost a model much. They are tested by swapping them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest

import numpy as np
import regex
from sklearn.feature_extraction.text import CountVectorizer

from huaslim.attention.frequencies import rare_in
from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Row, Span, placed_like
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.splits import first_alike
from huaslim.data.words import split_words
from huaslim.findings.editor import Editor, compiled
from huaslim.findings.families.family import NEARLY_ALL, SAMPLE_ROWS, Corpus, Family, Proposal
from huaslim.findings.families.form import CODE, DATE
from huaslim.findings.families.words import names_in
from huaslim.findings.groups import Feature, Kind
from huaslim.methods.linear import out_of_fold, without_prior

REGEX = "re:"  # starts an entry of a word list that is a regular expression
NAME_SET, RARE_SET = "Names", "Rare words"
_FEWEST_WORDS, _MOST_WORDS = 3, 500  # of a set; a longer pattern is slow to search for
_MOST_PLACES = 10
_WORD_BEFORE = regex.compile(r"(?r)\b\p{L}+(?=\W{1,3}\Z)")


def _parts(values: list[str]) -> list[str]:
    """Whatever a model may read of a value: the whole, its shape, or how it starts or ends."""
    parts = []
    for value in map(str.lower, values):
        parts += [value, regex.sub(r"\d", "0", regex.sub(r"\p{L}", "a", value))]
        if not value.isalpha():
            parts += [f"{value[:n]}<{size}" for n in range(1, 5) for size in ("", len(value))]
            parts += [f">{value[-n:]}" for n in range(1, 4)]
    return parts


def pointing(pattern: str, examples: Examples, side: int) -> Array:
    """For each row, the label that its values point to, out of fold. It is -1 if it has none."""
    values = [
        [match[0] for match in compiled(pattern).finditer(text)] for text in examples.texts[side]
    ]
    rows, guessed = np.flatnonzero(list(map(bool, values))), np.full(len(values), -1)
    if len(rows):
        features = CountVectorizer(analyzer=_parts, binary=True).fit_transform(
            [values[n] for n in rows]
        )
        labels = examples.label_ids()[rows]
        groups = first_alike(examples.texts[side][n] for n in rows)
        scores = out_of_fold(features, labels, groups, len(examples.classes))
        guessed[rows] = without_prior(scores, examples.label_ids()).argmax(1)
    return guessed


def _places(texts: list[str]) -> Iterator[tuple[str, str]]:
    """Where codes often stand, as a name and a pattern. A code counts for its commonest place."""
    codes: list[tuple[str, list[tuple[str, str]]]] = []
    for text in texts:
        for code in islice(compiled(CODE).finditer(text), _MOST_PLACES):
            before, places = text[max(code.start() - 40, 0) : code.start()], []
            if word := _WORD_BEFORE.search(before):
                places.append(
                    (f'after "{word[0].lower()}"', rf"(?<=\b(?i:{word[0].lower()})\W{{1,3}}){CODE}")
                )
            if code.start() < 10 and not regex.search(r"\w", before):
                places.append(("at the start", rf"(?<=\A\W{{0,9}}){CODE}"))
            if compiled(r"\W*+\Z").match(text, code.end()):
                places.append(("at the end", rf"{CODE}(?=\W*+\Z)"))
            codes.append((code[0], places))
    counts = Counter(place for _, places in codes for place in places)
    held = defaultdict(list)
    for code, places in codes:
        best = max(places, key=counts.__getitem__, default=None)
        is_usual = best and counts[best] >= max(MIN_ROWS, len(codes) / _MOST_PLACES)
        held[best if is_usual else None].append(code)
    for place, own_codes in held.items():
        what = "code" if 2 * sum(map(has_letters, own_codes)) > len(own_codes) else "number"
        what = (
            "date"
            if 2 * sum(bool(compiled(DATE).match(c)) for c in own_codes) > len(own_codes)
            else what
        )
        if len(own_codes) >= MIN_ROWS:
            yield (
                (f"The {what} {place[0]}", place[1]) if place else (f"The {what}s in a text", CODE)
            )


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _sets(texts: list[str], corpus: Corpus) -> Iterator[tuple[str, str]]:
    """Words of a kind that is seldom what a label is about."""
    words = [[word for word in split_words(text) if word.isalpha()] for text in texts]
    rows = Counter(word for row in words for word in set(row))
    taken = {
        word for label in corpus.examples.classes for word in split_words(label.replace("_", " "))
    }
    firsts, lasts = (Counter(row[end] for row in words if row) for end in (0, -1))
    names, is_rare = names_in(texts), rare_in(corpus.settings.language)
    kinds: dict[str, Callable[[str], bool]] = {
        "The last word": lambda word: lasts[word] >= max(NEARLY_ALL * rows[word], MIN_ROWS),
        "The first word": lambda word: firsts[word] >= max(NEARLY_ALL * rows[word], MIN_ROWS),
        NAME_SET: names.__contains__,
        RARE_SET: lambda word: len(word) > 1 and is_rare(word),
    }
    for name in sorted(kinds, key=lambda name: name != NAME_SET):
        members = [
            w for w, count in rows.most_common() if count > 1 and w not in taken and kinds[name](w)
        ]
        if len(members) >= _FEWEST_WORDS:
            taken.update(members)
            yield name, rf"(?i:\b(?:{'|'.join(members[:_MOST_WORDS])})\b)"


class _ValueEditor(Editor):
    """Its fillings are what is tested, so they move also where they are telling words."""

    def _joined(self, text: str, spans: list[Span]) -> list[Span]:
        return spans

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        text, given, changes = row[self.side], donor[self.side], []
        for ours, theirs in zip_longest(self.spans(text), self.spans(given)):
            new = given[slice(*theirs)] if theirs else ""
            changes.append(
                Change(self.side, ours[0], ours[1], new)
                if ours
                else placed_like(self.side, text, given, theirs, new)
            )
        return changes


class Values(Family):
    """They get no verdict from the data, since a number may be evidence, as in "1 star"."""

    name = "values"
    editor = _ValueEditor

    def propose(self, corpus: Corpus) -> list[Proposal]:
        examples, texts = corpus.examples, corpus.texts[:: len(corpus.texts) // SAMPLE_ROWS + 1]
        found: list[tuple[Kind, str, str]] = [("value", *each) for each in _places(texts)]
        found += [] if examples.paired else [("set", *each) for each in _sets(texts, corpus)]
        return [
            Proposal(
                Feature(f"[{name.lower()}]", kind, pattern=pattern, label=y), name, guessed == n
            )
            for kind, name, pattern in found
            for guessed in [pointing(pattern, examples, corpus.side)]
            for n, y in enumerate(examples.classes)
        ]
