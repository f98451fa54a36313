"""HuaSLIM's T, lambda and N, one at a time, under both readings of Eq. 3: make sweep

It scores only rows that are carved from training.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from experiments import grid
from huaslim.core.messages import exit_on_error, say
from huaslim.evaluation.figures import save_figure
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS

READINGS = ("logits", "probabilities")
# Each one's key, and a value below the default, the default, and one above it.
AXES = {
    "T": ("distill.temperature", (0.25, 1, 4)),
    "lambda": ("distill.lambda", (0.5, 0.8, 1)),
    "N": ("rank.top", (10, 50, 100)),
}
_MEASURES = ("accuracy", "bias-conflicting accuracy")
_BASELINES = {"finetune": ("plain fine-tuning", "--"), "poe": ("product of experts", ":")}


def row_of(reading: str, axis: str, value: float) -> str:
    return reading if value == AXES[axis][1][1] else f"{reading}-{axis}-{value:g}".replace(".", "_")


def with_variants(overrides: Sequence[str]) -> list[str]:
    variants: dict[str, dict[str, str | float]] = {}
    for reading in READINGS:
        for axis, (key, values) in AXES.items():
            for value in values:
                changes = {"method": "huaslim", "distill.teacher_output": reading, key: value}
                variants.setdefault(row_of(reading, axis, value), changes)
    methods = [*Parameters.with_overrides(PARAMETERS, overrides).methods, *variants]
    lines = [f"+variants.{row}.{k}={v}" for row, each in variants.items() for k, v in each.items()]
    return [*overrides, *lines, f"methods=[{','.join(methods)}]", "data.tune=true"]


def sweep_figure(results: pd.DataFrame, title: str) -> Figure:
    means = results.query("split == 'dev'").set_index(["measure", "method"])["mean"]
    figure = Figure(figsize=(8, 5), layout="constrained")
    panels = figure.subplots(len(_MEASURES), len(AXES), sharex="col", sharey="row")
    for measure, row in zip(_MEASURES, panels, strict=True):
        row[0].set_ylabel(f"{measure} (%)")
        for (axis, (_, values)), panel in zip(AXES.items(), row, strict=True):
            for reading in READINGS:
                scores = [means[measure, row_of(reading, axis, value)] for value in values]
                panel.plot([f"{x:g}" for x in values], scores, "o-", label=f"HuaSLIM on {reading}")
            for method, (name, style) in _BASELINES.items():
                if (measure, method) in means:
                    panel.axhline(means[measure, method], color="grey", linestyle=style, label=name)
    for axis, panel in zip(AXES, panels[-1], strict=True):
        panel.set_xlabel(axis)
    lines, names = panels[0][0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=len(names), frameon=False)
    figure.suptitle(title)
    return figure


def main(name: str, overrides: Sequence[str]) -> None:
    for results in grid.main(name, with_variants(overrides)):
        figure = sweep_figure(results.table, f"{results.title}: rows carved from training")
        save_figure(figure, path := Path("tables", name, f"sweep-{results.name}.png"))
        say(f"Wrote {path}")


if __name__ == "__main__":
    with exit_on_error():
        main(*grid.name_and_overrides(__doc__))
