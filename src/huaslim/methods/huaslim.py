"""HuaSLIM (Ren and Xiong 2023): self-distillation with a temperature for each example."""

from itertools import product, starmap
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from huaslim.core.arrays import Array
from huaslim.core.settings import Head, MethodSettings
from huaslim.methods.bias_left import NO_BIAS, bias_meter
from huaslim.methods.bias_models import linear_bias_of
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Objective, Recipe

_FITTED_LOGIT = 8.0  # the gold label then has a probability of 0.999 or so
# The paper gives no T, lambda or N. Of doses that do equally well, the first and mildest is taken.
_DOSES = ((1, 0.6, 0.4, 0.25, 0.15, 0.1, 0.05), (0.8, 1), (5, 10, 25, 50, 100))


class Dose(NamedTuple):
    temperature: float
    lambda_: float
    top: int


def soft_targets(teacher_output: Array, temperature: float, beta: Array) -> Array:
    """HuaSLIM Eq. 3. By Eq. 6 the teacher's output is probabilities, though logits are usual."""
    return np.asarray(softmax(teacher_output / (temperature + beta[:, None]), axis=1))


def mixed_targets(labels: Array, soft: Array, lambda_: float) -> Array:
    """HuaSLIM Eq. 7 is the cross-entropy against these."""
    return (1 - lambda_) * (labels[:, None] == np.arange(soft.shape[1])) + lambda_ * soft


def _teacher_output(inputs: TrainingInputs, settings: MethodSettings) -> Array:
    if settings.distill.teacher == "fitted":
        logits = _FITTED_LOGIT * np.eye(len(inputs.tokens.classes))[inputs.tokens.labels]
    else:
        logits = inputs.teacher_logits
    return logits if settings.distill.teacher_output == "logits" else softmax(logits, axis=1)


def _beta(inputs: TrainingInputs, settings: MethodSettings, dose: Dose) -> Array:
    labels = inputs.tokens.labels
    if settings.distill.beta == "zero":
        return np.zeros(len(labels))
    if settings.distill.beta == "bias":  # T + beta is then T / (1 - b_y)
        in_gold = np.exp(linear_bias_of(inputs, settings.bias.model))[range(len(labels)), labels]
        return np.asarray(dose.temperature * in_gold / (1 - in_gold).clip(np.finfo(float).eps))
    beta = inputs.beta(settings.human.source, settings.rank, dose.top)
    if settings.distill.beta == "shuffled":
        return np.random.default_rng(inputs.trainer.seed).permutation(beta)
    return beta


def _targets(inputs: TrainingInputs, settings: MethodSettings, dose: Dose) -> Array:
    output, beta = _teacher_output(inputs, settings), _beta(inputs, settings, dose)
    soft = soft_targets(output, dose.temperature, beta)
    return mixed_targets(inputs.tokens.labels, soft, dose.lambda_)


def _choose_dose(inputs: TrainingInputs, settings: MethodSettings) -> Dose:
    """What the settings leave open is chosen to leave the least bias in the targets."""
    given = (settings.distill.temperature, settings.distill.lambda_, settings.rank.top)
    axes = (axis if own is None else [own] for own, axis in zip(given, _DOSES, strict=True))
    doses = list(starmap(Dose, product(*axes)))
    if len(doses) == 1:
        return doses[0]
    left = bias_meter(linear_bias_of(inputs, settings.bias.model), inputs.tokens.labels)
    found = np.array([left(Recipe(targets=_targets(inputs, settings, dose))) for dose in doses])
    return doses[int(np.nan_to_num(np.abs(found - NO_BIAS), nan=np.inf).argmin())]


def _whole(settings: MethodSettings) -> MethodSettings:
    """With the ablations undone. They keep the whole method's dose, so that one thing changes."""
    beta = "bias" if settings.distill.beta == "bias" else "degree"
    changes = {"rank.association": "almi", "rank.against_human": True, "distill.beta": beta}
    return settings.changed(
        changes | {"distill.attention_layer": True, "distill.attention_weight": 1}
    )


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    distill, dose = settings.distill, inputs.cached(_choose_dose, _whole(settings))
    layer: Head = "pooler-layer" if distill.layer_pooler else "softmax-layer"
    top = f", N = {dose.top}" if distill.beta in ("degree", "shuffled") else ""
    return Recipe(
        Objective(
            head=layer if distill.attention_layer else "standard",
            layer_start=distill.layer_start,
            attention_weight=distill.attention_weight,
        ),
        targets=_targets(inputs, settings, dose),
        attention=inputs.people.weights(settings.human.source),
        remark=f"T = {dose.temperature:g}, lambda = {dose.lambda_:g}{top}.",
    )


def _needs(settings: MethodSettings) -> Needs:
    return Needs(
        settings.human.source,
        findings=settings.rank.finder == "meaning",
        attention_layer=settings.distill.attention_layer,
    )


HUASLIM = Method(_build, _needs)
