"""Just Train Twice (Liu et al. 2021): the rows that a first model gets wrong count for more."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from huaslim.core.arrays import Array
from huaslim.core.settings import MethodSettings, Section
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Recipe


class JttSettings(Section):
    key = "jtt"

    epochs: float = Field(default=1, gt=0)  # of the first model, which must not fit every row
    weight: float = Field(default=6, ge=1)


def error_weights(wrong: Array, weight: float) -> Array:
    """With a mean of 1, so that the learning rate means what it did."""
    weights = np.where(wrong, weight, 1.0)
    return weights / weights.mean()


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    jtt, trainer, tokens = JttSettings.read(settings), inputs.trainer, inputs.tokens
    brief = replace(trainer, settings=trainer.settings.changed({"epochs": jtt.epochs}))
    first = brief.train(tokens, Recipe(), "the first model of jtt").classifier
    wrong = trainer.logits(first, tokens).argmax(1) != tokens.labels
    remark = f"The first model was wrong on {wrong.sum():,} rows."
    return Recipe(weights=error_weights(wrong, jtt.weight), remark=remark)


METHODS = {"jtt": Method(_build, lambda _: Needs(passes=2), trains=True)}
