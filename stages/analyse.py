"""The papers' tables and figures, and the data behind `dvc plots`."""

import numpy as np
import pandas as pd

from huaslim.attention.degree import TokenMass
from huaslim.attention.human import SIMULATED, HumanAttention
from huaslim.core.arrays import Array
from huaslim.core.artifacts import read_artifact
from huaslim.core.files import write_text
from huaslim.data.examples import Examples
from huaslim.evaluation.analysis import Analysis, shortcut_bars, teacher_row, token_lists
from huaslim.evaluation.attention_tables import SupervisedHeads, WordAttention
from huaslim.evaluation.figures import save_figure
from huaslim.evaluation.runs import Runs
from huaslim.evaluation.tables import Results, paper_tables, write_sheets
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.output.sheets import as_csv, rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, METRICS, SAMPLE, Paths
from huaslim.pipeline.predictions import load_attention, load_bias, load_logits
from huaslim.pipeline.scores import load_results, load_runs
from stages import run


def analysis_of(params: Parameters, runs: Runs, results: Results) -> Analysis:
    seeds = [Paths(runs.task, runs.encoder, seed) for seed in params.seeds]
    first, notes = seeds[0], {row: own[params.seeds[0]].notes for row, own in runs.rows.items()}
    train, sample = Examples.load(first.rows()), Examples.load(first.rows(SAMPLE))
    tokens, mass = Tokens.load(first.tokens(SAMPLE)), TokenMass.load(first.almi)

    def attention(row: str, column: str) -> list[Array]:
        files = ((each.of(row).predictions / f"{SAMPLE}-attention.parquet", each) for each in seeds)
        return [load_attention(path, tokens, each.origin).matrix(column) for path, each in files]

    supervised = {}
    for row, own in notes.items():
        if (heads := own.get("heads")) and "finetune" in notes:
            plain, moved = (
                np.array(attention(each, "heads"))[:, :, heads].mean((0, 2))
                for each in ("finetune", row)
            )
            source = own["source"]
            target = None if source in SIMULATED else HumanAttention(sample, tokens).weights(source)
            supervised[row] = SupervisedHeads(heads, plain, moved, target)
    bias = load_bias(first.bias / "train.parquet")
    teachers = [
        {"seed": each.seed}
        | teacher_row(
            train, load_logits(each.logits, train.checksum, train.classes, each.origin), bias
        )
        for each in seeds
    ]
    return Analysis(
        results=results,
        runs=runs,
        words=WordAttention(sample, tokens),
        attention={row: attention(row, "layers") for row in notes},
        supervised=supervised,
        top_tokens=token_lists(mass, params.rank, Tokenizer.load(first.tokenizer), train.classes),
        teachers=pd.DataFrame(teachers).round(2),
    )


def main(params: Parameters) -> None:
    every = load_results()
    sheets, losses, bars = list(paper_tables(every)), [], []
    for runs, results in zip(load_runs(params), every, strict=True):
        analysis, seed = analysis_of(params, runs, results), params.seeds[0]
        for name, figure in analysis.figures():
            save_figure(figure, ARTIFACTS / "figures" / f"{name}.png")
            save_figure(figure, ARTIFACTS / "tables" / f"{name}.pdf")  # `dvc plots` cannot show it
        sheets += analysis.sheets()
        ranking = read_artifact(Paths(runs.task, runs.encoder, seed).shortcuts, "shortcuts")
        bars.append(shortcut_bars(ranking.table.to_pandas(), results.title))
        for row, own in runs.rows.items():
            curve = pd.DataFrame(own[seed].notes["curve"]).round(6)
            losses.append(curve.assign(run=f"{results.title}, {row}"))
    write_sheets(ARTIFACTS / "tables", sheets)
    for name, frames in (("loss", losses), ("shortcuts", bars)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(frames))))


if __name__ == "__main__":
    run(main)
