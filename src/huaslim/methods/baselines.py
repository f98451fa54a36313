"""Plain fine-tuning, and the methods that train against a bias-only model."""

import numpy as np
from pydantic import Field
from scipy.special import log_softmax, softmax

from huaslim.core.arrays import Array
from huaslim.core.settings import BiasModel, MethodSettings, Section
from huaslim.methods.bias_models import bias_log_probabilities
from huaslim.methods.linear import bias_lift
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Objective, Recipe


def confidence_targets(teacher_logits: Array, in_gold: Array) -> Array:
    """Confidence regularisation (Utama et al. 2020): proportional to t^(1 - b_y)."""
    return np.asarray(softmax(log_softmax(teacher_logits, 1) * (1 - in_gold[:, None]), 1))


def needs_bias(settings: MethodSettings) -> Needs:
    return Needs(bias=settings.bias.model)


def bias_in_gold(inputs: TrainingInputs, settings: MethodSettings) -> Array:
    """b_y: the bias-only model's probability of each row's label."""
    bias = bias_log_probabilities(inputs, settings.bias.model)
    scaled = softmax(settings.bias.strength * bias, axis=1)
    return np.asarray(scaled[np.arange(len(scaled)), inputs.tokens.labels])


def _reweight(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    """HuaSLIM Eq. 10. Its authors divide by each batch's weights, which would cancel them in a
    batch of like rows. The mean over all rows is what that divisor comes to in random batches."""
    weights = 1 - bias_in_gold(inputs, settings)
    return Recipe(weights=weights / max(weights.mean(), 1e-12))


def beside_expert(bias: Array, settings: MethodSettings) -> Recipe:
    """A product of experts (HuaSLIM Eq. 11), from the expert's log probabilities."""
    if settings.balance:  # the prior is about to be added, and must not count twice
        bias = bias_lift(bias)
    return Recipe(offsets=settings.bias.strength * bias if settings.bias.strength else None)


def _product_of_experts(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    return beside_expert(bias_log_probabilities(inputs, settings.bias.model), settings)


def _confidence(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    return Recipe(targets=confidence_targets(inputs.teacher_logits, bias_in_gold(inputs, settings)))


class InterpollSettings(Section):
    key = "interpoll"

    model: BiasModel = "shallow"
    ratio: float = Field(default=0.5, gt=0, le=1)


def minority(log_probabilities: Array, labels: Array) -> Array:
    """The weak model's errors. A tie between classes that it cannot tell apart is none."""
    return np.asarray(log_probabilities[np.arange(len(labels)), labels] < log_probabilities.max(1))


def _interpoll(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    interpoll = InterpollSettings.read(settings)
    weak = bias_log_probabilities(inputs, interpoll.model)
    return Recipe(Objective(mixing=interpoll.ratio), minority=minority(weak, inputs.tokens.labels))


_FINETUNE = Method(lambda inputs, settings: Recipe())
METHODS = {
    "finetune": _FINETUNE,
    "prior": _FINETUNE.variant({"balance": True}),
    "reweight": Method(_reweight, needs_bias),
    "poe": Method(_product_of_experts, needs_bias),
    "confidence": Method(_confidence, needs_bias),
    "interpoll": Method(
        _interpoll, lambda settings: Needs(bias=InterpollSettings.read(settings).model, passes=2)
    ),
}
