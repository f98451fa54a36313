"""What a method is, and what it is given."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from huaslim.attention.degree import (
    TokenMass,
    degree_matrix,
    degree_table,
    example_beta,
    ranking_scores,
)
from huaslim.attention.human import HumanAttention
from huaslim.core.arrays import Array
from huaslim.core.settings import HumanSource, MethodSettings, Ranking, RankSettings
from huaslim.data.examples import Examples
from huaslim.methods.linear import class_prior
from huaslim.models.classifier import Classifier
from huaslim.models.inference import logits_and_attention
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trained, Trainer

Value = TypeVar("Value")
Rewrite = Callable[[Examples], Examples]


@dataclass
class TrainingInputs:
    """The training rows and what is known of them. A stage fills in what earlier stages saved,
    and anything else is computed when a method first asks for it."""

    examples: Examples
    tokenizer: Tokenizer
    tokens: Tokens
    trainer: Trainer
    people: HumanAttention
    teacher: Classifier | None = None
    selection: Tokens | None = None  # rows that may select heads, as none of them is reported
    known_bias: str = "shallow"  # the bias-only model that the setting `task` stands for
    known: dict[tuple[Any, ...], Any] = field(default_factory=dict)  # by function and arguments

    def cached(self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        """`function(self, *arguments)`, which several methods may ask for."""
        if (key := (function, *arguments)) not in self.known:
            self.known[key] = function(self, *arguments)
        result: Value = self.known[key]
        return result

    @property
    def teacher_logits(self) -> Array:
        return self.cached(teacher_output)[0]

    def beta(self, source: HumanSource, settings: RankSettings) -> Array:
        return example_beta(self.tokens, self.cached(ranked_tokens, source, settings), settings)

    def scores(self, ranking: Ranking, source: HumanSource, settings: RankSettings) -> Array:
        """[tokens, labels], for the tokens of `token_mass`."""
        mass = self.cached(token_mass, source)
        if ranking != "degree":
            return ranking_scores(mass, ranking, settings)
        table = self.cached(ranked_tokens, source, settings)
        return degree_matrix(table, mass.ids, self.tokens.classes)


def teacher_output(inputs: TrainingInputs) -> tuple[Array, Array]:
    """Its logits for each training row, and its attention on each token."""
    assert inputs.teacher
    return logits_and_attention(inputs.teacher, inputs.tokens, inputs.trainer.compute)


def token_mass(inputs: TrainingInputs, source: HumanSource) -> TokenMass:
    neural = inputs.cached(teacher_output)[1]
    return TokenMass.of(inputs.tokens, neural, inputs.people.weights(source))


def ranked_tokens(
    inputs: TrainingInputs, source: HumanSource, settings: RankSettings
) -> pd.DataFrame:
    mass = inputs.cached(token_mass, source)
    return degree_table(mass, settings, inputs.tokenizer, inputs.tokens.classes)


@dataclass(frozen=True)
class Needs:
    """What must be checked, prepared or counted before a method runs."""

    source: HumanSource | None = None
    bias: str | None = None  # the bias-only model
    heads: tuple[HumanSource, float] | None = None  # the source and weight to select them under
    ranking: bool = False  # by degree
    findings: bool = False  # of the audit
    passes: float = 1  # through the encoder, for each row
    attention_layer: bool = False

    def is_shallow(self, known_bias: str) -> bool:
        return (known_bias if self.bias == "task" else self.bias) == "shallow"


class System(NamedTuple):
    """Several models, of which the last reads what the others make of a row."""

    train: Callable[[TrainingInputs, MethodSettings, Path], Trained]  # it saves the others there
    load: Callable[[Path, Trainer, Tokenizer, Classifier], Rewrite]  # given the teacher


@dataclass(frozen=True)
class Method:
    build: Callable[[Any, MethodSettings], Recipe]  # from TrainingInputs
    needs: Callable[[MethodSettings], Needs] = lambda _: Needs()
    changes: Mapping[str, Any] = field(default_factory=dict)  # settings that this row overrides
    reference: str = "finetune"  # the row that it is compared with
    trains: bool = False  # if `build` trains a model, it runs in the student's own stage
    system: System | None = None  # in place of `build`

    def variant(self, changes: Mapping[str, Any], reference: str = "finetune") -> "Method":
        return replace(self, changes={**self.changes, **changes}, reference=reference)

    def needs_under(self, settings: MethodSettings) -> Needs:
        return self.needs(settings.changed(self.changes))

    def recipe(self, inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
        settings = settings.changed(self.changes)
        recipe = self.build(inputs, settings)
        if settings.balance and recipe.readout is None:
            return balanced(recipe, inputs.tokens)
        return recipe


def balanced(recipe: Recipe, tokens: Tokens) -> Recipe:
    """A product of experts with the class prior, so that the model need not learn it."""
    tokens = recipe.inputs or tokens
    prior = class_prior(tokens.labels, len(tokens.classes), recipe.weights)
    offsets = np.zeros((len(tokens), len(prior))) if recipe.offsets is None else recipe.offsets
    return replace(recipe, offsets=offsets + np.log(prior))
