"""What each baseline does with the bias-only model."""

import numpy as np
from scipy.special import log_softmax, softmax

from huaslim.core.ragged import Array
from huaslim.methods.baselines.bias_models import bias_lift, bias_log_probabilities
from huaslim.methods.method import Materials, Method, Needs
from huaslim.methods.settings import MethodSettings
from huaslim.training.recipe import Recipe


def confidence_targets(teacher_logits: Array, bias_in_gold: Array) -> Array:
    """Confidence regularisation (Utama et al. 2020): proportional to t^(1 - b_y)."""
    return np.asarray(softmax(log_softmax(teacher_logits, 1) * (1 - bias_in_gold[:, None]), 1))


def _bias(materials: Materials, settings: MethodSettings) -> Array:
    return materials.once(bias_log_probabilities, settings.bias.model)


def _needs_bias(settings: MethodSettings) -> Needs:
    return Needs(bias=settings.bias.model)


def _bias_in_gold(materials: Materials, settings: MethodSettings) -> Array:
    scaled = softmax(settings.bias.strength * _bias(materials, settings), axis=1)
    return np.asarray(scaled[np.arange(len(scaled)), materials.tokens.labels])


def _reweight(materials: Materials, settings: MethodSettings) -> Recipe:
    """HuaSLIM Eq. 10. Its authors divide by each batch's weights, which would cancel them in a
    batch of like rows. The mean over all rows is what that divisor comes to in random batches."""
    weights = 1 - _bias_in_gold(materials, settings)
    return Recipe(weights=weights / max(weights.mean(), 1e-12))


def _product_of_experts(materials: Materials, settings: MethodSettings) -> Recipe:
    """HuaSLIM Eq. 11."""
    bias = _bias(materials, settings)
    if settings.balance:  # the prior is about to be added, and must not count twice
        bias = bias_lift(bias)
    return Recipe(offsets=settings.bias.strength * bias if settings.bias.strength else None)


def _confidence(materials: Materials, settings: MethodSettings) -> Recipe:
    bias_in_gold = _bias_in_gold(materials, settings)
    return Recipe(targets=confidence_targets(materials.teacher_logits, bias_in_gold))


FINETUNE = Method(lambda materials, settings: Recipe())
REWEIGHT = Method(_reweight, _needs_bias)
PRODUCT_OF_EXPERTS = Method(_product_of_experts, _needs_bias)
CONFIDENCE = Method(_confidence, _needs_bias)
