"""HuaSLIM (Ren and Xiong 2023): self-distillation with a temperature for each example."""

import numpy as np
from scipy.special import softmax

from huaslim.core.arrays import Array
from huaslim.core.settings import Head, MethodSettings
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Objective, Recipe


def soft_targets(teacher_output: Array, temperature: float, beta: Array) -> Array:
    """HuaSLIM Eq. 3. By Eq. 6 the teacher's output is probabilities, though logits are usual."""
    return np.asarray(softmax(teacher_output / (temperature + beta[:, None]), axis=1))


def mixed_targets(labels: Array, soft: Array, lambda_: float) -> Array:
    """HuaSLIM Eq. 7 is the cross-entropy against these."""
    return (1 - lambda_) * (labels[:, None] == np.arange(soft.shape[1])) + lambda_ * soft


def _beta(inputs: TrainingInputs, settings: MethodSettings) -> Array:
    if settings.distill.beta == "zero":
        return np.zeros(len(inputs.tokens))
    beta = inputs.beta(settings.human.source, settings.rank)
    if settings.distill.beta == "shuffled":
        return np.random.default_rng(inputs.trainer.seed).permutation(beta)
    return beta


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    distill, output = settings.distill, inputs.teacher_logits
    if distill.teacher_output == "probabilities":
        output = softmax(output, axis=1)
    soft = soft_targets(output, distill.temperature, _beta(inputs, settings))
    layer: Head = "pooler-layer" if distill.layer_pooler else "softmax-layer"
    return Recipe(
        Objective(
            head=layer if distill.attention_layer else "standard",
            layer_start=distill.layer_start,
            attention_weight=distill.attention_weight,
        ),
        targets=mixed_targets(inputs.tokens.labels, soft, distill.lambda_),
        attention=inputs.people.weights(settings.human.source),
    )


def _needs(settings: MethodSettings) -> Needs:
    return Needs(
        settings.human.source,
        findings=settings.rank.finder == "meaning",
        attention_layer=settings.distill.attention_layer,
    )


HUASLIM = Method(_build, _needs)
