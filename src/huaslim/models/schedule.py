"""Which rows each step sees, and its learning rate. Both follow from the seed and the step."""

import math
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from huaslim.core.arrays import Array, chunks
from huaslim.core.settings import TrainSettings

_BATCHES_SORTED_TOGETHER = 50


def total_steps(rows: int, settings: TrainSettings) -> int:
    steps = math.ceil(math.ceil(rows / settings.batch_size) * settings.epochs)
    return min(steps, settings.max_steps or steps)


def learning_rate(step: int, steps: int, settings: TrainSettings) -> float:
    """Linear warm-up, then linear decay."""
    warmup = math.ceil(settings.warmup * steps)
    share = (step + 1) / warmup if step < warmup else (steps - step) / (steps - warmup)
    return settings.learning_rate * share


def weight_left(rows: int, settings: TrainSettings) -> float:
    """What weight decay leaves of a weight that gets no gradient."""
    steps = total_steps(rows, settings)
    rates = (learning_rate(step, steps, settings) for step in range(steps))
    return math.prod(1 - rate * settings.weight_decay for rate in rates)


def batches(
    lengths: Array, settings: TrainSettings, seed: int, start: int, *, grouped: bool = True
) -> Iterator[Array]:
    keys = lengths if grouped else np.zeros_like(lengths)
    every = (rows for epoch in count() for rows in _epoch(keys, settings.batch_size, seed, epoch))
    return islice(every, start, total_steps(len(lengths), settings))


def _epoch(lengths: Array, size: int, seed: int, epoch: int) -> list[Array]:
    """Every row once, in batches of like length, in random order."""
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(len(lengths))
    for window in chunks(len(order), size * _BATCHES_SORTED_TOGETHER):
        order[window] = order[window][np.argsort(lengths[order[window]], kind="stable")]
    starts = random.permutation(np.arange(0, len(order), size))
    return [order[start : start + size] for start in starts]
