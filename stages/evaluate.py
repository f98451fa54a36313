"""Score every run of the grid, and compare the methods."""

from itertools import product
from typing import Any

import pandas as pd

from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json, write_json, write_text
from huaslim.core.sheets import as_columns, as_csv, rows_of
from huaslim.data.examples import Examples
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.methods.registry import METHODS
from huaslim.pipeline.comparison import corrected, score_split
from huaslim.pipeline.loading import Predictions
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import METRICS, Paths
from huaslim.pipeline.tables import accuracies, describe_data
from huaslim.shortcuts.finder.experts import bias_conflicting
from huaslim.shortcuts.finder.neutralising import held_out_weights
from huaslim.shortcuts.finder.table import load_findings
from huaslim.shortcuts.stress.counter_examples import Challenge
from stages import run


def score(params: Parameters, task: str, encoder: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each run's scores, and each method's beside the row that it is compared with."""
    paths, seeds = Paths(task, encoder), [Paths(task, encoder, seed) for seed in params.seeds]
    train, runs, results = Examples.load(paths.rows()), list[pd.DataFrame](), list[pd.DataFrame]()
    logits = {
        row: {each.seed: Predictions.load(each.students / row, each).logits for each in seeds}
        for row in params.methods
    }
    wanted = {row: METHODS[params.method_of(row)].reference for row in params.methods}
    references = {row: name if name in wanted else "finetune" for row, name in wanted.items()}
    for split in paths.scored_splits():
        rows, against, weights, conflicting = Examples.load(paths.rows(split)), None, None, None
        if split == "dev":
            findings = load_findings(paths.findings, rows=train.checksum)
            against = Challenge.of(findings, rows).counter_examples
            if set(rows.classes) <= set(train.classes):
                weights = held_out_weights(findings, train, rows, train.classes, balance=True)
                bias = read_artifact(paths.bias / "dev.parquet", "bias").matrix("scores")
                conflicting = bias_conflicting(bias, rows.label_ids(train.classes))
        own = {row: {seed: run[split] for seed, run in logits[row].items()} for row in logits}
        scored = score_split(rows, train.classes, own, references, against, weights, conflicting)
        for tables, table in zip((runs, results), scored, strict=True):
            place = pd.DataFrame({"task": task, "encoder": encoder, "split": split}, table.index)
            tables.append(place.join(table))
    return pd.concat(runs), pd.concat(results, ignore_index=True)


def main(params: Parameters) -> None:
    every_run, every_result, summary = [], [], dict[str, Any]()
    for task, encoder in product(params.tasks, params.encoders):
        runs, results = score(params, task, encoder)
        headline = TASKS.get(task, Task()).headline
        every_run.append(runs.round(3))
        every_result.append(corrected(results, headline).round(4))
        data, scores = describe_data(read_json(Paths(task).summary)), accuracies(results, headline)
        summary.setdefault(task, {"data": data})[encoder] = scores
        print(f"\n{task}, {encoder}, seeds {params.seeds} ({data})")
        print(as_columns(rows_of(pd.DataFrame(scores).T.rename_axis("accuracy").reset_index())))
    for name, parts in (("runs", every_run), ("results", every_result)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(parts))))
    write_json(METRICS / "summary.json", summary)


if __name__ == "__main__":
    run(main)
