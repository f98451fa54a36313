"""Simulated gaze for examples, as values on their text."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import regex

from huaslim.data.examples import Examples
from huaslim.data.words import UNSPACED
from huaslim.human.gaze import simulate_gaze
from huaslim.human.settings import GazeSettings
from huaslim.human.sources import HumanAttention
from huaslim.human.spans import Spans, texts_in_order
from huaslim.tokens.tokens import SPECIAL, Tokens

_UNSPACED = regex.compile(f"[{UNSPACED}]")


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
            if piece := _UNSPACED.sub("_", "".join(texts[field][start:end].split())):
                pieces[field].append(piece)
                spans[field].append((start, end))
        lines += map(" ".join, pieces)
        rows.append(spans)
    gaze = simulate_gaze(lines, settings)
    return replace(Spans.of_marks(rows), values=np.ascontiguousarray(gaze.gaze_ms))


def attention_from(
    examples: Examples, tokens: Tokens, sources: Collection[str], settings: GazeSettings
) -> HumanAttention:
    """Simulates whatever these sources need."""
    simulated = {}
    if "gaze" in sources:
        simulated["gaze"] = word_gaze(examples, settings)
    if "piece-gaze" in sources:
        simulated["piece-gaze"] = piece_gaze(examples, tokens, settings)
    return HumanAttention(examples, tokens, simulated)
