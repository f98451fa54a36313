"""The losses: on existing heads, on an extra layer, and Pruthi's."""

from dataclasses import replace

from huaslim.core.ragged import Array
from huaslim.human.settings import HumanSource
from huaslim.human.sources import shuffle_within_texts
from huaslim.methods.method import Materials, Method, Needs
from huaslim.methods.settings import MethodSettings, StaceySettings
from huaslim.training.recipe import Objective, Recipe

# The published weights are for a loss summed over a batch of 8; ours is a mean.
_BATCH = 8


def supervising_heads(heads: tuple[int, ...], target: Array, settings: StaceySettings) -> Recipe:
    objective = Objective(
        attention_loss="summed-squared",
        attention_weight=1.0 * _BATCH * settings.weight,
        attention_heads=heads,
    )
    return Recipe(objective, attention=target)


def _existing(materials: Materials, settings: MethodSettings) -> Recipe:
    target = materials.human(settings.stacey.source)
    return supervising_heads(settings.stacey.heads or materials.heads, target, settings.stacey)


def _shuffled(materials: Materials, settings: MethodSettings) -> Recipe:
    recipe = _existing(materials, settings)
    assert recipe.attention is not None
    target = shuffle_within_texts(recipe.attention, materials.tokens, materials.seed)
    return replace(recipe, attention=target)


def _extra_layer(materials: Materials, settings: MethodSettings) -> Recipe:
    objective = Objective(
        head="sigmoid-layer",
        attention_loss="summed-squared",
        attention_weight=1.4 * _BATCH * settings.stacey.weight,
    )
    return Recipe(objective, attention=materials.human(settings.stacey.source))


def _pruthi_source(settings: MethodSettings) -> HumanSource:
    return "highlights" if settings.stacey.source == "both" else settings.stacey.source


def _pruthi(materials: Materials, settings: MethodSettings) -> Recipe:
    weight = 0.01 * _BATCH * settings.stacey.weight
    objective = Objective(attention_loss="kl", attention_weight=weight)
    return Recipe(objective, attention=materials.human(_pruthi_source(settings)))


def _needs_heads(settings: MethodSettings) -> Needs:
    return Needs(settings.stacey.source, heads=not settings.stacey.heads)


EXISTING_HEADS = Method(_existing, _needs_heads)
SHUFFLED = Method(_shuffled, _needs_heads, reference="stacey-heads")
EXTRA_LAYER = Method(_extra_layer, lambda s: Needs(s.stacey.source, attention_layer=True))
PRUTHI = Method(_pruthi, lambda settings: Needs(_pruthi_source(settings)))
