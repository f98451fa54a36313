"""HuaSLIM (Ren and Xiong 2023): self-distillation with a temperature for each example."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product, starmap
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import softmax

from huaslim.core.arrays import Array
from huaslim.core.settings import Head, LayerStart, MethodSettings, Section
from huaslim.methods.bias_left import NO_BIAS, bias_meter
from huaslim.methods.bias_models import linear_bias_of
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.recipe import Objective, Recipe

_FITTED_LOGIT = 8.0  # the gold label then has a probability of 0.999 or so
# The paper gives no T, lambda or N. Of doses that do equally well, the first and mildest is taken.
_DOSES = ((1, 0.6, 0.4, 0.25, 0.15, 0.1, 0.05), (0.8, 1), (5, 10, 25, 50, 100))


class DistillSettings(Section):
    key = "distill"

    teacher: Literal["trained", "fitted"] = "trained"
    teacher_output: Literal["probabilities", "logits"] = "probabilities"
    # With none, each is chosen to leave the least bias in the targets.
    temperature: float | None = Field(default=None, gt=0)
    lambda_: float | None = Field(default=None, ge=0, le=1, alias="lambda")
    beta: Literal["degree", "zero", "shuffled", "bias"] = "degree"
    attention_layer: bool = True
    layer_start: LayerStart = "first-token"
    layer_pooler: bool = False
    attention_weight: float = Field(default=1.0, ge=0)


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


def _teacher_output(inputs: TrainingInputs, distill: DistillSettings) -> Array:
    if distill.teacher == "fitted":
        logits = _FITTED_LOGIT * np.eye(len(inputs.tokens.classes))[inputs.tokens.labels]
    else:
        logits = inputs.teacher_logits
    return logits if distill.teacher_output == "logits" else softmax(logits, axis=1)


def _beta(inputs: TrainingInputs, settings: MethodSettings, dose: Dose) -> Array:
    labels, kind = inputs.tokens.labels, DistillSettings.read(settings).beta
    if kind == "zero":
        return np.zeros(len(labels))
    if kind == "bias":  # T + beta is then T / (1 - b_y)
        in_gold = np.exp(linear_bias_of(inputs, settings.bias.model))[range(len(labels)), labels]
        return np.asarray(dose.temperature * in_gold / (1 - in_gold).clip(np.finfo(float).eps))
    beta = inputs.beta(settings.human.source, settings.rank, dose.top)
    return (
        np.random.default_rng(inputs.trainer.seed).permutation(beta) if kind == "shuffled" else beta
    )


def _dosed(inputs: TrainingInputs, settings: MethodSettings, dose: Dose) -> Recipe:
    beta = _beta(inputs, settings, dose)
    soft = soft_targets(
        _teacher_output(inputs, DistillSettings.read(settings)), dose.temperature, beta
    )
    targets = mixed_targets(inputs.tokens.labels, soft, dose.lambda_)
    return Recipe(targets=targets, values={"beta": beta})


def _choose_dose(inputs: TrainingInputs, settings: MethodSettings) -> Dose:
    """What the settings leave open is chosen to leave the least bias in the targets."""
    distill = DistillSettings.read(settings)
    given = (distill.temperature, distill.lambda_, settings.rank.top)
    axes = (axis if own is None else [own] for own, axis in zip(given, _DOSES, strict=True))
    doses = list(starmap(Dose, product(*axes)))
    if len(doses) == 1:
        return doses[0]
    left = bias_meter(linear_bias_of(inputs, settings.bias.model), inputs.tokens.labels)
    found = np.array([left(_dosed(inputs, settings, dose)) for dose in doses])
    return doses[int(np.nan_to_num(np.abs(found - NO_BIAS), nan=np.inf).argmin())]


def _whole(settings: MethodSettings) -> MethodSettings:
    """With the ablations undone. They keep the whole method's dose, so that one thing changes."""
    beta = "bias" if DistillSettings.read(settings).beta == "bias" else "degree"
    undone = {"rank.association": "almi", "rank.against_human": True, "distill.beta": beta}
    return settings.changed(
        undone | {"distill.attention_layer": True, "distill.attention_weight": 1}
    )


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    distill, dose = DistillSettings.read(settings), inputs.cached(_choose_dose, _whole(settings))
    layer: Head = "pooler-layer" if distill.layer_pooler else "softmax-layer"
    top = f", N = {dose.top}" if distill.beta in ("degree", "shuffled") else ""
    return replace(
        _dosed(inputs, settings, dose),
        objective=Objective(
            head=layer if distill.attention_layer else "standard",
            layer_start=distill.layer_start,
            attention_weight=distill.attention_weight,
        ),
        attention=inputs.people.weights(settings.human.source),
        remark=f"T = {dose.temperature:g}, lambda = {dose.lambda_:g}{top}.",
    )


def _needs(settings: MethodSettings) -> Needs:
    return Needs(
        settings.human.source,
        findings=settings.rank.finder == "meaning",
        attention_layer=DistillSettings.read(settings).attention_layer,
    )


HUASLIM = Method(_build, _needs)
_LITERAL = {"human.source": "piece-gaze", "rank.candidates": None, "rank.by_label": False}
_LITERAL |= {"distill.layer_pooler": False, "distill.teacher_output": "probabilities"}
_MILD = {"distill.temperature": 1, "distill.lambda": 0.8, "rank.top": 50}
_FITTED = {"distill.teacher": "fitted"}
# At this T a row's margin is nearly 1 - b_y, as in re-weighting, and still large enough to learn.
_BIAS_BETA = {"distill.beta": "bias", "distill.temperature": 0.3, "distill.lambda": 1}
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
    "mild-dose": _MILD,
    "fitted-teacher": _FITTED,
    "fitted-teacher-mild-dose": _FITTED | _MILD,
    "bias-beta": _BIAS_BETA,
    "fitted-teacher-bias-beta": _FITTED | _BIAS_BETA,
}
METHODS = {"huaslim": HUASLIM, "huaslim-literal": HUASLIM.variant(_LITERAL)}
METHODS |= {name: HUASLIM.variant(changes, "huaslim") for name, changes in _CHANGED.items()}
