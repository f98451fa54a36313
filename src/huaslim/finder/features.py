"""Whole words and two-word phrases of one text field, and which rows have them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.words import Words, dictionary_words
from huaslim.finder.association import excess
from huaslim.finder.families.family import MIN_ROWS

_PUNCTUATION = regex.compile(r"[\p{P}\p{Sm}\p{Sk}\p{C}\p{M}]+")  # the family `form` has these
_PHRASE_ADDS = 3.0  # standard errors by which a phrase must beat each of its words
_SAME_ROWS = 0.9


@dataclass(frozen=True)
class Features:
    names: list[str]  # words first, then phrases
    presence: sparse.csr_array  # [rows, features]
    parts: Array  # [features, 2]: a phrase's two words, or a word itself twice

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Features":
        words = Words.of(texts, dictionary_words)
        singles = words.presence()
        lettered = np.array([not _PUNCTUATION.fullmatch(w) for w in words.vocabulary], dtype=bool)
        common = (singles.sum(axis=0) >= MIN_ROWS) & lettered
        pairs, parts = words.pairs(common)
        common_pairs = pairs.sum(axis=0) >= MIN_ROWS
        names = [word for word, kept in zip(words.vocabulary, common, strict=True) if kept]
        parts = (np.cumsum(common) - 1)[parts[common_pairs]]
        return cls(
            names + [f"{names[first]} {names[second]}" for first, second in parts],
            sparse.hstack([singles[:, common], pairs[:, common_pairs]], format="csr"),
            np.concatenate([np.arange(len(names))[:, None].repeat(2, axis=1), parts]),
        )

    def is_word(self) -> Array:
        return self.parts[:, 0] == np.arange(len(self.names))

    def without_echoes(self, significant: Array, label: Array, counts: Array) -> Array:
        """Drop phrases that only repeat one of their words, and words seen only in one phrase."""
        kept, rows = significant.copy(), counts.sum(1)
        phrases = np.flatnonzero(significant & ~self.is_word())
        words, labels = self.parts[phrases], label[phrases, None]
        word_rates = counts[words, labels] / rows[words]
        hits, phrase_rows = counts[phrases[:, None], labels], rows[phrases, None]
        adds = excess(hits, phrase_rows, word_rates) >= _PHRASE_ADDS
        inseparable = phrase_rows >= _SAME_ROWS * rows[words]
        kept[phrases] = (adds | inseparable).all(1) & (adds.all(1) | inseparable.all(1))
        kept[words[kept[phrases] & inseparable.all(1)]] = False
        return kept
