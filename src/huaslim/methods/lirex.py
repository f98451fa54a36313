"""LIREx (Zhao and Vydiswaran 2021): a rationalizer, a generator, a selector and a final model."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from huaslim.attention.spans import Spans
from huaslim.core.arrays import Array
from huaslim.core.files import digest, source_checksum
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import LirexSettings, TrainSettings
from huaslim.data.editing import Span, merged
from huaslim.data.examples import Examples
from huaslim.data.words import WORD
from huaslim.methods.generator import Generator
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.classifier import Classifier
from huaslim.models.inference import attention_by_layer
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trained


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


def _asked(inputs: TrainingInputs, rows: Examples, labels: Sequence[str]) -> Tokens:
    premises = [f"{label}: {text}" for label, text in zip(labels, rows.texts[0], strict=True)]
    asked = replace(rows, texts=(premises, rows.texts[1]))
    return inputs.tokenizer.tokenize(asked, inputs.tokens.classes)


@dataclass(frozen=True)
class Rationalizer:
    inputs: TrainingInputs
    tagger: Classifier

    @classmethod
    def trained(cls, inputs: TrainingInputs) -> "Rationalizer":
        rows = highlighted_rows(inputs.examples)
        tokens = _asked(inputs, rows, rows.labels)
        tags = Spans.of_marks([None, own] for own in rows.extras["highlights_b"]).touched(tokens)
        objective = Objective(head="tagger", attention_loss="tags", attention_weight=1)
        recipe = Recipe(objective, weights=np.zeros(len(rows)), attention=tags)
        return cls(inputs, inputs.trainer.train(tokens, recipe, "a rationalizer").classifier)

    def __call__(self, rows: Examples, labels: Sequence[str]) -> list[str]:
        """The hypotheses, with the likelier words in brackets, and always the likeliest."""
        tokens = _asked(self.inputs, rows, labels)
        tags = attention_by_layer(self.tagger, tokens, self.inputs.trainer.compute)[:, -1]
        texts = []
        for row, text in enumerate(rows.texts[1]):
            places = tokens.bounds[row] + np.flatnonzero(tokens.fields[tokens.span(row)] == 1)
            places = places[tags[places] >= min(0.5, tags[places].max(initial=0))]
            spans = zip(tokens.starts[places].tolist(), tokens.ends[places].tolist(), strict=True)
            texts.append(bracketed(text, list(spans)))
        return texts


_EXPLANATION_TOKENS = 30


def prompts(premises: Sequence[str], marked: Sequence[str]) -> list[str]:
    """The generator never sees a label."""
    pairs = zip(premises, marked, strict=True)
    return [f"Premise: {first}\nHypothesis: {second}\nExplanation:" for first, second in pairs]


def sampled(probabilities: Array, seed: int) -> Array:
    draws = np.random.default_rng(seed).random((len(probabilities), 1))
    return np.asarray((probabilities.cumsum(1)[:, :-1] < draws).sum(1))


@dataclass(frozen=True)
class Lirex:
    inputs: TrainingInputs
    settings: LirexSettings

    @property
    def checksum(self) -> str:
        extras = self.inputs.examples.extras
        given = [extras.get(name) for name in ("explanation", "highlights_b")]
        code = source_checksum("methods/lirex.py", "methods/generator.py")
        return digest(self.settings.model_dump(), given, code)

    def _generator(self) -> Callable[[Sequence[str]], list[str]]:
        rows = highlighted_rows(self.inputs.examples)
        rows = rows.take(np.flatnonzero(list(map(bool, rows.extras.get("explanation", [])))))
        if not len(rows):
            raise HuaslimError("lirex needs rows with both highlights and an explanation.")
        own = self.settings.model_dump(exclude={"generator"})
        training = TrainSettings(model=self.settings.generator, **own)
        writer = Generator(training, self.inputs.trainer.compute, _EXPLANATION_TOKENS)
        marked = list(map(bracketed, rows.texts[1], rows.extras["highlights_b"]))
        writer.fit(
            prompts(rows.texts[0], marked), rows.extras["explanation"], self.inputs.trainer.seed
        )
        return writer

    def train(self) -> Trained:
        """The selector is the baseline model. Of a row's explanations, one for each label, only the
        selected one is ever read, so only that one is written."""
        inputs, classes = self.inputs, self.inputs.tokens.classes
        trainer, tokenizer, selector = inputs.trainer, inputs.tokenizer, inputs.teacher
        assert selector
        rationalize, write = Rationalizer.trained(inputs), self._generator()

        def explained(rows: Examples, selected: Array) -> Examples:
            marked = rationalize(rows, [classes[label] for label in selected])
            written = zip(rows.texts[1], write(prompts(rows.texts[0], marked)), strict=True)
            return replace(rows, texts=(rows.texts[0], list(map(" ".join, written))))

        def as_read(rows: Examples) -> Examples:
            return explained(rows, trainer.logits_on(selector, tokenizer, rows).argmax(1))

        beliefs = softmax(inputs.teacher_logits, 1)
        rows = explained(inputs.examples, sampled(beliefs, inputs.trainer.seed))
        tokens, recipe = tokenizer.tokenize(rows, classes), Recipe(targets=beliefs)
        return trainer.fit(deepcopy(selector), tokens, recipe, "lirex")._replace(as_read=as_read)


LIREX = Method(
    lambda inputs, settings: Recipe(system=Lirex(inputs, settings.lirex)),
    lambda _: Needs("highlights", passes=3, is_system=True),
)
