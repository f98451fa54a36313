"""Texts as lower-cased whole words, whatever an encoder's tokenizer would make of them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse

from huaslim.core.arrays import Array, bounds_of, row_of_each

# Matching and editing take scripts without spaces by the character, so a word there is a phrase.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
UNSPACED_CHARACTER = regex.compile(f"[{UNSPACED}]")
_LETTERS = rf"[^\W{UNSPACED}]+"
WORD = regex.compile(rf"{_LETTERS}(?:['\u2019-]{_LETTERS})*|[{UNSPACED}]\p{{M}}*|\S")
_UNSPACED_RUN = regex.compile(rf"((?:[{UNSPACED}\u30fc]\p{{M}}*)+)")
_PUNCTUATION = regex.compile(r"\p{P}+")


def _is_unspaced(text: str) -> bool:
    return 2 * sum(map(len, _UNSPACED_RUN.findall(text))) >= len(text)


def _spaced(text: str, whole: str | None = None) -> str:
    """With spaces between the words that ICU's dictionaries find in scripts that have none.

    What is only quoted in a `whole` of another script goes by the character, and needs no ICU.
    """
    if text.isascii() or len(parts := _UNSPACED_RUN.split(text)) == 1:
        return text
    if _is_unspaced(whole or text):
        from icu4py.breakers import WordBreaker

        parts[1::2] = (f" {' '.join(WordBreaker(run, ''))} " for run in parts[1::2])
    else:
        parts[1::2] = (f" {' '.join(WORD.findall(run))} " for run in parts[1::2])
    return "".join(parts)


def dictionary_words(text: str) -> list[str]:
    """As `split_words`, but with whole words of Chinese, Japanese and Thai."""
    if (spaced := _spaced(text)) is text:
        return split_words(text)
    words = (
        [part] if _UNSPACED_RUN.fullmatch(part) else split_words(part) for part in spaced.split()
    )
    return [word for part in words for word in part]


def unspaced_words(run: str, whole: str) -> list[str]:
    """Of a run of a script without spaces, which stands in the text `whole`."""
    return _spaced(run, whole).split()


def reading_words(text: str) -> list[str]:
    """What a reader's eyes take as a word, with its punctuation."""
    words: list[str] = []
    for chunk in text.split() if not text.isascii() else ():
        first = len(words)
        for word in _spaced(chunk, text).split():
            marks = _PUNCTUATION.match(word) if len(words) > first else None
            if marks:
                words[-1] += marks[0]
            words += filter(None, [word[marks.end() if marks else 0 :]])
    return words or text.split()


def count_words(text: str) -> int:
    return len(_spaced(text).split())


def split_words(text: str) -> list[str]:
    """Words, and each punctuation mark or symbol as a word of its own."""
    return [word.lower() for word in WORD.findall(text)]


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]
    ids: Array
    bounds: Array

    @classmethod
    def of(cls, texts: Sequence[str], split: Callable[[str], list[str]] = split_words) -> "Words":
        index: defaultdict[str, int] = defaultdict()
        index.default_factory = index.__len__
        ids, lengths = array("i"), []
        for text in texts:
            words = split(text)
            ids.extend(map(index.__getitem__, words))
            lengths.append(len(words))
        return cls(list(index), np.array(ids, dtype=np.int32), bounds_of(lengths))

    def presence(self) -> sparse.csr_array:
        """[texts, words]: 1 where the text has the word."""
        return self._presence(row_of_each(self.bounds), self.ids, len(self.vocabulary))

    def pairs(self, usable: Array) -> tuple[sparse.csr_array, Array]:
        """The presence of adjacent `usable` words, and the two word ids of each column."""
        rows, size = row_of_each(self.bounds), len(self.vocabulary)
        adjacent = (rows[1:] == rows[:-1]) & usable[self.ids[1:]] & usable[self.ids[:-1]]
        keys = self.ids[:-1][adjacent].astype(np.int64) * size + self.ids[1:][adjacent]
        distinct, columns = np.unique(keys, return_inverse=True)
        parts = np.stack(np.divmod(distinct, max(size, 1)), axis=1)
        return self._presence(rows[1:][adjacent], columns.astype(np.int32), len(distinct)), parts

    def _presence(self, rows: Array, columns: Array, width: int) -> sparse.csr_array:
        ones = np.ones(len(rows), dtype=np.float32)
        matrix = sparse.csr_array((ones, (rows, columns)), shape=(len(self.bounds) - 1, width))
        matrix.data[:] = 1
        return matrix
