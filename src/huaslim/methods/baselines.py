"""Plain fine-tuning, and the methods that train against a bias-only model."""

import numpy as np
from scipy.special import log_softmax, softmax

from huaslim.core.arrays import Array
from huaslim.core.settings import MethodSettings
from huaslim.methods.bias_models import bias_log_probabilities
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Objective, Recipe
from huaslim.shortcuts.finder.experts import bias_lift


def confidence_targets(teacher_logits: Array, bias_in_gold: Array) -> Array:
    """Confidence regularisation (Utama et al. 2020): proportional to t^(1 - b_y)."""
    return np.asarray(softmax(log_softmax(teacher_logits, 1) * (1 - bias_in_gold[:, None]), 1))


def _bias(inputs: TrainingInputs, settings: MethodSettings) -> Array:
    return bias_log_probabilities(inputs, settings.bias.model)


def _needs_bias(settings: MethodSettings) -> Needs:
    return Needs(bias=settings.bias.model)


def _bias_in_gold(inputs: TrainingInputs, settings: MethodSettings) -> Array:
    scaled = softmax(settings.bias.strength * _bias(inputs, settings), axis=1)
    return np.asarray(scaled[np.arange(len(scaled)), inputs.tokens.labels])


def _reweight(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    """HuaSLIM Eq. 10. Its authors divide by each batch's weights, which would cancel them in a
    batch of like rows. The mean over all rows is what that divisor comes to in random batches."""
    weights = 1 - _bias_in_gold(inputs, settings)
    return Recipe(weights=weights / max(weights.mean(), 1e-12))


def beside_expert(bias: Array, settings: MethodSettings) -> Recipe:
    """A product of experts (HuaSLIM Eq. 11), from the expert's log probabilities."""
    if settings.balance:  # the prior is about to be added, and must not count twice
        bias = bias_lift(bias)
    return Recipe(offsets=settings.bias.strength * bias if settings.bias.strength else None)


def _confidence(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    bias_in_gold = _bias_in_gold(inputs, settings)
    return Recipe(targets=confidence_targets(inputs.teacher_logits, bias_in_gold))


FINETUNE = Method(lambda inputs, settings: Recipe())
REWEIGHT = Method(_reweight, _needs_bias)
PRODUCT_OF_EXPERTS = Method(lambda inputs, own: beside_expert(_bias(inputs, own), own), _needs_bias)
CONFIDENCE = Method(_confidence, _needs_bias)


def minority(log_probabilities: Array, labels: Array) -> Array:
    """The weak model's errors. A tie between classes that it cannot tell apart is none."""
    return np.asarray(log_probabilities[np.arange(len(labels)), labels] < log_probabilities.max(1))


def _interpoll(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    weak = bias_log_probabilities(inputs, settings.interpoll.model)
    objective = Objective(mixing=settings.interpoll.ratio)
    return Recipe(objective, minority=minority(weak, inputs.tokens.labels))


INTERPOLL = Method(_interpoll, lambda settings: Needs(bias=settings.interpoll.model, passes=2))
