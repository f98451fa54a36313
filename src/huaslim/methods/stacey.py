"""Attention supervised with explanations (Stacey, Belinkov and Rei 2022)."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from huaslim.attention.human import HumanAttention, shuffle_within_texts
from huaslim.core.arrays import Array, select
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import HumanSource, MethodSettings, Section
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.pretrained import load_config
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trainer

# The published weights are for a loss summed over a batch of 8; ours is a mean.
_BATCH = 8


class StaceySettings(Section):
    key = "stacey"

    source: HumanSource = "both"
    weight: float = Field(default=1.0, ge=0)  # times each variant's published weight
    heads: tuple[Annotated[int, Field(ge=0)], ...] = ()  # with none, they are selected
    select: tuple[HumanSource, ...] = ()  # the pipeline selects under these once, for all seeds


def supervising_heads(heads: tuple[int, ...], target: Array, weight: float) -> Recipe:
    objective = Objective(
        attention_loss="summed-squared", attention_weight=_BATCH * weight, attention_heads=heads
    )
    return Recipe(objective, attention=target)


def _existing(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    stacey = StaceySettings.read(settings)
    heads = stacey.heads or inputs.cached(selected_heads, stacey.source, stacey.weight)
    return supervising_heads(heads, inputs.people.weights(stacey.source), stacey.weight)


def _shuffled(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    recipe = _existing(inputs, settings)
    assert recipe.attention is not None
    target = shuffle_within_texts(recipe.attention, inputs.tokens, inputs.trainer.seed)
    return replace(recipe, attention=target)


def _extra_layer(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    stacey = StaceySettings.read(settings)
    weight = 1.4 * _BATCH * stacey.weight
    objective = Objective(
        head="sigmoid-layer", attention_loss="summed-squared", attention_weight=weight
    )
    return Recipe(objective, attention=inputs.people.weights(stacey.source))


def _pruthi_source(settings: MethodSettings) -> HumanSource:
    source = StaceySettings.read(settings).source
    return "highlights" if source == "both" else source


def _pruthi(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    weight = 0.01 * _BATCH * StaceySettings.read(settings).weight
    objective = Objective(attention_loss="kl", attention_weight=weight)
    return Recipe(objective, attention=inputs.people.weights(_pruthi_source(settings)))


def _needs_heads(settings: MethodSettings) -> Needs:
    stacey = StaceySettings.read(settings)
    return Needs(stacey.source, heads=None if stacey.heads else (stacey.source, stacey.weight))


_HEADS = Method(_existing, _needs_heads)
METHODS = {
    "stacey-heads": _HEADS,
    "stacey-explanations": _HEADS.variant({"stacey.source": "explanations"}),
    "stacey-highlights": _HEADS.variant({"stacey.source": "highlights"}),
    "stacey-layer": Method(
        _extra_layer,
        lambda settings: Needs(StaceySettings.read(settings).source, attention_layer=True),
    ),
    "stacey-pruthi": Method(_pruthi, lambda settings: Needs(_pruthi_source(settings))),
    "stacey-shuffled": Method(_shuffled, _needs_heads, reference="stacey-heads"),
}


_KEPT, _HELD_OUT = 3, 0.15


def trainings_to_select(config: Any) -> float:
    return float(config.num_attention_heads * (1 - _HELD_OUT))


def top_heads(accuracies: list[float]) -> tuple[int, ...]:
    """The best three, but at most half of them, or a small encoder would select nothing."""
    kept = min(_KEPT, max(len(accuracies) // 2, 1))
    return tuple(sorted(np.argsort(np.negative(accuracies), kind="stable")[:kept].tolist()))


def selected_heads(inputs: TrainingInputs, source: HumanSource, weight: float) -> tuple[int, ...]:
    return top_heads(
        head_accuracies(inputs.people, inputs.selection, inputs.trainer, source, weight)
    )


def head_accuracies(
    people: HumanAttention,
    selection: Tokens | None,
    trainer: Trainer,
    source: HumanSource,
    weight: float,
) -> list[float]:
    """Supervise each head alone. With no `selection` rows, some are held out of training."""
    examples, tokens, target = people.examples, people.tokens, people.weights(source)
    trainer = replace(trainer, seed=0)  # all the seeds of an encoder share one choice
    rows = np.arange(len(tokens))
    if not selection:
        held = holdout_mask(tokens.labels, related_groups(examples), _HELD_OUT, trainer.seed)
        if not held.any():
            raise HuaslimError("too few rows to select heads on. Name them with stacey.heads.")
        rows, selection = rows[~held], tokens.take(rows[held])
    accuracies = []
    for head in range(load_config(trainer.settings.model).num_attention_heads):
        recipe = supervising_heads((head,), target[select(tokens.bounds, rows)[0]], weight)
        model = trainer.train(tokens.take(rows), recipe, f"a trial of head {head}").classifier
        logits = trainer.logits(model, selection)
        accuracies.append(float((logits.argmax(1) == selection.labels).mean()))
    return accuracies
