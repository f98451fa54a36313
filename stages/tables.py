"""Score and compare the runs: the papers' tables and figures, DVC's metrics and its plots."""

from typing import Any

import numpy as np
import pandas as pd

from huaslim.attention.degree import TokenMass
from huaslim.attention.human import SIMULATED, HumanAttention
from huaslim.core.arrays import Array
from huaslim.core.artifacts import read_artifact
from huaslim.core.files import write_json, write_text
from huaslim.data.examples import Examples
from huaslim.evaluation.analysis import Analysis, shortcut_bars, teacher_row, token_lists
from huaslim.evaluation.attention_tables import SupervisedHeads, WordAttention
from huaslim.evaluation.figures import save_figure
from huaslim.evaluation.paper_tables import paper_tables
from huaslim.evaluation.runs import BIAS_LEFT, Runs
from huaslim.evaluation.tables import Results, accuracies, write_sheets
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.output.sheets import as_csv, rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, METRICS, SAMPLE, SCORES, Paths
from huaslim.pipeline.predictions import load_attention, load_bias, load_logits
from huaslim.pipeline.scores import load_runs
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


def write_metrics(every: list[Results]) -> None:
    """A file for each method, since `dvc metrics show` gives each file a line."""
    summary = dict[str, Any]()
    for results in every:
        task, encoder, measure = results.task, results.encoder, results.headline
        scores = accuracies(results.table, measure)
        summary.setdefault(task, {"data": results.describe()})[encoder] = scores
        shown = dict.fromkeys(results.splits, measure) | {"train": BIAS_LEFT}
        for method in scores:
            means = {split: results.means(split, name).get(method) for split, name in shown.items()}
            row = {
                split: {shown[split]: round(x, 1)} for split, x in means.items() if x is not None
            }
            write_json(SCORES / task / encoder / f"{method}.json", row)
    write_json(METRICS / "summary.json", summary)


def main(params: Parameters) -> None:
    grid = list(load_runs(params))
    every = list(map(Results.of, grid))
    papers = list(paper_tables(every))
    sheets, losses, bars = list(papers), [], []
    for runs, results in zip(grid, every, strict=True):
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
    seeds, means = zip(*(runs.scores for runs in grid), strict=True)
    for name, frames in {
        "runs": seeds,
        "results": means,
        "loss": losses,
        "shortcuts": bars,
    }.items():
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(frames))))
    write_metrics(every)
    print("", *(sheet.printed() for sheet in papers), sep="\n\n")
    print(f"\nThese and more are in {ARTIFACTS / 'tables'}, and every score is in {METRICS}.")


if __name__ == "__main__":
    run(main)
