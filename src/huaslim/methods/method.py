"""What a method is, and what it may ask for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.degree.almi import TokenMass
from huaslim.degree.settings import RankSettings
from huaslim.finder.experts import class_prior
from huaslim.human.settings import HumanSource
from huaslim.methods.settings import MethodSettings
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe

if TYPE_CHECKING:
    from huaslim.models.classifier import Classifier
    from huaslim.training.trainer import Trainer

Kept = TypeVar("Kept", Array, dict[str, Any])


class Materials(Protocol):
    """The training rows and what is known of them. Each part is made or read when first asked."""

    @property
    def examples(self) -> Examples: ...
    @property
    def tokens(self) -> Tokens: ...
    @property
    def tokenizer(self) -> Tokenizer: ...
    @property
    def seed(self) -> int: ...
    @property
    def trainer(self) -> "Trainer": ...
    @property
    def teacher(self) -> "Classifier": ...
    @property
    def teacher_logits(self) -> Array: ...
    @property
    def heads(self) -> tuple[int, ...]: ...
    @property
    def findings(self) -> pd.DataFrame: ...
    @property
    def frozen(self) -> Callable[[Tokens], Array]: ...
    def human(self, source: HumanSource) -> Array: ...
    def token_mass(self, source: HumanSource) -> TokenMass: ...
    def beta(self, source: HumanSource, settings: RankSettings) -> Array: ...
    def once(self, work: Callable[..., Kept], *arguments: Any) -> Kept:
        """`work(materials, *arguments)`, for what costs a training. Other runs may reuse it."""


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
    build: Callable[[Materials, MethodSettings], Recipe]
    needs: Callable[[MethodSettings], Needs] = lambda _: Needs()
    changes: Mapping[str, Any] = field(default_factory=dict)  # settings that this row overrides
    reference: str = "finetune"  # the row that it is compared with

    def variant(self, reference: str, changes: Mapping[str, Any]) -> "Method":
        return replace(self, changes={**self.changes, **changes}, reference=reference)

    def needs_under(self, settings: MethodSettings) -> Needs:
        return self.needs(settings.changed(self.changes))

    def recipe(self, materials: Materials, settings: MethodSettings) -> Recipe:
        settings = settings.changed(self.changes)
        recipe = self.build(materials, settings)
        return (
            balanced(recipe, materials.tokens)
            if settings.balance and recipe.readout is None
            else recipe
        )


def balanced(recipe: Recipe, tokens: Tokens) -> Recipe:
    """A product of experts with the class prior, so that the model need not learn it."""
    tokens = recipe.inputs or tokens
    prior = class_prior(tokens.labels, len(tokens.classes), recipe.weights)
    offsets = np.zeros((len(tokens), len(prior))) if recipe.offsets is None else recipe.offsets
    return replace(recipe, offsets=offsets + np.log(prior))
