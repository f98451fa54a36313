"""InterpoLL (Korakakis et al. 2025): mix each easy row with a hard one of its class."""

import numpy as np

from huaslim.core.ragged import Array
from huaslim.methods.baselines.bias_models import bias_log_probabilities
from huaslim.methods.method import Materials, Method, Needs
from huaslim.methods.settings import MethodSettings
from huaslim.training.recipe import Objective, Recipe


def minority(log_probabilities: Array, labels: Array) -> Array:
    """The weak model's errors. A tie between classes that it cannot tell apart is none."""
    return np.asarray(log_probabilities[np.arange(len(labels)), labels] < log_probabilities.max(1))


def _build(materials: Materials, settings: MethodSettings) -> Recipe:
    weak = materials.once(bias_log_probabilities, settings.interpoll.model)
    objective = Objective(mixing=settings.interpoll.ratio)
    return Recipe(objective, minority=minority(weak, materials.tokens.labels))


INTERPOLL = Method(_build, lambda settings: Needs(bias=settings.interpoll.model, passes=2))
