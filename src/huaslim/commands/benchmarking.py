"""`huaslim benchmark`: plant known shortcuts, and score each ranking and method against them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import Field

from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import Options, word_list
from huaslim.core.errors import HuaslimError
from huaslim.core.settings import Texts
from huaslim.methods.registry import method_named
from huaslim.readers.sources import Source
from huaslim.report.sheets import plus_minus, rows_of
from huaslim.tasks.settings import PlantSettings


class Design(PlantSettings):
    features: Texts
    runs: int = Field(ge=1)
    methods: Texts


@dataclass(frozen=True, repr=False)
class Benchmark(Result):
    rankings: pd.DataFrame  # for each run: planted features among as many top findings
    methods: pd.DataFrame  # for each run and method: accuracy on three forms of the held-out rows

    def _blocks(self) -> list[Block]:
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
    **options: Any,
) -> Benchmark:
    """Plant `features`, or `count` words drawn anew for each run, in `rate` of the rows.

    A planted feature agrees with the row's label with probability `strength`.
    """
    design = Design.parse(
        {
            "features": features,
            "count": count,
            "rate": rate,
            "strength": strength,
            "runs": runs,
            "methods": methods,
        }
    )
    chosen, given = Options.parse(options), word_list(design.features)
    if len(given) == 1:
        raise HuaslimError("one feature cannot be both planted and misleading. Give at least two.")
    for name in design.methods:
        method_named(name)
    clean = read_inputs(data, dev, chosen)
    from huaslim.commands.workbench import Workbench
    from huaslim.workflow.given import SEED
    from huaslim.workflow.planted import planted_scores

    bench = Workbench(clean, chosen, None)
    bench.choose_encoder()
    scores = [
        planted_scores(bench.work.with_given({SEED: seed}), design, design.methods, given)
        for seed in range(chosen.seed, chosen.seed + design.runs)
    ]
    accuracies = [row for _, rows in scores for row in rows]
    return Benchmark(pd.DataFrame([found for found, _ in scores]), pd.DataFrame(accuracies))
