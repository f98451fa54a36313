"""Logits for a batch whose rows differ in length, without computing most of its padding."""

from typing import Any

import torch
from torch import Tensor

from huaslim.models.batch import Batch

_PIECES = 6  # more would trim little, and leave the matrix products too small to run well


def logits_in_pieces(model: Any, batch: Batch) -> Tensor:
    """It reads the lengths back, so it is for a CPU."""
    lengths = batch.mask.sum(1)
    order = lengths.argsort(stable=True)
    pieces = (
        Batch(*(tensor[rows, : lengths[rows].max()] for tensor in batch))
        for rows in order.chunk(_PIECES)
    )
    return torch.cat([model(piece).logits for piece in pieces])[order.argsort()]
