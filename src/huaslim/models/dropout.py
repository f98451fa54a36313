"""Dropout whose masks are cut from a pool, since drawing them is slow on a CPU."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

_POOL_SIZE = 2**22


@cache
def _pool(rate: float, dtype: torch.dtype) -> Tensor:
    # A fixed seed: masks then depend on the step's seed alone, and a resumed run repeats them.
    kept = torch.rand(_POOL_SIZE, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return values
    size = values.numel()
    if not values.is_cpu or torch.compiler.is_compiling() or 2 * size > _POOL_SIZE:
        return functional.dropout(values, rate)
    start = int(torch.randint(_POOL_SIZE - size, ()))
    return values * _pool(rate, values.dtype)[start : start + size].view(values.shape)
