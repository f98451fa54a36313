"""Putting a word or phrase into a text, and taking it out."""

import regex

from huaslim.data.words import UNSPACED, WORD, split_words

_GAP = regex.compile(rf"(?<=\S)(?=\s|$)|(?<=[{UNSPACED}])(?=[{UNSPACED}])(?!\p{{M}})")
_NEEDLESS_SPACE = regex.compile(rf"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


def insert(text: str, phrase: str, where: float, limit: int | None = None) -> str:
    """Put the phrase in the gap between words that `where`, in [0, 1), picks before `limit`."""
    gaps = [
        0,
        *(gap.start() for gap in _GAP.finditer(text) if limit is None or gap.start() <= limit),
    ]
    gap = gaps[int(where * len(gaps))]
    before, after = text[:gap], text[gap:].lstrip()
    seam = " ".join(filter(None, (before[-1:], phrase, after[:1])))
    return before[:-1] + _NEEDLESS_SPACE.sub("", seam) + after[1:]


def occurrences(text: str, phrase: str) -> list[tuple[int, int]]:
    """Where the phrase stands as whole words, in any case, without overlaps."""
    wanted, matches = split_words(phrase), list(WORD.finditer(text))
    words = [match[0].lower() for match in matches]
    spans: list[tuple[int, int]] = []
    for place in range(len(words) - len(wanted) + 1):
        start = matches[place].start()
        if words[place : place + len(wanted)] == wanted and not (spans and start < spans[-1][1]):
            spans.append((start, matches[place + len(wanted) - 1].end()))
    return spans


def remove(text: str, *phrases: str) -> str:
    """Phrases may overlap, as the two of a three-word signature do."""
    reached = len(text)
    spans = [span for phrase in phrases for span in occurrences(text, phrase)]
    for start, end in sorted(spans, key=lambda span: -span[1]):
        if start < reached:
            end = min(end + (text[end : end + 1] == " "), reached)
            text, reached = text[:start] + text[end:], start
    return text.strip()
