"""Score every run of the grid, and compare the methods."""

from itertools import product
from typing import Any

import pandas as pd

from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json, write_json, write_text
from huaslim.data.examples import Examples
from huaslim.evaluation.predictions import load_logits
from huaslim.evaluation.results import corrected, score_split
from huaslim.report.result_tables import accuracies, describe_data
from huaslim.report.sheets import as_columns, as_csv, rows_of
from huaslim.shortcuts.challenge import Challenge
from huaslim.shortcuts.findings import load_findings
from huaslim.shortcuts.neutral import held_out_weights
from stages._layout import METRICS, Cell, planned, run


def score(cell: Cell, grid: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame]:
    classes = read_artifact(cell.tokens("dev-sample"), "tokens").about["classes"]
    runs, results = list[pd.DataFrame](), list[pd.DataFrame]()
    for split in cell.scored_splits:
        examples = Examples.load(cell.examples(split))
        logits: dict[str, dict[int, Any]] = {method: {} for method in grid["methods"]}
        for method, seed in product(grid["methods"], grid["seeds"]):
            model = Cell(cell.task, cell.encoder, str(seed), method)
            logits[method][seed] = load_logits(
                model.predictions(split), examples.checksum, classes, model.origin
            )
        against = weights = None
        if split == "dev":
            findings, train = load_findings(cell.findings), Examples.load(cell.examples("train"))
            against = Challenge.of(findings, examples).counter_examples
            if set(examples.classes) <= set(classes):
                weights = held_out_weights(findings, train, examples, classes, balance=True)
        scored = score_split(examples, classes, logits, grid["references"], against, weights)
        for tables, table in zip((runs, results), scored, strict=True):
            place = pd.DataFrame(
                {"task": cell.task, "encoder": cell.encoder, "split": split}, table.index
            )
            tables.append(place.join(table))
    headline = grid["headlines"][cell.task]
    return pd.concat(runs), corrected(pd.concat(results, ignore_index=True), headline)


def main(_: Cell) -> None:
    grid = planned("grid")
    summary: dict[str, Any] = {
        task: {"data": describe_data(read_json(Cell(task).summary))} for task in grid["tasks"]
    }
    runs, results = [], []
    for task, encoder in product(grid["tasks"], grid["encoders"]):
        own_runs, own_results = score(Cell(task, encoder), grid)
        runs.append(own_runs.round(3))
        results.append(own_results.round(4))
        summary[task][encoder] = accuracies(own_results, grid["headlines"][task])
    for name, tables in (("runs", runs), ("results", results)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(tables))))
    write_json(METRICS / "summary.json", summary)
    for task, encoder in product(grid["tasks"], grid["encoders"]):
        table = pd.DataFrame(summary[task][encoder]).T.rename_axis("accuracy").reset_index()
        print(f"\n{task}, {encoder}, seeds {grid['seeds']} ({summary[task]['data']})")
        print(as_columns(rows_of(table)))


if __name__ == "__main__":
    run(main)
