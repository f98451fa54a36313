"""Dropout whose masks are cut from a pool, since drawing them is slow on a CPU."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

_SMALL_POOL, _LARGE_POOL = 2**22, 2**24


@cache
def _pool(size: int, rate: float, dtype: torch.dtype) -> Tensor:
    # A fixed seed: masks then depend on the step's seed alone, and a resumed run repeats them.
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return values
    size = values.numel()
    if not values.is_cpu or torch.compiler.is_compiling() or 2 * size > _LARGE_POOL:
        return functional.dropout(values, rate)
    pool = _pool(_LARGE_POOL if 2 * size > _SMALL_POOL else _SMALL_POOL, rate, values.dtype)
    start = int(torch.randint(len(pool) - size, ()))
    return values * pool[start : start + size].view(values.shape)
