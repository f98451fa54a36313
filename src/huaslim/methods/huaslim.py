"""HuaSLIM (Ren and Xiong 2023): self-distillation with a temperature for each example."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field
from scipy.special import softmax

from huaslim.core.arrays import Array
from huaslim.core.settings import Head, LayerStart, MethodSettings, Section
from huaslim.methods.bias_models import linear_bias_of
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Objective, Recipe

_FITTED_LOGIT = 8.0  # the gold label then has a probability of 0.999 or so


class DistillSettings(Section):
    key = "distill"

    teacher: Literal["trained", "fitted"] = "trained"
    teacher_output: Literal["logits", "probabilities"] = "logits"
    temperature: float = Field(default=1.0, gt=0)
    lambda_: float = Field(default=0.8, ge=0, le=1, alias="lambda")
    beta: Literal["degree", "zero", "shuffled", "bias"] = "degree"
    attention_layer: bool = True
    layer_start: LayerStart = "first-token"
    layer_pooler: bool = False
    attention_weight: float = Field(default=1.0, ge=0)


def soft_targets(teacher_output: Array, temperature: float, beta: Array) -> Array:
    """HuaSLIM Eq. 3. By Eq. 6 the teacher's output is probabilities, though logits are usual."""
    return np.asarray(softmax(teacher_output / (temperature + beta[:, None]), axis=1))


def mixed_targets(labels: Array, soft: Array, lambda_: float) -> Array:
    """HuaSLIM Eq. 7 is the cross-entropy against these."""
    return (1 - lambda_) * (labels[:, None] == np.arange(soft.shape[1])) + lambda_ * soft


def _teacher_output(inputs: TrainingInputs, distill: DistillSettings) -> Array:
    if distill.teacher == "fitted":
        logits = _FITTED_LOGIT * np.eye(len(inputs.tokens.classes))[inputs.tokens.labels]
    else:
        logits = inputs.teacher_logits
    return logits if distill.teacher_output == "logits" else softmax(logits, axis=1)


def _beta(inputs: TrainingInputs, settings: MethodSettings) -> Array:
    labels, distill = inputs.tokens.labels, DistillSettings.read(settings)
    if distill.beta == "zero":
        return np.zeros(len(labels))
    if distill.beta == "bias":  # T + beta is then T / (1 - b_y)
        in_gold = np.exp(linear_bias_of(inputs, settings.bias.model))[range(len(labels)), labels]
        return np.asarray(distill.temperature * in_gold / (1 - in_gold).clip(np.finfo(float).eps))
    beta = inputs.beta(settings.human.source, settings.rank)
    if distill.beta == "shuffled":
        return np.random.default_rng(inputs.trainer.seed).permutation(beta)
    return beta


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    distill, beta = DistillSettings.read(settings), _beta(inputs, settings)
    soft = soft_targets(_teacher_output(inputs, distill), distill.temperature, beta)
    layer: Head = "pooler-layer" if distill.layer_pooler else "softmax-layer"
    top = f", N = {settings.rank.top}" if distill.beta in ("degree", "shuffled") else ""
    return Recipe(
        Objective(
            head=layer if distill.attention_layer else "standard",
            layer_start=distill.layer_start,
            attention_weight=distill.attention_weight,
        ),
        targets=mixed_targets(inputs.tokens.labels, soft, distill.lambda_),
        attention=inputs.people.weights(settings.human.source),
        values={"beta": beta},
        remark=f"T = {distill.temperature:g}, lambda = {distill.lambda_:g}{top}.",
    )


def _needs(settings: MethodSettings) -> Needs:
    return Needs(
        settings.human.source,
        ranking=settings.rank.finder == "degree",
        findings=settings.rank.finder == "meaning",
        attention_layer=DistillSettings.read(settings).attention_layer,
    )


HUASLIM = Method(_build, _needs)
_PROBABILITIES = {"distill.teacher_output": "probabilities"}
_LITERAL = {"rank.degree": "ratio", "rank.candidates": None, "rank.by_label": False}
_LITERAL |= {"human.source": "piece-gaze", "distill.layer_pooler": False, **_PROBABILITIES}
_FITTED = {"distill.teacher": "fitted"}
# At this T a row's margin is nearly 1 - b_y, as in re-weighting, and still large enough to learn.
_BIAS_BETA = {"distill.beta": "bias", "distill.temperature": 0.3, "distill.lambda": 1}
_BIAS_BETA |= _PROBABILITIES
_CHANGED: dict[str, Mapping[str, Any]] = {
    # The paper's ablations
    "no-lexical-bias": {"rank.association": "attention"},
    "no-model-bias": {"rank.association": "lmi"},
    "no-identification": {"rank.against_human": False},
    "no-dynamic-temperature": {"distill.beta": "zero"},
    "no-attention-layer": {"distill.attention_layer": False},
    "no-attention-loss": {"distill.attention_weight": 0},
    # Controls that the paper lacks
    "shuffled-beta": {"distill.beta": "shuffled"},
    "length-for-gaze": {"human.source": "length"},
    "uniform-for-gaze": {"human.source": "uniform"},
    "hard-labels": {"distill.lambda": 0},
    "mild-dose": _PROBABILITIES,
    "fitted-teacher": _FITTED,
    "bias-beta": _BIAS_BETA,
    "fitted-teacher-bias-beta": _FITTED | _BIAS_BETA,
}
METHODS = {"huaslim": HUASLIM, "huaslim-literal": HUASLIM.variant(_LITERAL)}
METHODS |= {name: HUASLIM.variant(changes, "huaslim") for name, changes in _CHANGED.items()}
