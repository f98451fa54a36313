"""HuaSLIM's Table 3: mask the top tokens of a ranking in training, and retrain."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.core.ragged import Array
from huaslim.degree.ranking import ranking_scores
from huaslim.degree.settings import Ranking
from huaslim.methods.method import Materials, Method, Needs
from huaslim.methods.settings import MethodSettings
from huaslim.training.recipe import Recipe

_MATCH_WINDOW = 10


def matched_at_random(chosen: Array, counts: Array, seed: int) -> Array:
    """As many types, each drawn from the ten nearest in frequency to one of the chosen."""
    random = np.random.default_rng(seed)
    by_count = np.lexsort((random.random(len(counts)), -counts))
    windows = np.argsort(by_count) // _MATCH_WINDOW
    wanted = np.bincount(windows[chosen])
    drawn = [
        random.permutation(by_count[window * _MATCH_WINDOW :][:_MATCH_WINDOW])[:count]
        for window, count in enumerate(wanted)
    ]
    return np.concatenate(drawn)


def _build(
    ranking: Ranking, at_random: bool, materials: Materials, settings: MethodSettings
) -> Recipe:
    tokens, mask_id = materials.tokens, materials.tokenizer.mask_id
    if mask_id is None:
        raise HuaslimError("this tokenizer has no mask token. Choose another encoder or method.")
    mass = materials.token_mass(settings.human.source)
    count = math.ceil(settings.mask.share * len(mass.ids))
    scores = ranking_scores(mass, ranking, settings.rank.changed({"candidates": 2 * count})).max(1)
    # Where too few types have a degree, the neural ALMI fills the remaining places.
    fallback = ranking_scores(mass, "neural-almi", settings.rank).max(1)
    chosen = np.lexsort((-fallback, -scores))[:count]
    if at_random:
        chosen = matched_at_random(chosen, mass.counts.sum(1), materials.seed)
    masked = np.isin(tokens.ids, mass.ids[chosen]) & tokens.in_text
    return Recipe(inputs=replace(tokens, ids=np.where(masked, mask_id, tokens.ids)))


def masking(ranking: Ranking, *, at_random: bool = False) -> Method:
    return Method(partial(_build, ranking, at_random), lambda s: Needs(s.human.source))
