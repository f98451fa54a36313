"""Simulated reading times for the words of any text."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

import numba
import numpy as np

from huaslim.attention import ez_reader
from huaslim.attention.frequencies import frequency_lookup
from huaslim.attention.spans import Spans, texts_in_order
from huaslim.core.arrays import Array, bounds_of, chunks, select
from huaslim.core.messages import progress
from huaslim.core.settings import GazeSettings
from huaslim.data.examples import Examples
from huaslim.data.words import UNSPACED_CHARACTER, reading_words
from huaslim.models.tokens import SPECIAL, Tokens

# The model stops once the last word is understood, often before the eyes have reached or left
# it. Words of padding give it a next word to move on to, like any other.
_PADDING = ["_" * 5] * 2
_PADDING_PER_MILLION = 100.0


@dataclass(frozen=True)
class Gaze:
    """Means over readers for each word. A skipped word counts as 0 ms."""

    bounds: Array
    gaze_ms: Array
    first_fixation_ms: Array
    total_ms: Array
    skip_probability: Array


def simulate_gaze(texts: Sequence[str], settings: GazeSettings, threads: int | None = None) -> Gaze:
    """Each distinct text is read once, as one line of its `reading_words`."""
    places: dict[str, int] = {}
    rows = np.array([places.setdefault(text, len(places)) for text in texts], dtype=np.int64)
    distinct, per_million = list(places), frequency_lookup(settings.language)

    def read(chunk: Array) -> Array:
        return _read([reading_words(distinct[place]) for place in chunk], per_million, settings)

    # Plain threads, because Numba's own share OpenMP with torch and would change its thread count.
    means, parts = [np.zeros((0, 4), dtype=np.float32)], list(chunks(len(distinct), 256))
    with (
        ThreadPoolExecutor(threads or numba.config.NUMBA_NUM_THREADS) as pool,
        progress("simulating gaze", len(distinct)) as bar,
    ):
        for chunk, result in zip(parts, pool.map(read, parts), strict=True):
            means.append(result)
            bar.update(len(chunk))
    words, bounds = select(bounds_of([len(reading_words(text)) for text in distinct]), rows)
    gaze, first_fixation, total, fixated = np.concatenate(means)[words].T
    return Gaze(bounds, gaze, first_fixation, total, 1 - fixated)


def _read(
    lines: list[list[str]], per_million: Callable[[str], float], settings: GazeSettings
) -> Array:
    words = list(chain.from_iterable(line + _PADDING for line in lines))
    bounds = bounds_of([len(line) + len(_PADDING) for line in lines])
    real = np.ones(len(words), dtype=bool)
    real[bounds[1:, None] - 1 - np.arange(len(_PADDING))] = False
    hashes = (
        hashlib.blake2b(f"{settings.seed} {' '.join(line)}".encode(errors="replace"), digest_size=8)
        for line in lines
    )
    sums = ez_reader.simulate(
        np.fromiter(map(len, words), np.int64),
        np.where(real, np.fromiter(map(per_million, words), np.float64), _PADDING_PER_MILLION),
        bounds,
        np.array([int.from_bytes(each.digest()) for each in hashes], dtype=np.uint64),
        settings.readers,
    )
    columns = [ez_reader.GAZE, ez_reader.FIRST_FIXATION, ez_reader.TOTAL, ez_reader.FIXATED]
    return (sums[real][:, columns] / settings.readers).astype(np.float32)


def word_gaze(examples: Examples, settings: GazeSettings) -> Spans:
    gaze = simulate_gaze(texts_in_order(examples), settings)
    return replace(Spans.of_words(examples), values=np.ascontiguousarray(gaze.gaze_ms))


def piece_gaze(examples: Examples, tokens: Tokens, settings: GazeSettings) -> Spans:
    """HuaSLIM to the letter: the simulated reader is shown each word piece as a word."""
    columns = (tokens.fields, tokens.starts, tokens.ends)
    lines, rows = list[str](), []
    for row, texts in enumerate(zip(*examples.texts, strict=True)):
        pieces: list[list[str]] = [[] for _ in texts]
        spans: list[list[tuple[int, int]]] = [[] for _ in texts]
        for field, start, end in zip(*(c[tokens.span(row)].tolist() for c in columns), strict=True):
            if field == SPECIAL:
                continue
            start = max(start, spans[field][-1][1] if spans[field] else 0)
            # One word for the reader, also where a piece is several characters of Chinese.
            if piece := UNSPACED_CHARACTER.sub("_", "".join(texts[field][start:end].split())):
                pieces[field].append(piece)
                spans[field].append((start, end))
        lines += map(" ".join, pieces)
        rows.append(spans)
    gaze = simulate_gaze(lines, settings)
    return replace(Spans.of_marks(rows), values=np.ascontiguousarray(gaze.gaze_ms))
