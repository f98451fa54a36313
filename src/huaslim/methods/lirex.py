"""LIREx (Zhao and Vydiswaran 2021): a rationalizer, a generator, a selector and a final model."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import Field
from scipy.special import softmax

from huaslim.attention.spans import Spans
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import MethodSettings, Section, TrainSettings
from huaslim.data.editing import Span, merged
from huaslim.data.examples import Examples
from huaslim.data.words import WORD
from huaslim.methods.generator import Generator
from huaslim.methods.method import Method, Needs, Rewrite, System, TrainingInputs
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.inference import attention_by_layer
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trained, Trainer

_EXPLANATION_TOKENS = 30


class LirexSettings(Section):
    """Of its generator. Its other three models train as the encoder does."""

    key = "lirex"

    generator: str = Field(default="distilbert/distilgpt2", min_length=1)
    epochs: float = Field(default=1, gt=0)
    learning_rate: float = Field(default=1e-4, gt=0, lt=1)
    batch_size: int = Field(default=8, ge=1)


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


def _asked(
    tokenizer: Tokenizer, rows: Examples, labels: Sequence[str], classes: list[str]
) -> Tokens:
    premises = [f"{label}: {text}" for label, text in zip(labels, rows.texts[0], strict=True)]
    return tokenizer.tokenize(replace(rows, texts=(premises, rows.texts[1])), classes)


@dataclass(frozen=True)
class Rationalizer:
    tagger: Classifier
    tokenizer: Tokenizer
    compute: Compute

    @classmethod
    def trained(cls, inputs: TrainingInputs) -> "Rationalizer":
        rows, trainer = highlighted_rows(inputs.examples), inputs.trainer
        tokens = _asked(inputs.tokenizer, rows, rows.labels, inputs.tokens.classes)
        tags = Spans.of_marks(
            [None, highlights] for highlights in rows.extras["highlights_b"]
        ).touched(tokens)
        objective = Objective(head="tagger", attention_loss="tags", attention_weight=1)
        recipe = Recipe(objective, weights=np.zeros(len(rows)), attention=tags)
        tagger = trainer.train(tokens, recipe, "a rationalizer").classifier
        return cls(tagger, inputs.tokenizer, trainer.compute)

    def __call__(self, rows: Examples, labels: Sequence[str]) -> list[str]:
        """The hypotheses, with the likelier words in brackets, and always the likeliest."""
        tokens = _asked(self.tokenizer, rows, labels, self.tagger.classes)
        tags = attention_by_layer(self.tagger, tokens, self.compute)[:, -1]
        texts = []
        for row, text in enumerate(rows.texts[1]):
            places = tokens.bounds[row] + np.flatnonzero(tokens.fields[tokens.span(row)] == 1)
            places = places[tags[places] >= min(0.5, tags[places].max(initial=0))]
            spans = zip(tokens.starts[places].tolist(), tokens.ends[places].tolist(), strict=True)
            texts.append(bracketed(text, list(spans)))
        return texts


def prompts(premises: Sequence[str], marked: Sequence[str]) -> list[str]:
    """The generator never sees a label."""
    pairs = zip(premises, marked, strict=True)
    return [f"Premise: {first}\nHypothesis: {second}\nExplanation:" for first, second in pairs]


def sampled(probabilities: Array, seed: int) -> Array:
    draws = np.random.default_rng(seed).random((len(probabilities), 1))
    return np.asarray((probabilities.cumsum(1)[:, :-1] < draws).sum(1))


def _generator(inputs: TrainingInputs, settings: LirexSettings) -> Generator:
    rows = highlighted_rows(inputs.examples)
    rows = rows.take(np.flatnonzero(list(map(bool, rows.extras.get("explanation", [])))))
    if not len(rows):
        raise HuaslimError("lirex needs rows with both highlights and an explanation.")
    training = TrainSettings(model=settings.generator, **settings.model_dump(exclude={"generator"}))
    writer = Generator(training, inputs.trainer.compute, _EXPLANATION_TOKENS)
    marked = list(map(bracketed, rows.texts[1], rows.extras["highlights_b"]))
    writer.fit(prompts(rows.texts[0], marked), rows.extras["explanation"], inputs.trainer.seed)
    return writer


def _explained(
    rationalize: Rationalizer, write: Generator, rows: Examples, labels: Array
) -> Examples:
    """Of a row's explanations, one for each label, only the selected one is ever read."""
    marked = rationalize(rows, [rationalize.tagger.classes[label] for label in labels])
    written = zip(rows.texts[1], write(prompts(rows.texts[0], marked)), strict=True)
    return replace(rows, texts=(rows.texts[0], list(map(" ".join, written))))


def _train(inputs: TrainingInputs, settings: MethodSettings, folder: Path) -> Trained:
    """The selector is the baseline model."""
    trainer, beliefs = inputs.trainer, softmax(inputs.teacher_logits, 1)
    rationalize = Rationalizer.trained(inputs)
    write = _generator(inputs, LirexSettings.read(settings))
    if trainer.compute.is_main:
        trainer.save(folder / "rationalizer", rationalize.tagger, inputs.tokens, method="lirex")
        write.save(folder / "generator")
    rows = _explained(rationalize, write, inputs.examples, sampled(beliefs, trainer.seed))
    tokens = inputs.tokenizer.tokenize(rows, inputs.tokens.classes)
    assert inputs.teacher
    return trainer.fit(deepcopy(inputs.teacher), tokens, Recipe(targets=beliefs), "lirex")


def _load(folder: Path, trainer: Trainer, tokenizer: Tokenizer, selector: Classifier) -> Rewrite:
    tagger = load_saved(str(folder / "rationalizer")).classifier
    rationalize = Rationalizer(tagger, tokenizer, trainer.compute)
    write = Generator(
        TrainSettings(model=str(folder / "generator")), trainer.compute, _EXPLANATION_TOKENS
    )
    return lambda rows: _explained(
        rationalize, write, rows, trainer.logits_on(selector, tokenizer, rows).argmax(1)
    )


LIREX = Method(
    lambda inputs, settings: Recipe(),
    lambda _: Needs("highlights", passes=3),
    trains=True,
    system=System(_train, _load),
)
METHODS = {"lirex": LIREX}
