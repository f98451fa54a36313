"""How much of a bias-only model's signal a method leaves in what its student trains on."""

import numpy as np
import torch
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from huaslim.core.arrays import Array
from huaslim.models.recipe import Recipe


def margins(recipe: Recipe, gold: Array) -> Array:
    """How hard each row pulls an undecided student towards its gold label, which is one-hot.

    It is the gradient on that label's logit, less the others' mean. So soft targets, an expert's
    offsets and row weights are all measured as weights.
    """
    pull = gold if recipe.targets is None else recipe.targets
    if recipe.loss:
        pull = _own_pull(recipe, pull)
    elif recipe.offsets is not None:
        pull = pull - softmax(recipe.offsets, axis=1)
    margin = pull[gold] - (pull * ~gold).sum(1) / (gold.shape[1] - 1)
    return np.asarray(margin.clip(0) * (1 if recipe.weights is None else recipe.weights))


def _own_pull(recipe: Recipe, targets: Array) -> Array:
    assert recipe.loss
    offsets = np.zeros(targets.shape) + recipe.arrays.get("offsets", 0)
    logits = torch.tensor(offsets, requires_grad=True)
    values = {name: torch.tensor(array) for name, array in recipe.values.items()}
    loss = recipe.loss(logits, torch.tensor(targets, dtype=logits.dtype), **values).sum()
    return -torch.autograd.grad(loss, logits)[0].numpy()


def bias_left(recipe: Recipe, bias: Array, labels: Array) -> float:
    """The bias-only model's AUC on rows weighted by their margins, as a mean over the classes."""
    gold = labels[:, None] == np.arange(bias.shape[1])
    weights = margins(recipe, gold)
    if not (weights @ gold).all():  # a class has no weight at all
        return np.nan
    return float(roc_auc_score(gold, bias, sample_weight=weights))
