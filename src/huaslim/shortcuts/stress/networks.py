"""A Transformers classifier as a model."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from huaslim.core.arrays import Array
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.inference import logits_and_attention, logits_on
from huaslim.models.pretrained import is_supported
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, examples_of
from huaslim.shortcuts.vectors import FrozenEncoder, VectorStore

_MOST_CHARACTERS = 7  # for each token, as a rule; where it is not enough, the whole text is read


def network_under_test(
    classifier: Classifier,
    tokenizer: Tokenizer,
    classes: list[str],
    compute: Compute,
    *,
    windows: bool = False,
    vectors: VectorStore | None = None,
    tokens: int | None = None,
    one_label: str | None = None,
) -> ModelUnderTest:
    """With `windows`, a long text is read piece by piece, and the pieces count by their length.

    A frozen encoder reads only what `vectors` lack, and about `tokens` for the stress tests.
    Of a model with several labels a text, `one_label` is set against the rest.
    """
    shares: Callable[[Array], Array] = partial(softmax, axis=1)
    if one_label:
        column, classes = [classes.index(one_label)], [one_label, f"not {one_label}"]
        shares = lambda logits: expit(logits[:, column] * [1, -1])  # noqa: E731
    if classifier.is_mean_pooled:
        frozen = FrozenEncoder(classifier, tokenizer, compute, vectors or VectorStore())
        return _head_under_test(frozen, classes, tokens, shares)

    known: dict[bytes, Array] = {}
    windows = windows or classifier.reads_windows

    def answer(rows: list[Row]) -> Array:
        if windows or len(rows[0]) > 1 or not tokenizer.keeps_start:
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
        return read(rows)

    def read(rows: list[Row]) -> Array:
        texts = examples_of(rows, len(rows[0]))
        logits = logits_on(classifier, tokenizer, texts, compute, windows=windows, known=known)
        return shares(logits.astype(np.float64))

    def attend(examples: Examples) -> tuple[Tokens, Array]:
        tokens = tokenizer.tokenize(examples, classes)
        return tokens, logits_and_attention(classifier, tokens, compute)[1]

    # Only in an encoder is the first token's attention the one behind the prediction.
    has_attention = is_supported(classifier.config)
    return ModelUnderTest(
        classes,
        answer,
        attend if has_attention else None,
        tokenizer.max_tokens,
        reach=None if windows else reach_of(tokenizer),
    )


def reach_of(tokenizer: Tokenizer) -> Callable[[Examples], dict[int, list[int]]] | None:
    def reach(examples: Examples) -> dict[int, list[int]]:
        tokens, sides = tokenizer.tokenize(examples, []), range(len(examples.texts))
        spans = {int(row): tokens.span(int(row)) for row in np.flatnonzero(tokens.truncated)}
        return {
            row: [int(tokens.ends[span][tokens.fields[span] == n].max(initial=0)) for n in sides]
            for row, span in spans.items()
        }

    return reach if tokenizer.keeps_start else None


def _head_under_test(
    frozen: FrozenEncoder, classes: list[str], tokens: int | None, shares: Callable[[Array], Array]
) -> ModelUnderTest:
    def texts(rows: list[Row]) -> Examples:
        return examples_of(rows, len(rows[0]))

    return ModelUnderTest(
        classes,
        lambda rows: shares(frozen.logits(texts(rows))),
        max_tokens=frozen.tokenizer.max_tokens,
        cost=(lambda rows: frozen.cost(texts(rows)) / tokens) if tokens else None,
    )
