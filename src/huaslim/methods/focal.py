"""Debiased focal loss (Mahabadi, Belinkov and Henderson 2020)."""

from functools import partial

from pydantic import Field
from torch import Tensor

from huaslim.core.settings import MethodSettings, Section
from huaslim.methods.baselines import bias_in_gold, needs_bias
from huaslim.methods.method import Method, TrainingInputs
from huaslim.models.loss import soft_cross_entropy
from huaslim.models.recipe import Recipe


class FocalSettings(Section):
    key = "focal"

    gamma: float = Field(default=2.0, ge=0)


def focal_loss(logits: Tensor, targets: Tensor, in_gold: Tensor, gamma: float) -> Tensor:
    """(1 - b_y)^gamma x CE, from [batch, classes] twice and [batch], to [batch]."""
    return (1 - in_gold) ** gamma * soft_cross_entropy(logits, targets)


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    loss = partial(focal_loss, gamma=FocalSettings.read(settings).gamma)
    return Recipe(loss=loss, values={"in_gold": bias_in_gold(inputs, settings)})


METHODS = {"focal": Method(_build, needs_bias)}
