"""Attention on whole words, whatever pieces a tokenizer cut them into."""

from dataclasses import replace

import numpy as np

from huaslim.attention.degree import TokenMass
from huaslim.attention.spans import Spans, texts_in_order
from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.words import Words
from huaslim.models.tokens import SPECIAL, Tokens


def word_mass(
    examples: Examples, tokens: Tokens, neural: Array, human: Array
) -> tuple[TokenMass, list[str]]:
    """Attention summed over whole words. An id is 2 x the word's place in the list + its field."""
    spans, words = Spans.of_whole_words(examples), Words.of(texts_in_order(examples))
    seen = spans.gather(tokens, np.ones(len(neural))) > 0
    ids = 2 * words.ids + spans.fields
    as_tokens = replace(
        tokens, bounds=spans.bounds, ids=ids, fields=np.where(seen, spans.fields, SPECIAL)
    )
    mass = TokenMass.of(as_tokens, spans.gather(tokens, neural), spans.gather(tokens, human))
    return mass, words.vocabulary
