"""Every source of human attention behind one interface: a weight for each token."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from huaslim.attention.spans import Spans
from huaslim.core.arrays import Array, normalise_rows, row_of_each, row_sums
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import GazeSettings, HumanSource
from huaslim.data.examples import Examples
from huaslim.models.tokens import Tokens

# The list of Stacey et al. Negations are not on it.
STOP_WORDS = frozenset(
    {"a", "all", "an", "and", "are", "as", "at", "be", "by", "do", "for", "get", "has", "her"}
    | {"his", "i", "if", "in", "is", "it", "its", "just", "of", "on", "or", "so", "than", "the"}
    | {"their", "there", "they", "to", "too", "what", "with"}
)
SIMULATED = ("gaze", "piece-gaze", "reader")
_WORD = re.compile(r"[^\W_]+")
_EXPLANATION = "a column named explanation"
_HIGHLIGHTS = "a column named after the text's with _marked added, where words are *starred*"
_OWN = "a column named after the text's with _attention added, with a number for each word"
_REQUIRED = {
    "explanations": (("explanation",), _EXPLANATION),
    "highlights": (("highlights_a", "highlights_b"), _HIGHLIGHTS),
    "both": (("explanation", "highlights_a", "highlights_b"), f"{_EXPLANATION}, or {_HIGHLIGHTS}"),
    "own": (("attention_a", "attention_b"), _OWN),
}


def check_source(source: str | None, examples: Examples) -> None:
    if source == "reader" and examples.paired:
        raise HuaslimError("the judge model reads single texts, not pairs. Choose the source gaze.")
    if source in _REQUIRED:
        columns, wanted = _REQUIRED[source]
        if not any(any(examples.extras.get(column, ())) for column in columns):
            raise HuaslimError(
                f"human attention from {source!r} needs {wanted}, and the training rows have "
                "none. Add it, or choose the source gaze."
            )


@dataclass(frozen=True)
class HumanAttention:
    examples: Examples
    tokens: Tokens
    gaze: GazeSettings = field(default_factory=GazeSettings)
    relevance: Callable[[Examples], Spans] | None = None  # the judge model's, for `reader`
    simulated: dict[str, Spans] = field(default_factory=dict)  # by source, filled on first use

    def weights(self, source: HumanSource) -> Array:
        """Each row sums to 1, or is all zero where the source says nothing of it."""
        values = self._values(source)
        if source not in _REQUIRED:  # every reader may have skipped all that survives truncation
            silent = row_sums(values, self.tokens.bounds) == 0
            values = values + np.repeat(silent, self.tokens.lengths) * self.tokens.in_text
        return normalise_rows(values, self.tokens.bounds)

    def _values(self, source: HumanSource) -> Array:
        match source:
            case _ if source in SIMULATED:
                if source not in self.simulated:
                    self.simulated[source] = self.simulate(source)
                return self.simulated[source].spread(self.tokens)
            case "length":
                return Spans.of_words(self.examples).spread(self.tokens)
            case "uniform":
                return self.tokens.in_text.astype(np.float32)
            case "explanations":
                return self._explained()
            case "highlights":
                return self._highlighted()
            case "own":
                return self._own()
        explained, highlighted = self._explained(), self._highlighted()
        complete = np.all([list(map(bool, spans)) for spans in self._columns("highlights")], axis=0)
        usable = complete | (row_sums(explained, self.tokens.bounds) == 0)
        return explained + highlighted * np.repeat(usable, self.tokens.lengths)

    def simulate(self, source: str | None) -> Spans:
        if source == "reader":
            assert self.relevance
            return self.relevance(self.examples)
        from huaslim.attention.gaze import piece_gaze, word_gaze  # Numba takes a second

        if source == "gaze":
            return word_gaze(self.examples, self.gaze)
        return piece_gaze(self.examples, self.tokens, self.gaze)

    def _columns(self, name: str) -> list[list]:
        absent = [None] * len(self.examples)
        sides = "ab"[: len(self.examples.texts)]
        return [self.examples.extras.get(f"{name}_{side}", absent) for side in sides]

    def _highlighted(self) -> Array:
        return Spans.of_marks(zip(*self._columns("highlights"), strict=True)).touched(self.tokens)

    def _explained(self) -> Array:
        explanations = self.examples.extras.get("explanation", [None] * len(self.examples))
        rows = []
        for explanation, *texts in zip(explanations, *self.examples.texts, strict=True):
            named = set(_WORD.findall((explanation or "").lower())) - STOP_WORDS
            rows.append(
                [
                    [m.span() for m in _WORD.finditer(text) if m[0].lower() in named]
                    for text in texts
                ]
            )
        return Spans.of_marks(rows).touched(self.tokens)

    def _own(self) -> Array:
        values: list[float] = []
        for row, given in enumerate(zip(*self._columns("attention"), strict=True)):
            for texts, numbers in zip(self.examples.texts, given, strict=True):
                values += numbers or [0.0] * len(texts[row].split())
        words = Spans.between_spaces(self.examples)
        return replace(words, values=np.array(values)).spread(self.tokens)


def shuffle_within_texts(weights: Array, tokens: Tokens, seed: int) -> Array:
    """The same weights on other tokens of the same text."""
    places = np.flatnonzero(tokens.in_text)
    texts = 2 * row_of_each(tokens.bounds)[places].astype(np.int64) + tokens.fields[places]
    shuffled = weights.copy()
    order = np.lexsort((np.random.default_rng(seed).random(len(places)), texts))
    shuffled[places] = weights[places[order]]
    return shuffled


class Human(NamedTuple):
    """One source's attention on the tokens of any rows."""

    source: HumanSource
    gaze: GazeSettings
    relevance: Callable[[Examples], Spans] | None

    def __call__(self, rows: Examples, tokens: Tokens) -> Array:
        return HumanAttention(rows, tokens, self.gaze, self.relevance).weights(self.source)
