"""`huaslim benchmark`: plant known shortcuts, and score each ranking and method against them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import Field

from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import Options, word_list
from huaslim.core.errors import HuaslimError
from huaslim.core.messages import say
from huaslim.core.settings import Texts
from huaslim.data.examples import Examples
from huaslim.methods.registry import method_named
from huaslim.methods.settings import MethodSettings
from huaslim.readers.sources import Source
from huaslim.report.sheets import plus_minus, rows_of
from huaslim.shortcuts.association import excess
from huaslim.shortcuts.degree import ranking_scores
from huaslim.shortcuts.degree_findings import word_mass
from huaslim.shortcuts.findings import SPURIOUS, WORDED, by_attention
from huaslim.shortcuts.settings import Ranking, RankSettings
from huaslim.tasks.planting import Plant, draw_features
from huaslim.tasks.settings import PlantSettings

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench

_PAPERS_RANKINGS: tuple[Ranking, ...] = ("lmi", "attention", "neural-almi", "human-almi", "degree")
_ROOM = 8  # tokens kept free for the planted feature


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

    rankings, accuracies = [], []
    for seed in range(chosen.seed, chosen.seed + design.runs):
        unplanted = Workbench(clean, chosen.changed({"seed": seed}), None)
        words = given or draw_features(design.count, seed)
        plant = Plant.dealt(words, clean.train.classes, design.rate, design.strength)
        say(f"Seed {seed}: planting {', '.join(words)}")
        planted = _planted(unplanted, plant, clean.train, seed)
        bench = Workbench(replace(clean, train=planted), unplanted.options, None)
        bench.trainer = unplanted.trainer
        rankings.append(
            {"seed": seed, "planted": ", ".join(words), **dict(_ranking_scores(bench, plant))}
        )
        tests = {
            "planted": _planted(bench, plant, clean.held_out, seed + 1),
            "clean": clean.held_out,
            "misleading": _planted(bench, plant.misleading(), clean.held_out, seed + 2),
        }
        for name in [*design.methods, "never planted"] if design.methods else []:
            model = (
                unplanted.teacher
                if name == "never planted"
                else bench.train(name, MethodSettings())
            )
            scores = {
                test: 100 * bench.subject(model).right(rows).mean() for test, rows in tests.items()
            }
            accuracies.append({"seed": seed, "method": name, **scores})
    return Benchmark(pd.DataFrame(rankings), pd.DataFrame(accuracies))


def _planted(bench: "Workbench", plant: Plant, examples: Examples, seed: int) -> Examples:
    """Planted where the model will see it, before the text is cut."""
    tokens = bench.tokenizer.tokenize(examples, [])
    limits = []
    for row in range(len(tokens)):
        span = tokens.span(row)
        ends = tokens.ends[span][tokens.fields[span] == len(examples.texts) - 1]
        free = bench.tokenizer.max_tokens - (span.stop - span.start)
        limits.append(int(ends[: max(len(ends) + free - _ROOM, 0)].max(initial=0)))
    return plant.apply(examples, seed, limits)


def _ranking_scores(bench: "Workbench", plant: Plant) -> Iterator[tuple[str, int]]:
    train, table = bench.inputs.train, bench.findings

    def found(ranked: pd.DataFrame, most: int = len(plant.truth)) -> int:
        return plant.found_among(list(zip(ranked["feature"], ranked["label"], strict=True))[:most])

    gap = bench.examiner.attention(bench.subject(bench.teacher), table)
    yield "finder", found(by_attention(table.join(gap.table)))
    yield "finder without attention", found(table)
    words = table[table["kind"].isin(WORDED)]
    share, rows, prior = words[["share", "rows", "prior"]].to_numpy().T
    z = excess(share * rows, rows, prior)
    yield "association alone", found(words.iloc[np.argsort(-z)])
    human = bench.human({bench.inputs.attention}).weights(bench.inputs.attention)
    mass, vocabulary = word_mass(train, bench.tokens, bench.teacher_outputs[1], human)
    names = np.array(vocabulary, dtype=object)[mass.ids // 2]
    for ranking in _PAPERS_RANKINGS:
        scores = ranking_scores(mass, ranking, RankSettings())
        listing = pd.DataFrame(
            {"feature": names, "label": np.array(train.classes)[scores.argmax(1)]}
        )
        yield ranking, found(listing.iloc[np.argsort(-scores.max(1), kind="stable")])
    suspects = words[words["verdict"] == SPURIOUS]
    yield "(called spurious: planted)", found(suspects, len(suspects))
    yield "(called spurious: in all)", len(suspects)
