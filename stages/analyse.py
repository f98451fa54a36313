"""The papers' tables and figures, and the data behind `dvc plots`."""

from dataclasses import replace
from itertools import product

import pandas as pd

from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json, write_text
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.report.analysis import Analysis
from huaslim.report.attention_tables import WordAttention
from huaslim.report.result_tables import Sheet, write_sheets
from huaslim.report.sheets import as_csv, rows_of
from huaslim.report.token_tables import masked_shares, shortcut_bars, token_lists
from huaslim.shortcuts.almi import TokenMass
from huaslim.shortcuts.findings import load_findings
from huaslim.shortcuts.settings import RankSettings
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from stages._layout import ARTIFACTS, METRICS, Cell, planned, run
from stages._results import stored_results


def dev_logits(cell: Cell) -> Array:
    return read_artifact(cell.predictions("dev"), "predictions").matrix("logits")


def attention(cell: Cell, sample: Examples) -> Array:
    path = cell.model / "attention.parquet"
    return read_artifact(path, "attention by layer", rows=sample.checksum).matrix("layers")


def stored_analysis(first: Cell, seeds: list[int], methods: list[str]) -> Analysis:
    runs = {name: [replace(first, seed=str(s), method=name) for s in seeds] for name in methods}
    sample, train = Examples.load(first.examples("dev-sample")), Tokens.load(first.tokens("train"))
    mass = TokenMass.load(first.run / "almi" / "almi.parquet", origin=first.origin)
    settings, tokenizer = RankSettings.parse(planned("rank")), Tokenizer.load(first.tokenizer)
    masked = {
        name: Recipe.load(first.recipe(name), train).inputs or train
        for name in methods
        if name.startswith("mask-")
    }
    return Analysis(
        results=stored_results(first),
        seeds=seeds,
        dev_logits={name: list(map(dev_logits, cells)) for name, cells in runs.items()},
        words=WordAttention(sample, Tokens.load(first.tokens("dev-sample"))),
        attention={name: [attention(c, sample) for c in cells] for name, cells in runs.items()},
        top_tokens=token_lists(mass, settings, tokenizer, train.classes),
        masked=masked_shares(train, masked),
    )


def main(_: Cell) -> None:
    grid = planned("grid")
    sheets, losses, bars = list[Sheet](), [], []
    for task, encoder in product(grid["tasks"], grid["encoders"]):
        first = Cell(task, encoder, str(grid["seeds"][0]))
        analysis = stored_analysis(first, grid["seeds"], grid["methods"])
        analysis.draw(ARTIFACTS / "figures")
        sheets += analysis.sheets()
        title = analysis.results.title
        bars.append(shortcut_bars(load_findings(first.run / "rank" / "shortcuts.parquet"), title))
        for method in grid["methods"]:
            curve = pd.DataFrame(read_json(replace(first, method=method).model / "loss.json"))
            losses.append(curve.round(6).assign(run=f"{title}, {method}"))
    write_sheets(ARTIFACTS / "tables", sheets)
    for name, frames in (("loss", losses), ("shortcuts", bars)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(frames))))


if __name__ == "__main__":
    run(main)
