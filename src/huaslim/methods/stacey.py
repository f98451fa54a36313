"""Attention supervised with explanations (Stacey, Belinkov and Rei 2022)."""

from dataclasses import replace
from typing import Any

import numpy as np

from huaslim.attention.human import HumanAttention, shuffle_within_texts
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import HumanSource, MethodSettings, StaceySettings
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.methods.method import Method, Needs, TrainingInputs
from huaslim.models.pretrained import load_config
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trainer

# The published weights are for a loss summed over a batch of 8; ours is a mean.
_BATCH = 8


def supervising_heads(heads: tuple[int, ...], target: Array, settings: StaceySettings) -> Recipe:
    objective = Objective(
        attention_loss="summed-squared",
        attention_weight=1.0 * _BATCH * settings.weight,
        attention_heads=heads,
    )
    return Recipe(objective, attention=target)


def _existing(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    target = inputs.people.weights(settings.stacey.source)
    return supervising_heads(settings.stacey.heads or inputs.heads, target, settings.stacey)


def _shuffled(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    recipe = _existing(inputs, settings)
    assert recipe.attention is not None
    target = shuffle_within_texts(recipe.attention, inputs.tokens, inputs.trainer.seed)
    return replace(recipe, attention=target)


def _extra_layer(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    objective = Objective(
        head="sigmoid-layer",
        attention_loss="summed-squared",
        attention_weight=1.4 * _BATCH * settings.stacey.weight,
    )
    return Recipe(objective, attention=inputs.people.weights(settings.stacey.source))


def _pruthi_source(settings: MethodSettings) -> HumanSource:
    return "highlights" if settings.stacey.source == "both" else settings.stacey.source


def _pruthi(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    weight = 0.01 * _BATCH * settings.stacey.weight
    objective = Objective(attention_loss="kl", attention_weight=weight)
    return Recipe(objective, attention=inputs.people.weights(_pruthi_source(settings)))


def _needs_heads(settings: MethodSettings) -> Needs:
    return Needs(settings.stacey.source, heads=not settings.stacey.heads)


EXISTING_HEADS = Method(_existing, _needs_heads)
SHUFFLED = Method(_shuffled, _needs_heads, reference="stacey-heads")
EXTRA_LAYER = Method(_extra_layer, lambda s: Needs(s.stacey.source, attention_layer=True))
PRUTHI = Method(_pruthi, lambda settings: Needs(_pruthi_source(settings)))


_KEPT, _HELD_OUT = 3, 0.15


def trainings_to_select(config: Any) -> float:
    return float(config.num_attention_heads * (1 - _HELD_OUT))


def top_heads(accuracies: list[float]) -> tuple[int, ...]:
    """The best three, but at most half of them, or a small encoder would select nothing."""
    kept = min(_KEPT, max(len(accuracies) // 2, 1))
    return tuple(sorted(np.argsort(np.negative(accuracies), kind="stable")[:kept].tolist()))


def head_accuracies(
    people: HumanAttention, selection: Tokens | None, trainer: Trainer, settings: StaceySettings
) -> list[float]:
    """Supervise each head alone. With no `selection` rows, some are held out of training."""
    examples, tokens, target = people.examples, people.tokens, people.weights(settings.source)
    trainer = replace(trainer, seed=0)  # all the seeds of an encoder share one choice
    rows = np.arange(len(tokens))
    if selection is None:
        held = holdout_mask(tokens.labels, related_groups(examples), _HELD_OUT, trainer.seed)
        if not held.any():
            raise HuaslimError("too few rows to select heads on. Name them with stacey.heads.")
        rows, selection = rows[~held], tokens.take(rows[held])
    accuracies = []
    for head in range(load_config(trainer.settings.model).num_attention_heads):
        recipe = supervising_heads((head,), target, settings).take(rows, tokens)
        model = trainer.train(tokens.take(rows), recipe, f"a trial of head {head}").classifier
        logits = trainer.logits(model, selection)
        accuracies.append(float((logits.argmax(1) == selection.labels).mean()))
    return accuracies
