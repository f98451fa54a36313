"""Given a candidate label, which words of the hypothesis a person would highlight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.data.editing import Span, merged
from huaslim.data.examples import Examples
from huaslim.data.words import WORD
from huaslim.human.spans import Spans
from huaslim.methods.method import Materials
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Objective, Recipe

if TYPE_CHECKING:
    from huaslim.models.classifier import Classifier


def bracketed(text: str, spans: Sequence[Span]) -> str:
    """Each word that a span touches is put in brackets."""
    words = (match.span() for match in WORD.finditer(text))
    touched = [(a, b) for a, b in words if any(a < end and start < b for start, end in spans)]
    for start, end in reversed(merged(text, touched)):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def highlighted_rows(examples: Examples) -> Examples:
    rows = np.flatnonzero(list(map(bool, examples.extras.get("highlights_b", []))))
    if not len(rows):
        raise HuaslimError("lirex needs pairs whose second text has highlights. Use e-SNLI.")
    return examples.take(rows)


def _asked(materials: Materials, rows: Examples, labels: Sequence[str]) -> Tokens:
    premises = [f"{label}: {text}" for label, text in zip(labels, rows.texts[0], strict=True)]
    asked = replace(rows, texts=(premises, rows.texts[1]))
    return materials.tokenizer.tokenize(asked, materials.tokens.classes)


@dataclass(frozen=True)
class Rationalizer:
    materials: Materials
    tagger: "Classifier"

    @classmethod
    def trained(cls, materials: Materials) -> "Rationalizer":
        rows = highlighted_rows(materials.examples)
        tokens = _asked(materials, rows, rows.labels)
        tags = Spans.of_marks([None, own] for own in rows.extras["highlights_b"]).touched(tokens)
        objective = Objective(head="tagger", attention_loss="tags", attention_weight=1)
        recipe = Recipe(objective, weights=np.zeros(len(rows)), attention=tags)
        return cls(materials, materials.trainer.train(tokens, recipe, "a rationalizer").classifier)

    def __call__(self, rows: Examples, labels: Sequence[str]) -> list[str]:
        """The hypotheses, with the likelier words in brackets, and always the likeliest."""
        from huaslim.models.inference import attention_by_layer

        tokens = _asked(self.materials, rows, labels)
        tags = attention_by_layer(self.tagger, tokens, self.materials.trainer.compute)[:, -1]
        texts = []
        for row, text in enumerate(rows.texts[1]):
            places = tokens.bounds[row] + np.flatnonzero(tokens.fields[tokens.span(row)] == 1)
            places = places[tags[places] >= min(0.5, tags[places].max(initial=0))]
            spans = zip(tokens.starts[places].tolist(), tokens.ends[places].tolist(), strict=True)
            texts.append(bracketed(text, list(spans)))
        return texts
