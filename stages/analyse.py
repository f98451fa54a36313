"""The papers' tables and figures, and the data behind `dvc plots`."""

from itertools import product

import numpy as np
import pandas as pd

from huaslim.attention.degree import TokenMass
from huaslim.attention.human import SIMULATED, HumanAttention
from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json, write_text
from huaslim.core.sheets import as_csv, rows_of
from huaslim.data.examples import Examples
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.pipeline.analysis import Analysis, shortcut_bars, teacher_row, token_lists
from huaslim.pipeline.attention_tables import SupervisedHeads, WordAttention
from huaslim.pipeline.comparison import against_each
from huaslim.pipeline.loading import Predictions, load_logits
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, METRICS, SAMPLE, Paths
from huaslim.pipeline.tables import paper_tables, results_in, results_of, write_sheets
from huaslim.shortcuts.finder.table import load_findings
from stages import run


def analysis_of(
    params: Parameters, seeds: list[Paths], runs: dict[str, list[Predictions]]
) -> Analysis:
    first = seeds[0]
    train, sample = Examples.load(first.rows()), Examples.load(first.rows(SAMPLE))
    tokens, mass = Tokens.load(first.tokens(SAMPLE)), TokenMass.load(first.almi)
    notes = {row: read_json(first.students / row / "notes.json") for row in runs}
    teachers, supervised = [Predictions.load(each.teacher, each) for each in seeds], {}
    for row in (row for row in runs if notes[row]["heads"]):
        heads, source = notes[row]["heads"], notes[row]["source"]
        before, after = (
            np.mean([run.heads[:, heads] for run in own], (0, 2)) for own in (teachers, runs[row])
        )
        target = None if source in SIMULATED else HumanAttention(sample, tokens).weights(source)
        supervised[row] = SupervisedHeads(heads, before, after, target)
    bias, fits = read_artifact(first.bias / "train.parquet", "bias").matrix("scores"), []
    for each in seeds:
        logits = load_logits(each.logits, train.checksum, train.classes, each.origin)
        fits.append({"seed": each.seed} | teacher_row(train, logits, bias))
    return Analysis(
        results=results_of(first),
        seeds=params.seeds,
        dev_logits={row: [run.logits["dev"] for run in own] for row, own in runs.items()},
        words=WordAttention(sample, tokens),
        attention={row: [run.attention for run in own] for row, own in runs.items()},
        supervised=supervised,
        top_tokens=token_lists(mass, params.rank, Tokenizer.load(first.tokenizer), train.classes),
        masked={row: notes[row]["masked"] for row in runs if row.startswith("mask-")},
        bias_left=pd.DataFrame(
            {"method": row, "seed": each.seed, "bias left": own["bias left"], "dose": own["remark"]}
            for row in runs
            for each in seeds
            if (own := read_json(each.students / row / "notes.json"))["bias left"] is not None
        ).round(3),
        teachers=pd.DataFrame(fits).round(2),
        huaslim_less_others=huaslim_less_others(first, train.classes, runs),
    )


def huaslim_less_others(
    paths: Paths, classes: list[str], runs: dict[str, list[Predictions]]
) -> pd.DataFrame:
    if "huaslim" not in runs or len(runs) == 1:
        return pd.DataFrame()
    tables = {}
    for split in paths.scored_splits():
        logits = {row: [run.logits[split] for run in own] for row, own in runs.items()}
        tables[split] = against_each(Examples.load(paths.rows(split)), classes, logits, "huaslim")
    return pd.concat(tables, names=["split"]).reset_index("split").round(3)


def main(params: Parameters) -> None:
    sheets, losses, bars = list(paper_tables(results_in())), [], []
    for task, encoder in product(params.tasks, params.encoders):
        seeds = [Paths(task, encoder, seed) for seed in params.seeds]
        runs = {
            row: [Predictions.load(each.students / row, each) for each in seeds]
            for row in params.methods
        }
        analysis = analysis_of(params, seeds, runs)
        analysis.draw(ARTIFACTS / "figures")
        sheets += analysis.sheets()
        title = analysis.results.title
        bars.append(shortcut_bars(load_findings(seeds[0].shortcuts), title))
        for row, own in runs.items():
            losses.append(pd.DataFrame(own[0].curve).round(6).assign(run=f"{title}, {row}"))
    write_sheets(ARTIFACTS / "tables", sheets)
    for name, frames in (("loss", losses), ("shortcuts", bars)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(frames))))


if __name__ == "__main__":
    run(main)
