"""HuaSLIM's Table 3: mask the top tokens of a ranking in training, and retrain."""

import math
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from pydantic import Field

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import MethodSettings, Ranking, Section
from huaslim.methods.method import Method, Needs, TrainingInputs, balanced, token_mass
from huaslim.models.recipe import Recipe

_MATCH_WINDOW = 10


class MaskSettings(Section):
    key = "mask"

    share: float = Field(default=0.05, gt=0, lt=1)
    of: Literal["occurrences", "types"] = "occurrences"


def matched_at_random(order: Array, counts: Array, seed: int) -> Array:
    """For each type, another that is drawn from the ten nearest in frequency."""
    random = np.random.default_rng(seed)
    by_count = np.lexsort((random.random(len(counts)), -counts))
    shuffled = np.lexsort((random.random(len(counts)), np.arange(len(counts)) // _MATCH_WINDOW))
    return np.asarray(by_count[shuffled][np.argsort(by_count)[order]])


def first_occurrences(places: Array, budget: int, seed: int) -> Array:
    """The `budget` occurrences whose types rank first. The last type is masked in part."""
    return np.lexsort((np.random.default_rng(seed).random(len(places)), places))[:budget]


def _build(
    ranking: Ranking, at_random: bool, inputs: TrainingInputs, settings: MethodSettings
) -> Recipe:
    tokens, mask_id, masking = inputs.tokens, inputs.tokenizer.mask_id, MaskSettings.read(settings)
    if mask_id is None:
        raise HuaslimError("this tokenizer has no mask token. Choose another encoder or method.")
    source, rank = settings.human.source, settings.rank
    mass = inputs.cached(token_mass, source)
    types, by_types = math.ceil(masking.share * len(mass.ids)), masking.of == "types"
    rank = rank.changed({"candidates": 2 * types}) if by_types else rank
    # Where too few types have a degree, the neural ALMI fills the remaining places.
    scores = [inputs.scores(name, source, rank).max(1) for name in ("neural-almi", ranking)]
    order = np.lexsort(np.negative(scores))
    if at_random:
        order = matched_at_random(order, mass.counts.sum(1), inputs.trainer.seed)
    place_of = np.zeros(tokens.ids.max() + 1, dtype=int)
    text = np.flatnonzero(tokens.in_text)
    place_of[mass.ids[order]] = np.arange(len(order))
    places, ids = place_of[tokens.ids[text]], tokens.ids.copy()
    budget = (places < types).sum() if by_types else round(masking.share * len(text))
    ids[text[first_occurrences(places, int(budget), inputs.trainer.seed)]] = mask_id
    recipe = Recipe(inputs=replace(tokens, ids=ids))
    # A model that has lost evidence falls back on the class prior, which would hide the effect.
    return recipe if by_types or settings.balance else balanced(recipe, tokens)


def _masking(ranking: Ranking, *, at_random: bool = False) -> Method:
    build = partial(_build, ranking, at_random)
    return Method(
        build,
        lambda settings: Needs(settings.human.source, ranking=ranking == "degree"),
        reference="prior",
    )


METHODS = {f"mask-{ranking}": _masking(ranking) for ranking in get_args(Ranking)}
METHODS["mask-random"] = _masking("degree", at_random=True)
