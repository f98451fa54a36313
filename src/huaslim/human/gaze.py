"""Simulated reading times for the words of any text."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import wordfreq

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import progress
from huaslim.core.ragged import Array, bounds_of, chunks, select
from huaslim.human import ez_reader
from huaslim.human.settings import GazeSettings

# The model stops once the last word is understood, often before the eyes have reached or left
# it. Words of padding give it a next word to move on to, like any other.
_PADDING = ["\x00" * 5] * 2
_PADDING_PER_MILLION = 100.0
_ENGLISH_SHARE = 0.6


@dataclass(frozen=True)
class Gaze:
    """Means over readers for each word. A skipped word counts as 0 ms."""

    bounds: Array
    gaze_ms: Array
    first_fixation_ms: Array
    total_ms: Array
    skip_probability: Array


def frequency_lookup(language: str) -> Callable[[str], float]:
    """A function from a word to its frequency per million."""
    try:
        if language.split("-")[0].lower() not in wordfreq.available_languages():
            raise LookupError(language)
        wordfreq.word_frequency("a", language)
    except (LookupError, ValueError):
        known = ", ".join(sorted(wordfreq.available_languages()))
        raise HuaslimError(
            f"no word frequencies for language {language!r}. Choose from {known}."
        ) from None
    except ImportError:
        raise HuaslimError(f"language {language!r} needs: pip install 'wordfreq[cjk]'") from None

    @cache
    def per_million(word: str) -> float:
        if word == _PADDING[0]:
            return _PADDING_PER_MILLION
        return 1e6 * wordfreq.word_frequency(word[:100], language)

    return per_million


def language_warnings(texts: Sequence[str], language: str) -> list[str]:
    per_million = frequency_lookup(language)
    if not language.lower().startswith("en"):
        return [f"simulated gaze was validated on English only, not on {language!r}"]
    sample = texts[:: max(len(texts) // 300, 1)]
    words = [word for text in sample for word in text.split()[:100] if any(map(str.isalpha, word))]
    if sum(per_million(word) >= 3 for word in words) < _ENGLISH_SHARE * len(words):
        return [
            "the text does not look English, and simulated gaze was validated on English only; "
            "pass --language for the right word frequencies"
        ]
    return []


def simulate_gaze(texts: Sequence[str], settings: GazeSettings) -> Gaze:
    """Each text is read as one line of the words in `text.split()`, once however often it occurs."""
    places: dict[str, int] = {}
    rows = np.array([places.setdefault(text, len(places)) for text in texts], dtype=np.int64)
    distinct, per_million = list(places), frequency_lookup(settings.language)
    means, counts = [np.zeros((0, 4), dtype=np.float32)], []
    with progress("simulating gaze", len(distinct)) as bar:
        for chunk in chunks(len(distinct), 4_096):
            lines = [distinct[place].split() for place in chunk]
            means.append(_read(lines, per_million, settings))
            counts += [len(line) for line in lines]
            bar.update(len(chunk))
    words, bounds = select(bounds_of(counts), rows)
    gaze, first_fixation, total, fixated = np.concatenate(means)[words].T
    return Gaze(bounds, gaze, first_fixation, total, 1 - fixated)


def _read(
    lines: list[list[str]], per_million: Callable[[str], float], settings: GazeSettings
) -> Array:
    words = list(chain.from_iterable(line + _PADDING for line in lines))
    bounds = bounds_of([len(line) + len(_PADDING) for line in lines])
    hashes = (
        hashlib.blake2b(f"{settings.seed} {' '.join(line)}".encode(errors="replace"), digest_size=8)
        for line in lines
    )
    sums = ez_reader.simulate(
        np.fromiter(map(len, words), np.int64),
        np.fromiter(map(per_million, words), np.float64),
        bounds,
        np.array([int.from_bytes(each.digest()) for each in hashes], dtype=np.uint64),
        settings.readers,
    )
    real = np.ones(len(words), dtype=bool)
    real[bounds[1:, None] - 1 - np.arange(len(_PADDING))] = False
    columns = [ez_reader.GAZE, ez_reader.FIRST_FIXATION, ez_reader.TOTAL, ez_reader.FIXATED]
    return (sums[real][:, columns] / settings.readers).astype(np.float32)
