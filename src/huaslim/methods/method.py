"""What a method is, and what it is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from huaslim.attention.degree import TokenMass, example_beta
from huaslim.attention.human import HumanAttention
from huaslim.core.arrays import Array
from huaslim.core.files import digest, source_checksum
from huaslim.core.settings import HumanSource, MethodSettings, RankSettings
from huaslim.data.examples import Examples
from huaslim.models.classifier import Classifier
from huaslim.models.frozen import FrozenEncoder, VectorStore, mean_pooled
from huaslim.models.inference import logits_and_attention
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.finder.experts import class_prior
from huaslim.shortcuts.finder.table import finder_beta

WINDOW_BUDGET = 2  # fine-tuning on whole texts reads this many times their first windows' tokens
Value = TypeVar("Value")
Result = TypeVar("Result", Array, dict[str, Any])


@dataclass
class TrainingInputs:
    """The training rows and what is known of them. A stage fills in what earlier stages saved,
    and anything else is computed when a method first asks for it."""

    examples: Examples
    tokenizer: Tokenizer
    tokens: Tokens
    trainer: Trainer
    people: HumanAttention
    findings: pd.DataFrame
    teacher: Classifier | None = None
    vectors: VectorStore = field(default_factory=VectorStore)
    heads: tuple[int, ...] = ()  # those that were selected for supervision
    masses: dict[HumanSource, TokenMass] = field(default_factory=dict)
    biases: dict[str, Array] = field(default_factory=dict)  # of the linear bias-only models
    # Given a key and a function, it may return an earlier run's result in place of calling it.
    reuse: Callable[[str, Callable[[], Any]], Any] = lambda _, compute: compute()
    _results: dict[Any, Any] = field(default_factory=dict)

    @cached_property
    def teacher_output(self) -> tuple[Array, Array]:
        """Its logits for each training row, and its attention on each token."""
        assert self.teacher
        return logits_and_attention(self.teacher, self.tokens, self.trainer.compute)

    @property
    def teacher_logits(self) -> Array:
        return self.teacher_output[0]

    @cached_property
    def frozen(self) -> FrozenEncoder:
        model = mean_pooled(self.trainer.settings.model, self.tokens.classes)
        return FrozenEncoder(model, self.tokenizer, self.trainer.compute, self.vectors)

    def token_mass(self, source: HumanSource) -> TokenMass:
        if source not in self.masses:
            neural, human = self.teacher_output[1], self.people.weights(source)
            self.masses[source] = TokenMass.of(self.tokens, neural, human)
        return self.masses[source]

    def beta(self, source: HumanSource, settings: RankSettings, top: int) -> Array:
        return self.cached(_beta, source, settings, top)

    def cached(self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        """`function(self, *arguments)`, which several methods may ask for."""
        if (function, arguments) not in self._results:
            self._results[function, arguments] = function(self, *arguments)
        result: Value = self._results[function, arguments]
        return result

    def once(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(self, *arguments)`, for what costs a training."""
        code = source_checksum(function.__code__.co_filename, "data", "shortcuts")
        rows = (self.examples.checksum, *map(self.examples.extras.get, ("group", "source")))
        key = f"{function.__name__}-{digest(code, rows, arguments)}"
        if key not in self._results:
            self._results[key] = self.reuse(key, lambda: function(self, *arguments))
        result: Result = self._results[key]
        return result


def _beta(inputs: TrainingInputs, source: HumanSource, settings: RankSettings, top: int) -> Array:
    if settings.finder == "meaning":
        return finder_beta(inputs.findings, inputs.examples, top)
    return example_beta(inputs.tokens, inputs.token_mass(source), settings, top)


@dataclass(frozen=True)
class Needs:
    """What must be checked, prepared or counted before a method runs."""

    source: HumanSource | None = None
    findings: bool = False
    bias: str | None = None  # the bias-only model
    passes: int = 1  # through the encoder, for each row
    heads: bool = False
    trials: bool = False
    attention_layer: bool = False
    is_system: bool = False  # of several models, which no one folder can hold


@dataclass(frozen=True)
class Method:
    build: Callable[[TrainingInputs, MethodSettings], Recipe]
    needs: Callable[[MethodSettings], Needs] = lambda _: Needs()
    changes: Mapping[str, Any] = field(default_factory=dict)  # settings that this row overrides
    reference: str = "finetune"  # the row that it is compared with

    def variant(self, reference: str, changes: Mapping[str, Any]) -> "Method":
        return replace(self, changes={**self.changes, **changes}, reference=reference)

    def needs_under(self, settings: MethodSettings) -> Needs:
        return self.needs(settings.changed(self.changes))

    def recipe(self, inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
        settings = settings.changed(self.changes)
        recipe = self.build(inputs, settings)
        return (
            balanced(recipe, inputs.tokens)
            if settings.balance and recipe.readout is None
            else recipe
        )


def balanced(recipe: Recipe, tokens: Tokens) -> Recipe:
    """A product of experts with the class prior, so that the model need not learn it."""
    tokens = recipe.inputs or tokens
    prior = class_prior(tokens.labels, len(tokens.classes), recipe.weights)
    offsets = np.zeros((len(tokens), len(prior))) if recipe.offsets is None else recipe.offsets
    return replace(recipe, offsets=offsets + np.log(prior))
