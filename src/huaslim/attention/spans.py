"""Values on stretches of text, and how they pass to tokens by character offset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.arrays import Array, bounds_of, chunks, row_of_each
from huaslim.core.artifacts import list_column, read_artifact, write_artifact
from huaslim.data.examples import MAX_CHARACTERS, Examples
from huaslim.data.words import WORD, reading_words
from huaslim.models.tokens import Tokens

_SPACES = [code for code in range(0x3001) if chr(code).isspace()]
_COLUMNS = ("fields", "starts", "ends", "values")


def texts_in_order(examples: Examples) -> list[str]:
    """Row by row, the first text and then the second."""
    return [text for texts in zip(*examples.texts, strict=True) for text in texts]


@dataclass(frozen=True)
class Spans:
    """Flat arrays in reading order; row i is `bounds[i]:bounds[i + 1]`. Spans do not overlap."""

    bounds: Array
    fields: Array
    starts: Array
    ends: Array
    values: Array

    @classmethod
    def of_words(cls, examples: Examples) -> "Spans":
        """The `reading_words`, each valued at its length."""
        texts = texts_in_order(examples)
        if all(text.isascii() or reading_words(text) == text.split() for text in texts):
            return cls.between_spaces(examples)  # the same, many times faster
        rows = zip(*examples.texts, strict=True)
        return cls.of_marks([_located(reading_words(text), text) for text in row] for row in rows)

    @classmethod
    def between_spaces(cls, examples: Examples) -> "Spans":
        """The words of `text.split()`, each valued at its length."""
        texts, fields = texts_in_order(examples), len(examples.texts)
        parts = [_word_spans([texts[i] for i in chunk]) for chunk in chunks(len(texts), 20_000)]
        counts, starts, ends = map(np.concatenate, zip(*parts, strict=True))
        sides = np.repeat((np.arange(len(texts)) % fields).astype(np.int8), counts)
        return cls(
            bounds_of(counts)[::fields], sides, starts, ends, (ends - starts).astype(np.float32)
        )

    @classmethod
    def of_marks(cls, rows: Iterable[Sequence[Sequence[Sequence[int]] | None]]) -> "Spans":
        """From each row's [start, end] pairs, field by field."""
        counts, marks = [], []
        for row in rows:
            found = [(field, *span) for field, spans in enumerate(row) for span in spans or ()]
            counts.append(len(found))
            marks += found
        fields, starts, ends = np.array(marks, dtype=np.int32).reshape(-1, 3).T
        return cls(bounds_of(counts), fields, starts, ends, (ends - starts).astype(np.float32))

    @classmethod
    def of_whole_words(cls, examples: Examples) -> "Spans":
        """The words of `split_words`, where punctuation stands apart."""
        rows = zip(*examples.texts, strict=True)
        return cls.of_marks(
            [[match.span() for match in WORD.finditer(text)] for text in row] for row in rows
        )

    def save(self, path: Path, examples: Examples, **about: Any) -> None:
        columns = {name: list_column(getattr(self, name), self.bounds) for name in _COLUMNS}
        columns = {"id": examples.ids, **columns}
        write_artifact(path, "reading times", columns, rows=examples.checksum, **about)

    @classmethod
    def load(cls, path: Path, rows: str) -> "Spans":
        stored = read_artifact(path, "reading times", rows=rows)
        return cls(stored.bounds("values"), *map(stored.flat, _COLUMNS))

    def spread(self, tokens: Tokens) -> Array:
        """Share each value evenly among its characters, and sum them for each token."""
        shares = np.zeros(len(tokens.ids), dtype=np.float32)
        for places, amounts, starts in self._overlaps(tokens):
            # A byte-level tokenizer can cut one character into several tokens.
            _, character, pieces = np.unique(starts, return_inverse=True, return_counts=True)
            pieces = np.bincount(character, amounts > 0, len(pieces))
            shares[places] = amounts / np.maximum(pieces, 1)[character]
        return shares

    def touched(self, tokens: Tokens) -> Array:
        """1 for each token that overlaps a span."""
        return (self.spread(tokens) > 0).astype(np.float32)

    def gather(self, tokens: Tokens, values: Array) -> Array:
        """The other way round: each span's sum of the values of the tokens that end in it."""
        starts, ends = _positions(self, 0, len(tokens))
        last = _positions(tokens, 0, len(tokens))[1][tokens.in_text] - 1
        span = np.searchsorted(starts, last, side="right") - 1
        inside = (span >= 0) & (last < np.append(ends, 0)[span])
        return np.bincount(span[inside], values[tokens.in_text][inside], len(starts))

    def _overlaps(self, tokens: Tokens) -> Iterator[tuple[slice, Array, Array]]:
        for rows in chunks(len(tokens), 10_000):
            first, stop = rows[0], rows[-1] + 1
            values = self.values[self.bounds[first] : self.bounds[stop]].astype(np.float64)
            if not len(values):
                continue
            # The running total along the text: a token gets its rise between the token's ends.
            corners = np.stack(_positions(self, first, stop), axis=1).ravel()
            totals = np.repeat(np.concatenate([[0], np.cumsum(values)]), 2)[1:-1]
            starts, ends = _positions(tokens, first, stop)
            places = slice(tokens.bounds[first], tokens.bounds[stop])
            amounts = np.interp(ends, corners, totals) - np.interp(starts, corners, totals)
            yield places, np.maximum(amounts, 0) * tokens.in_text[places], starts


def _located(words: list[str], text: str) -> list[tuple[int, int]]:
    spans = [(0, 0)]
    for word in words:
        start = text.index(word, spans[-1][1])
        spans.append((start, start + len(word)))
    return spans[1:]


def _positions(items: Spans | Tokens, first: int, stop: int) -> tuple[Array, Array]:
    """Starts and ends on one line that holds every text of the rows, far apart."""
    places = slice(items.bounds[first], items.bounds[stop])
    rows = row_of_each(items.bounds[first : stop + 1]).astype(np.int64)
    origins = (2 * rows + np.maximum(items.fields[places], 0)) * (MAX_CHARACTERS + 1)
    return origins + items.starts[places], origins + items.ends[places]


def _word_spans(texts: list[str]) -> tuple[Array, Array, Array]:
    codes = np.frombuffer(f" {' '.join(texts)} ".encode("utf-32-le", "replace"), np.uint32)
    edges = np.flatnonzero(np.diff(np.isin(codes, _SPACES)))
    origins = bounds_of([len(text) + 1 for text in texts])
    owners = np.searchsorted(origins, edges[::2], side="right") - 1
    starts, ends = ((side - origins[owners]).astype(np.int32) for side in (edges[::2], edges[1::2]))
    return np.bincount(owners, minlength=len(texts)), starts, ends
