"""Model attention against human attention, as points for the page to draw."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

_CHART, _MARGIN, _LABELLED = 420, 46, 14


def attention_chart(
    points: Sequence[tuple[dict[str, str], tuple[float, float]]],
) -> dict[str, Any] | None:
    """On equal logarithmic axes. A point is its captions, and the model's and the human's value."""
    if not points:
        return None
    values = np.array([pair for _, pair in points]).clip(1 / 16)
    low, high = math.floor(math.log2(values.min())) - 0.3, math.ceil(math.log2(values.max())) + 0.3

    def along(value: float) -> float:
        return round(_CHART * (math.log2(value) - low) / (high - low), 1)

    marks: list[dict[str, Any]] = []
    for (finding, _), (model, human) in zip(points, values, strict=True):
        x, y = along(human), _CHART - along(model)
        named = [mark for mark in marks if mark["named"]]
        crowded = any(abs(mark["y"] - y) < 12 and abs(mark["x"] - x) < 70 for mark in named)
        marks.append(
            {"finding": finding, "x": x, "y": y, "named": len(named) < _LABELLED and not crowded}
        )
    ticks = [
        (f"{2.0**power:.2g}" if power < 0 else str(2**power), along(2.0**power))
        for power in range(math.ceil(low), math.floor(high) + 1)
    ]
    return {"size": _CHART, "margin": _MARGIN, "marks": marks[::-1], "ticks": ticks}
