"""A Transformers classifier that huaslim runs itself."""

from collections.abc import Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from huaslim.core.arrays import Array
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.inference import logits_and_attention, logits_on
from huaslim.models.pretrained import is_supported
from huaslim.models.tokenizer import Tokenizer, truncation_warnings
from huaslim.models.tokens import Tokens
from huaslim.models.vectors import FrozenEncoder, VectorStore
from huaslim.predictors.answers import Answer
from huaslim.predictors.predictor import Predictor

_MOST_CHARACTERS = 7  # for each token, as a rule; where it is not enough, the whole text is read


class NetworkPredictor(Predictor):
    """A head on a frozen encoder reads only the texts whose `vectors` are not known."""

    def __init__(
        self,
        name: str,
        classifier: Classifier,
        tokenizer: Tokenizer,
        compute: Compute,
        *,
        about: Mapping[str, Any] | None = None,
        vectors: VectorStore | None = None,
    ) -> None:
        several, limit = classifier.is_multi_label, tokenizer.max_tokens
        super().__init__(
            name, classifier.classes, is_multi_label=several, max_tokens=limit, about=about
        )
        self._classifier, self._tokenizer, self._compute = classifier, tokenizer, compute
        self._windows = classifier.reads_windows or classifier.is_mean_pooled
        self._vectors = vectors
        # Only in an encoder is the first token's attention the one behind the prediction.
        self.has_attention = is_supported(classifier.config) and not classifier.is_mean_pooled
        self._frozen: FrozenEncoder | None = None

    def _forget(self) -> None:
        super()._forget()
        self._logits = dict[bytes, Array]()  # by a checksum of the tokens

    def reading_windows(self) -> Self:
        view = copy(self)
        view._windows = True
        return view

    def with_vectors(self, paths: Iterable[Path]) -> Self:
        if not self._classifier.is_mean_pooled:
            return self
        view = copy(self)
        view._vectors, view._frozen = VectorStore.load(*paths), None
        return view

    @property
    def _encoder(self) -> FrozenEncoder | None:
        if self._frozen is None and self._vectors and self._classifier.is_mean_pooled:
            self._frozen = FrozenEncoder(
                self._classifier, self._tokenizer, self._compute, self._vectors
            )
        return self._frozen

    def _answer(self, rows: list[Row]) -> list[Answer]:
        texts = Examples.of_rows(self._shortened(rows))
        if self._encoder:
            logits = self._encoder.logits(texts)
        else:
            model = (self._classifier, self._tokenizer, texts, self._compute)
            logits = logits_on(*model, windows=self._windows, known=self._logits).astype(float)
        shares = expit(logits) if self.is_multi_label else softmax(logits, axis=1)
        return [Answer(zip(self._columns, row, strict=True)) for row in shares.tolist()]

    def _shortened(self, rows: list[Row]) -> list[Row]:
        """Many edits of a long text differ only past its cut, and tokenizing it all is slow."""
        if self._windows or len(rows[0]) > 1 or not self._tokenizer.keeps_start:
            return rows
        starts = {row: (row[0][: _MOST_CHARACTERS * self._tokenizer.max_tokens],) for row in rows}
        long: list[Row] = list({start: None for row, start in starts.items() if start != row})
        is_cut = self._tokenizer.tokenize(Examples.of_rows(long), []).truncated
        enough = {start for start, cut in zip(long, is_cut, strict=True) if cut}
        return [starts[row] if starts[row] in enough else row for row in rows]

    def reach(self, examples: Examples) -> dict[int, list[int]]:
        return {} if self._windows else reach_of(self._tokenizer, examples)

    def attention(self, examples: Examples) -> tuple[Tokens, Array]:
        if not self.has_attention:
            return super().attention(examples)
        tokens = self._tokenizer.tokenize(examples, self.classes)
        return tokens, logits_and_attention(self._classifier, tokens, self._compute)[1]

    def reading_warnings(self, examples: Examples) -> list[str]:
        if self._windows:
            return []
        tokens = self._tokenizer.tokenize(Examples.of_rows(examples.rows, len(examples.texts)), [])
        return truncation_warnings(tokens, self._tokenizer.max_tokens)


def reach_of(tokenizer: Tokenizer, examples: Examples) -> dict[int, list[int]]:
    if not tokenizer.keeps_start:
        return {}
    tokens, sides = tokenizer.tokenize(examples, []), range(len(examples.texts))
    spans = {int(row): tokens.span(int(row)) for row in np.flatnonzero(tokens.truncated)}
    return {
        row: [int(tokens.ends[span][tokens.fields[span] == n].max(initial=0)) for n in sides]
        for row, span in spans.items()
    }
