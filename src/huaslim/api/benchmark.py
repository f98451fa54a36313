"""`huaslim benchmark`: plant known shortcuts, and score each ranking and method against them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import pandas as pd
from pydantic import Field

from huaslim.api.options import Keywords
from huaslim.api.shared import SETTINGS, check_readable, finder_settings
from huaslim.attention.options import AttentionOptions
from huaslim.audits.evidence import search
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import ComputeSettings, MethodSettings, Texts
from huaslim.data.examples import Examples
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.sources import Source
from huaslim.data.task import Task, read_tasks
from huaslim.data.tasks.planting import FOR_PAIRS, MARKS, marked, skewed
from huaslim.debiasing.baselines import auto_settings, single_model, training_inputs
from huaslim.debiasing.encoders import trainer_for
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.debiasing.options import EncoderOptions
from huaslim.debiasing.planted import PlantSettings, planted_scores, recovery
from huaslim.findings.groups import Group
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderOptions, word_list
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.vectors import Embedder, VectorStore
from huaslim.output.sheets import plus_minus, rows_of
from huaslim.report.result import Block, Result

Find = Callable[[Examples], list[Group]]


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
    chosen, given = Keywords(options, *SETTINGS), word_list(design.features)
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
    finder, attention = finder_settings(chosen[FinderOptions]), chosen[AttentionOptions]
    task, *others = read_tasks(data, dev, chosen[Layout], chosen[Sampling])
    if others:
        raise HuaslimError(
            f"{task.name} has several labels a row. Set one against the rest with --one-label."
        )
    check_readable(task, attention, options)
    compute, first = choose_compute(chosen[ComputeSettings]), chosen[Sampling].seed
    embed = Embedder(finder.encoder, compute)

    def find(rows: Examples) -> list[Group]:
        return search(replace(task, train=rows), finder, embed, Privacy())

    seeds = range(first, first + design.runs)
    if design.families or design.skew:
        found = [row for seed in seeds for row in _recoveries(task.train, find, design, seed)]
        return Benchmark(pd.DataFrame(), pd.DataFrame(), pd.DataFrame(found, dtype=object))
    encoders = (chosen[EncoderOptions].changed({"seed": seed}) for seed in seeds)
    runs_scores = [_scores(task, find, design, each, attention, compute) for each in encoders]
    rankings, accuracies = zip(*runs_scores, strict=True)
    return Benchmark(pd.DataFrame(rankings), pd.DataFrame(chain(*accuracies)), pd.DataFrame())


def _scores(
    task: Task,
    find: Find,
    design: Design,
    encoder: EncoderOptions,
    attention: AttentionOptions,
    compute: Compute,
) -> tuple[Any, Any]:
    vectors = VectorStore()

    def inputs_for(rows: Examples, groups: list[Group], frozen: bool = False) -> AuditedInputs:
        trainer = trainer_for(task.train, encoder, compute, frozen=frozen)
        return training_inputs(rows, groups, trainer, attention.gaze, attention, vectors)

    def set_up(method: str, inputs: AuditedInputs) -> tuple[AuditedInputs, MethodSettings]:
        if frozen := method == "auto" and encoder.freezes(task.train):
            inputs = inputs_for(inputs.examples, inputs.groups, frozen)
        return inputs, auto_settings(compute, frozen=frozen)

    return planted_scores(
        inputs_for(task.train, []),
        task.held_out,
        lambda rows: inputs_for(rows, find(rows)),
        design,
        design.methods,
        attention.source,
        word_list(design.features),
        set_up,
    )


def _recoveries(train: Examples, find: Find, design: Design, seed: int) -> Iterator[dict[str, Any]]:
    every = [name for name in MARKS if train.paired or name not in FOR_PAIRS]
    families = every if "all" in design.families else design.families
    truths = {name: marked(train, name, design.rate, design.strength, seed) for name in families}
    for word in word_list(design.skew):
        truths[f"skew by {word}"] = skewed(train, word, design.strength, seed)
    for truth, (rows, mask) in truths.items():
        yield {"seed": seed, "truth": truth} | recovery(find(rows), rows, mask)
