"""Word frequencies, and whether a text is in the language that they are for."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from huaslim.core.messages import HuaslimError

_ENGLISH_SHARE = 0.6
# wordfreq would split these with packages that it does not install. Ours are split already.
_LOOKED_UP_WHOLE = ("zh", "ja", "ko")


def _code(language: str) -> str:
    return language.replace("_", "-").split("-")[0].lower()


def check_language(language: str) -> None:
    import langcodes

    if not langcodes.tag_is_valid(language):
        raise HuaslimError(f"language is {language!r}. Give a code such as en, de, zh or th.")


def has_frequencies(language: str) -> bool:
    import wordfreq

    return _code(language) in wordfreq.available_languages()


def frequency_lookup(language: str) -> Callable[[str], float]:
    """A function from a word to its frequency per million."""
    import wordfreq

    check_language(language)
    if not has_frequencies(language):
        raise HuaslimError(
            f"there is no simulated gaze for the language {language!r}, only for "
            f"{', '.join(sorted(wordfreq.available_languages()))}. To train with word length in "
            "its place, pass --attention length."
        )

    @cache
    def per_million(word: str) -> float:
        if _code(language) in _LOOKED_UP_WHOLE:
            letters = "".join(filter(str.isalnum, word.lower()))
            return 1e6 * wordfreq.get_frequency_dict(_code(language)).get(letters, 0.0)
        return 1e6 * wordfreq.word_frequency(word[:100], language)

    return per_million


def language_warnings(texts: Sequence[str], language: str) -> list[str]:
    check_language(language)
    if not has_frequencies(language):
        return [f"there is no simulated gaze for {language!r}, so word length stands in for it"]
    if _code(language) != "en":
        return [f"simulated gaze was validated on English only, not on {language!r}"]
    if not looks_english(texts):
        return ["the text does not look English, and simulated gaze was validated on English only"]
    return []


def looks_english(texts: Sequence[str]) -> bool:
    sample, per_million = texts[:: max(len(texts) // 300, 1)], frequency_lookup("en")
    words = [word for text in sample for word in text.split()[:100] if any(map(str.isalpha, word))]
    return sum(per_million(word) >= 3 for word in words) >= _ENGLISH_SHARE * len(words)


def rare_in(language: str, per_million: float = 3) -> Callable[[str], bool]:
    """Whether a word is no everyday one. In a language that has no frequencies, none is."""
    frequency = frequency_lookup(language) if has_frequencies(language) else lambda _: math.inf
    return lambda word: frequency(word) <= per_million
