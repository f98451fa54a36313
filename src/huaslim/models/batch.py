"""Rows of tokens as padded tensors."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from huaslim.core.ragged import Array
from huaslim.tokens.tokens import Tokens


def to_device(array: Array, device: torch.device) -> Tensor:
    """From pinned memory, the host need not wait for the GPU to finish its earlier work."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@dataclass(frozen=True)
class Batch:
    ids: Tensor  # [batch, length]
    type_ids: Tensor
    mask: Tensor  # True at real tokens
    places: Array  # where each cell stands in the flat per-token arrays
    real: Array  # `mask` on the host

    @classmethod
    def of(cls, tokens: Tokens, rows: Array, pad_id: int, device: torch.device) -> "Batch":
        starts = tokens.bounds[rows]
        lengths = tokens.bounds[rows + 1] - starts
        steps = np.arange(lengths.max())
        real = steps < lengths[:, None]
        places = np.where(real, starts[:, None] + steps, 0)
        ids = np.where(real, tokens.ids[places], pad_id).astype(np.int64)
        type_ids = np.where(real, tokens.type_ids[places], 0).astype(np.int64)
        tensors = [to_device(array, device) for array in (ids, type_ids, real)]
        return cls(tensors[0], tensors[1], tensors[2], places, real)

    def padded(self, values: Array) -> Tensor:
        """Flat per-token values in the batch's shape, with 0 at padding."""
        return to_device((values[self.places] * self.real).astype(np.float32), self.ids.device)
