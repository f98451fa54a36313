"""Word frequencies, and whether a text is in the language that they are for."""

from collections.abc import Callable, Sequence
from functools import cache

import wordfreq

from huaslim.core.errors import HuaslimError

_ENGLISH_SHARE = 0.6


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
            "the text does not look English, and simulated gaze was validated on English only. "
            "Pass --language: it sets the word frequencies and, on the command line, picks "
            "multilingual encoders, without which the verdicts are unreliable"
        ]
    return []
