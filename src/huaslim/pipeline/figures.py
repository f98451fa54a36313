"""HuaSLIM's Figures 2 and 3."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from huaslim.core.arrays import Array
from huaslim.core.files import atomic


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=120, metadata={"Software": None})


def confidence_figure(
    path: Path, title: str, shares: Mapping[str, Array], errors: Mapping[str, float]
) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    curves, bars = figure.subplots(1, 2, width_ratios=(3, 2))
    first = min(int(np.flatnonzero(values)[0]) for values in shares.values())
    for method, values in shares.items():
        (line,) = curves.plot(
            np.arange(first, 10) / 10, 100 * values[first:], marker="o", label=method
        )
        bars.barh(method, errors[method], color=line.get_color())
    curves.set(
        xlabel="probability of the prediction (0.9 is 0.9 to 1)", ylabel="share of dev rows (%)"
    )
    figure.legend(loc="outside lower center", ncols=len(shares), frameon=False)
    bars.set(xlabel="expected calibration error (points)")
    bars.invert_yaxis()
    figure.suptitle(title)
    _save(figure, path)


def attention_figure(path: Path, title: str, rows: Mapping[str, list[tuple[str, float]]]) -> None:
    words = [word[:20] for word, _ in next(iter(rows.values()))]
    with matplotlib.rc_context({"text.parse_math": False}):  # a user's $ is not mathematics
        figure = Figure(
            figsize=(max(0.4 * len(words), 5) + 3, 0.5 * len(rows) + 2), layout="constrained"
        )
        axes = figure.subplots()
        weights = [[weight for _, weight in row] for row in rows.values()]
        image = axes.imshow(weights, cmap="Oranges", vmin=0, aspect="auto")
        axes.set_xticks(range(len(words)), words, rotation=50, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(rows)), list(rows))
        axes.set_title(title)
        figure.colorbar(image, label="attention")
        _save(figure, path)
