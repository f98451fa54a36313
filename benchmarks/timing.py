"""Timing rivals side by side."""

import time
from collections.abc import Callable, Mapping


def best_seconds(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The rivals take turns, so that they share the machine's moods. The best round counts."""
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        for name, work in rivals.items():
            start = time.perf_counter()
            work()
            best[name] = min(best[name], time.perf_counter() - start)
    return best
