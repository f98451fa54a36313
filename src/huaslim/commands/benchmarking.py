"""`huaslim benchmark`: plant known shortcuts, and score each ranking and method against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import Field

from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import Options, word_list
from huaslim.core.errors import HuaslimError
from huaslim.core.settings import Texts
from huaslim.methods.registry import single_model
from huaslim.methods.settings import MethodSettings
from huaslim.readers.sources import Source
from huaslim.report.sheets import plus_minus, rows_of
from huaslim.tasks.marking import FOR_PAIRS, MARKS, marked, skewed
from huaslim.tasks.settings import PlantSettings
from huaslim.workflow.given import TRAIN
from huaslim.workflow.work import Work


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
    design = Design.parse(
        {
            "features": features,
            "count": count,
            "rate": rate,
            "strength": strength,
            "runs": runs,
            "methods": methods,
            "families": families,
            "skew": skew,
        }
    )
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
    clean = read_inputs(data, dev, chosen)
    from huaslim.commands.workbench import Workbench
    from huaslim.workflow.given import SEED
    from huaslim.workflow.planted import planted_scores

    bench = Workbench(clean, chosen, None)
    seeds = range(chosen.seed, chosen.seed + design.runs)
    if design.families or design.skew:
        found = [row for seed in seeds for row in _recoveries(bench.work, design, seed)]
        return Benchmark(pd.DataFrame(), pd.DataFrame(), pd.DataFrame(found, dtype=object))
    bench.choose_encoder()

    def as_in_train(method: str, work: Work) -> tuple[Work, MethodSettings]:
        return bench.for_method(method, chosen, work)

    scores = [
        planted_scores(work, design, design.methods, given, as_in_train)
        for work in (bench.work.with_given({SEED: seed}) for seed in seeds)
    ]
    accuracies = [row for _, rows in scores for row in rows]
    return Benchmark(
        pd.DataFrame([found for found, _ in scores]), pd.DataFrame(accuracies), pd.DataFrame()
    )


def _recoveries(work: Work, design: Design, seed: int) -> Iterator[dict[str, Any]]:
    from huaslim.workflow.known_truth import recovery

    train = work[TRAIN]
    every = [name for name in MARKS if train.paired or name not in FOR_PAIRS]
    for family in every if "all" in design.families else design.families:
        planted = marked(train, family, design.rate, design.strength, seed)
        yield {"seed": seed, "truth": family} | recovery(work, *planted)
    for word in word_list(design.skew):
        resampled = skewed(train, word, design.strength, seed)
        yield {"seed": seed, "truth": f"skew by {word}"} | recovery(work, *resampled)
