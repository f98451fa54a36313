"""Rows of tokens as padded tensors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from huaslim.core.arrays import Array
from huaslim.models.tokens import Tokens


def to_device(array: Array, device: torch.device) -> Tensor:
    """From pinned memory, the host need not wait for the GPU to finish its earlier work."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


class Batch(NamedTuple):
    ids: Tensor  # [batch, length]
    type_ids: Tensor
    mask: Tensor  # True at real tokens


@dataclass(frozen=True)
class Padding:
    """How some rows lie in a rectangle."""

    tokens: Tokens
    places: Array  # where each cell stands in the flat per-token arrays
    real: Array  # False at padding

    @classmethod
    def of(cls, tokens: Tokens, rows: Array, width: int | None = None) -> "Padding":
        starts = tokens.bounds[rows]
        lengths = tokens.bounds[rows + 1] - starts
        steps = np.arange(width or lengths.max())
        real = steps < lengths[:, None]
        return cls(tokens, np.where(real, starts[:, None] + steps, 0), real)

    def padded(self, values: Array, filler: int = 0) -> Array:
        return np.where(self.real, values[self.places], filler)

    def batch(self, pad_id: int, device: torch.device) -> Batch:
        ids = self.padded(self.tokens.ids, pad_id)
        type_ids = self.padded(self.tokens.type_ids)
        arrays = (ids.astype(np.int64), type_ids.astype(np.int64), self.real)
        return Batch(*(to_device(array, device) for array in arrays))
