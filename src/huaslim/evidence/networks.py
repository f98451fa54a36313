"""A Transformers classifier as a subject."""

import numpy as np
from scipy.special import log_softmax, softmax

from huaslim.core.ragged import Array, row_of_each
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.evidence.subject import Subject, examples_of
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.inference import logits_and_attention, predict_logits
from huaslim.tokens.pretrained import is_supported
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens

_MOST_CHARACTERS = 7  # for each token, as a rule; where it is not enough, the whole text is read


def network_subject(
    classifier: Classifier,
    tokenizer: Tokenizer,
    classes: list[str],
    compute: Compute,
    *,
    windows: bool = False,
) -> Subject:
    """With `windows`, a long text is read piece by piece, and the pieces count by their length."""

    def answer(rows: list[Row]) -> Array:
        if windows or len(rows[0]) > 1:
            return read(rows)
        # Many edits of a long text differ only past its cut, and tokenizing it all is slow.
        starts: list[Row] = [(row[0][: _MOST_CHARACTERS * tokenizer.max_tokens],) for row in rows]
        long = list({start: None for start, row in zip(starts, rows, strict=True) if start != row})
        is_enough = dict(
            zip(long, tokenizer.tokenize(examples_of(long, 1), classes).truncated, strict=True)
        )
        rows = [
            start if is_enough.get(start) else row for start, row in zip(starts, rows, strict=True)
        ]
        places = {row: place for place, row in enumerate(dict.fromkeys(rows))}
        return np.asarray(read(list(places))[[places[row] for row in rows]])

    def read(rows: list[Row]) -> Array:
        sums, weights = np.zeros((len(rows), len(classes))), np.zeros((len(rows), 1))
        owners = np.arange(len(rows))
        while rows:
            tokens = tokenizer.tokenize(examples_of(rows, len(rows[0])), classes)
            logits = predict_logits(classifier, tokens, compute).astype(np.float64)
            sums[owners] += tokens.lengths[:, None] * log_softmax(logits, axis=1)
            weights[owners] += tokens.lengths[:, None]
            unread = _unread(rows, tokens) if windows else {}
            owners, rows = owners[list(unread)], list(unread.values())
        return np.asarray(softmax(sums / weights, axis=1))

    def attend(examples: Examples) -> tuple[Tokens, Array]:
        tokens = tokenizer.tokenize(examples, classes)
        return tokens, logits_and_attention(classifier, tokens, compute)[1]

    # Only in an encoder is the first token's attention the one behind the prediction.
    has_attention = is_supported(classifier.config)
    return Subject(classes, answer, attend if has_attention else None, tokenizer.max_tokens)


def _unread(rows: list[Row], tokens: Tokens) -> dict[int, Row]:
    """The rest of each row that was cut. In a pair, the text with less left stays whole."""
    reached, in_text = np.zeros((len(rows), len(rows[0])), dtype=int), tokens.in_text
    places = row_of_each(tokens.bounds)[in_text], tokens.fields[in_text]
    np.maximum.at(reached, places, tokens.ends[in_text])
    unread = {}
    for place in np.flatnonzero(tokens.truncated):
        rests = [text[end:].strip() for text, end in zip(rows[place], reached[place], strict=True)]
        side = int(np.argmax(list(map(len, rests))))
        if rests[side] and reached[place, side]:
            unread[int(place)] = (*rows[place][:side], rests[side], *rows[place][side + 1 :])
    return unread
