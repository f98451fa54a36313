"""A grid's predictions and scores, as they lie here, in an experiment, or on another machine."""

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

from huaslim.core.artifacts import read_about
from huaslim.core.files import read_json
from huaslim.data.examples import Examples
from huaslim.evaluation.runs import Run, Runs
from huaslim.pipeline.parameters import Grid
from huaslim.pipeline.paths import TRAINING, Paths, scored_splits
from huaslim.pipeline.predictions import load_bias, load_logits

Local = Callable[[Path], Path]  # gives a file of the grid, and fetches it if need be


def load_notes(paths: Paths, local: Local = Path) -> dict[str, Any]:
    """A method that trains to make its recipe leaves notes beside its predictions too."""
    trained = read_json(local(paths.predictions / TRAINING))
    return {
        **read_json(local(paths.notes))[paths.row],
        **trained["notes"],
        "curve": trained["curve"],
    }


def load_runs(params: Grid, local: Local = Path) -> Iterator[Runs]:
    for task, encoder in product(params.tasks, params.encoders):
        paths = Paths(task, encoder)
        summary = read_json(local(paths.summary))
        splits = {name: Examples.load(local(paths.rows(name))) for name in scored_splits(summary)}
        runs: dict[str, dict[int, Run]] = {row: {} for row in params.methods}
        classes: list[str] = []
        for row, seed in product(params.methods, params.seeds):
            of_run = Paths(task, encoder, seed, row)
            files = {name: local(of_run.predictions / f"{name}.parquet") for name in splits}
            classes = classes or read_about(files["dev"])["classes"]
            logits = {
                n: load_logits(files[n], splits[n].checksum, classes, of_run.origin) for n in splits
            }
            runs[row][seed] = Run(logits, load_notes(of_run, local))
        bias = load_bias(local(paths.bias / "dev.parquet"))
        yield Runs(task, encoder, summary, classes, splits, bias, runs)
