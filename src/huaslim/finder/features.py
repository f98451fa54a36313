"""Whole words and two-word phrases of one text field, and which rows have them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.words import Words, split_words

MIN_ROWS = 5


@dataclass(frozen=True)
class Features:
    names: list[str]  # words first, then phrases
    presence: sparse.csr_array  # [rows, features]
    parts: Array  # [features, 2]: a phrase's two words, or a word itself twice

    @classmethod
    def of(cls, texts: Sequence[str], min_rows: int = MIN_ROWS) -> "Features":
        words = Words.of(texts)
        singles = words.presence()
        common = singles.sum(axis=0) >= min_rows
        lettered = np.array([word[0].isalnum() for word in words.vocabulary], dtype=bool)
        pairs, parts = words.pairs(common & lettered)
        common_pairs = pairs.sum(axis=0) >= min_rows
        names = [word for word, kept in zip(words.vocabulary, common, strict=True) if kept]
        parts = (np.cumsum(common) - 1)[parts[common_pairs]]
        return cls(
            names + [f"{names[first]} {names[second]}" for first, second in parts],
            sparse.hstack([singles[:, common], pairs[:, common_pairs]], format="csr"),
            np.concatenate([np.arange(len(names))[:, None].repeat(2, axis=1), parts]),
        )

    def is_word(self) -> Array:
        return self.parts[:, 0] == np.arange(len(self.names))


def presence_of(phrases: Sequence[str], texts: Sequence[str]) -> sparse.csc_array:
    """[texts, phrases], for phrases of any number of words."""
    starting_with: dict[str, list[tuple[int, list[str]]]] = {}
    for column, words in enumerate(map(split_words, phrases)):
        starting_with.setdefault(words[0], []).append((column, words))
    rows, columns = list[int](), list[int]()
    for row, words in enumerate(map(split_words, texts if phrases else ())):
        found = {
            column
            for place, word in enumerate(words)
            for column, wanted in starting_with.get(word, ())
            if words[place : place + len(wanted)] == wanted
        }
        rows += [row] * len(found)
        columns += found
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csc_array((ones, (rows, columns)), shape=(len(texts), len(phrases)))
