"""`huaslim benchmark`: plant known shortcuts, and score each ranking and method against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd
from pydantic import Field

from huaslim.api.display import Block, Result
from huaslim.api.inputs import read_inputs
from huaslim.api.options import Options, word_list
from huaslim.api.run import Run
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import MethodSettings, Texts
from huaslim.data.readers.sources import Source
from huaslim.data.tasks.planting import FOR_PAIRS, MARKS, marked, skewed
from huaslim.output.sheets import plus_minus, rows_of
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.planted import planted_scores, recovery
from huaslim.shortcuts.settings import PlantSettings
from huaslim.shortcuts.training import single_model


class Design(PlantSettings):
    features: Texts
    runs: int = Field(ge=1)
    methods: Texts
    families: Texts
    skew: Texts


@dataclass(frozen=True, repr=False)
class Benchmark(Result):
    rankings: pd.DataFrame  # for each run: planted features among as many top findings
    methods: pd.DataFrame  # for each run and method: accuracy on three forms of the held-out rows
    families: pd.DataFrame  # for each run and known shortcut: the group that the finder made of it

    def _blocks(self) -> list[Block]:
        if len(self.families):
            return ["The first group in much the same rows as each truth.", rows_of(self.families)]

        def cell(values: pd.Series) -> str:
            return f"{plus_minus(values.mean(), values.std())} ({len(values)})"

        counts = self.rankings.drop(columns=["seed", "planted"]).apply(cell)
        blocks: list[Block] = [
            "Planted features among as many top findings: mean ± standard deviation (runs).",
            [["ranking", "found"], *counts.items()],
        ]
        if len(self.methods):
            accuracies = self.methods.drop(columns="seed").groupby("method", sort=False).agg(cell)
            blocks += ["Accuracy on held-out rows, in percent.", rows_of(accuracies.reset_index())]
        return blocks


def benchmark(
    data: Source,
    *,
    dev: Source | None = None,
    features: Sequence[str] = (),
    count: int = 12,
    rate: float = 0.6,
    strength: float = 0.95,
    runs: int = 3,
    methods: Sequence[str] = (),
    families: Sequence[str] = (),
    skew: Sequence[str] = (),
    **options: Any,
) -> Benchmark:
    """Plant `features`, or `count` words drawn anew for each run, in `rate` of the rows.

    A planted feature agrees with the row's label with probability `strength`. `families` and
    `skew` test the finder alone: on a shortcut of each family, or on the data's own rows, resampled
    so that a word goes with a label.
    """
    plant = {"count": count, "rate": rate, "strength": strength, "runs": runs}
    lists = {"features": features, "methods": methods, "families": families, "skew": skew}
    design = Design.parse(plant | lists)
    chosen, given = Options.parse(options), word_list(design.features)
    if len(given) == 1:
        raise HuaslimError("one feature cannot be both planted and misleading. Give at least two.")
    for name in design.methods:
        single_model(name)
    if unknown := [name for name in design.families if name not in (*MARKS, "all")]:
        raise HuaslimError(
            f"there is no family {unknown[0]!r}. Choose all, or from {', '.join(MARKS)}."
        )
    if (design.families or design.skew) and (design.methods or given):
        raise HuaslimError(
            "--family and --skew test the finder alone. Leave out --method and --feature."
        )
    run = Run(read_inputs(data, dev, chosen), chosen)
    seeds = range(chosen.seed, chosen.seed + design.runs)
    if design.families or design.skew:
        found = [row for seed in seeds for row in _recoveries(run, design, seed)]
        return Benchmark(pd.DataFrame(), pd.DataFrame(), pd.DataFrame(found, dtype=object))
    rankings, accuracies = zip(*(_scores(run, design, given, seed) for seed in seeds), strict=True)
    return Benchmark(pd.DataFrame(rankings), pd.DataFrame(chain(*accuracies)), pd.DataFrame())


def _scores(run: Run, design: Design, features: list[str], seed: int) -> tuple[Any, Any]:
    options = run.options.changed({"seed": seed})
    trainer = run.trainer(options)

    def set_up(method: str, inputs: AuditedInputs) -> tuple[AuditedInputs, MethodSettings]:
        if frozen := run.freezes(method):
            inputs = run.inputs(inputs.examples, inputs.findings, run.trainer(options, frozen=True))
        return inputs, run.settings(frozen=frozen)

    return planted_scores(
        run.inputs(run.data.train, pd.DataFrame(), trainer),
        run.data.held_out,
        lambda rows: run.inputs(rows, run.find(rows), trainer),
        design,
        design.methods,
        run.data.attention,
        features,
        set_up,
    )


def _recoveries(run: Run, design: Design, seed: int) -> Iterator[dict[str, Any]]:
    train = run.data.train
    every = [name for name in MARKS if train.paired or name not in FOR_PAIRS]
    families = every if "all" in design.families else design.families
    truths = {name: marked(train, name, design.rate, design.strength, seed) for name in families}
    for word in word_list(design.skew):
        truths[f"skew by {word}"] = skewed(train, word, design.strength, seed)
    for truth, (rows, mask) in truths.items():
        yield {"seed": seed, "truth": truth} | recovery(run.find(rows), rows, mask)
