"""HuaSLIM's Figures 2 and 3."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from huaslim.core.arrays import Array
from huaslim.core.files import atomic
from huaslim.data.words import WORD
from huaslim.evaluation.attention_tables import WordAttention


def save_figure(figure: Figure, path: Path) -> None:
    """As PNG or PDF, and with no date, so that the same figure is the same file."""
    undated = {"CreationDate" if path.suffix == ".pdf" else "Software": None}
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=120, metadata=undated)


def confidence_figure(
    title: str, shares: Mapping[str, Array], errors: Mapping[str, float]
) -> Figure:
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
    return figure


def attention_figure(
    rows: WordAttention, row: int, attention: Mapping[str, Array], where: str
) -> Figure:
    """One row, under each method's attention on the tokens of all the `rows`."""
    shaded = {method: rows.row(row, shares) for method, shares in attention.items()}
    words = [word[:20] for word, _ in next(iter(shaded.values()))]
    examples = rows.examples
    with matplotlib.rc_context({"text.parse_math": False}):  # a user's $ is not mathematics
        figure = Figure(
            figsize=(max(0.4 * len(words), 5) + 3, 0.5 * len(shaded) + 2), layout="constrained"
        )
        axes = figure.subplots()
        weights = [[weight for _, weight in words] for words in shaded.values()]
        image = axes.imshow(weights, cmap="Oranges", vmin=0, aspect="auto")
        axes.set_xticks(range(len(words)), words, rotation=50, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(shaded)), list(shaded))
        axes.set_title(
            f"Attention on {examples.ids[row]}, labelled {examples.labels[row]}: {where}"
        )
        if examples.paired:
            axes.axvline(len(WORD.findall(examples.texts[0][row])) - 0.5, color="black")
            axes.set_xlabel("the first text, and after the line the second")
        figure.colorbar(image, label="attention")
    return figure
