"""What a method is, and what it may ask for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.human.sources import HumanAttention
from huaslim.methods.settings import MethodSettings
from huaslim.shortcuts.experts import class_prior
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe


@dataclass
class Materials:
    """The training rows, and whichever of the rest the methods' needs name."""

    examples: Examples
    tokens: Tokens
    tokenizer: Tokenizer
    seed: int
    human: HumanAttention  # need: a source's name
    teacher_logits: Array = field(init=False)  # need: teacher
    teacher_attention: Array = field(init=False)  # need: teacher
    bias: Array = field(init=False)  # need: bias; log probabilities [rows, classes]
    findings: pd.DataFrame = field(init=False)  # need: findings
    strength: float = field(init=False)  # need: strength
    tried: Recipe | None = None  # need: strength; a finished recipe that the search has checked
    heads: tuple[int, ...] = field(init=False)  # need: heads
    betas: dict[Any, Array] = field(default_factory=dict)  # those already worked out


def needing(*needs: str) -> Callable[[MethodSettings], set[str]]:
    return lambda _: set(needs)


@dataclass(frozen=True)
class Method:
    build: Callable[[Materials, MethodSettings], Recipe]
    needs: Callable[[MethodSettings], set[str]] = field(default_factory=needing)
    changes: Mapping[str, Any] = field(default_factory=dict)  # settings that this row overrides
    reference: str = "finetune"  # the row that it is compared with

    def variant(self, reference: str, changes: Mapping[str, Any]) -> "Method":
        return replace(self, changes={**self.changes, **changes}, reference=reference)

    def needs_under(self, settings: MethodSettings) -> set[str]:
        return self.needs(settings.changed(self.changes))

    def recipe(self, materials: Materials, settings: MethodSettings) -> Recipe:
        settings = settings.changed(self.changes)
        recipe = self.build(materials, settings)
        if not settings.balance or recipe is materials.tried:
            return recipe
        return balanced(recipe, materials.tokens)


def balanced(recipe: Recipe, tokens: Tokens) -> Recipe:
    """A product of experts with the class prior, so that the model need not learn it."""
    prior = class_prior(tokens.labels, len(tokens.classes), recipe.weights)
    offsets = np.zeros((len(tokens), len(prior))) if recipe.offsets is None else recipe.offsets
    return replace(recipe, offsets=offsets + np.log(prior))
