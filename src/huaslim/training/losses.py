"""Losses for each example, in float32."""

import torch
from torch import Tensor


def soft_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """[batch, classes] to [batch]."""
    return -(targets * logits.float().log_softmax(-1)).sum(-1)


def interpolated(logits: Tensor, ratios: Tensor) -> Tensor:
    """InterpoLL, from the rows' logits and then their partners'. [2 x batch, classes] to half.

    The last layer is linear, so to mix the logits is to mix the pooled vectors.
    """
    own, partners = logits.chunk(2)
    return torch.lerp(own, partners, ratios.unsqueeze(1))


def mean_squared(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """HuaSLIM Eq. 8, over real tokens. [batch, heads, length] against [batch, length]."""
    return summed_squared(attention, target, mask) / mask.sum(-1).clamp_min(1)


def summed_squared(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """Stacey et al.: summed over tokens, averaged over heads."""
    errors = (attention.float() - target.unsqueeze(1)) ** 2
    return (errors * mask.unsqueeze(1)).sum(-1).mean(-1)


def kl_divergence(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """The Pruthi-adapted loss: KL(target || mean head), with the target's zeros raised to 1e-4."""
    target = target.clamp_min(1e-4)
    log_attention = torch.log(attention.float().mean(1).clamp_min(1e-12))
    return (target * (target.log() - log_attention) * mask).sum(-1)


def tag_entropy(attention: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """For a tagger: binary cross-entropy, averaged over real tokens."""
    each = torch.nn.functional.binary_cross_entropy(attention[:, 0], target, reduction="none")
    return (each * mask).sum(-1) / mask.sum(-1).clamp_min(1)


ATTENTION_LOSSES = {
    "tags": tag_entropy,
    "mean-squared": mean_squared,
    "summed-squared": summed_squared,
    "kl": kl_divergence,
}
