"""Rows of unequal length, held as one flat array and the bounds of each row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def bounds_of(lengths: ArrayLike) -> Array:
    return np.concatenate([[0], np.cumsum(np.asarray(lengths), dtype=np.int64)]).astype(np.int64)


def row_of_each(bounds: Array) -> Array:
    """For each flat position, the row that holds it."""
    return np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))


def select(bounds: Array, rows: Array) -> tuple[Array, Array]:
    """The flat positions of some rows, and the bounds that they have among themselves."""
    lengths = bounds[rows + 1] - bounds[rows]
    new_bounds = bounds_of(lengths)
    shifts = np.repeat(bounds[rows] - new_bounds[:-1], lengths)
    return np.arange(new_bounds[-1]) + shifts, new_bounds


def row_sums(values: Array, bounds: Array) -> Array:
    return np.bincount(row_of_each(bounds), weights=values, minlength=len(bounds) - 1)


def normalise_rows(values: Array, bounds: Array) -> Array:
    """Each row scaled to sum 1. A row of zeros stays zero."""
    sums = row_sums(values, bounds)
    scale = np.divide(1, sums, out=np.zeros(len(sums)), where=sums > 0)
    return (values * np.repeat(scale, np.diff(bounds))).astype(np.float32)


def chunks(count: int, size: int) -> Iterator[Array]:
    for start in range(0, count, size):
        yield np.arange(start, min(start + size, count))
