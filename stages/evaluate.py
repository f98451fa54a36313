"""Score every run of the grid, and compare the methods."""

from typing import Any

import pandas as pd

from huaslim.core.files import read_json, write_json, write_text
from huaslim.experiments.stored import METRICS, Grid, run_stage, summary_path
from huaslim.report.result_tables import accuracies, describe_data
from huaslim.report.sheets import as_columns, as_csv, rows_of
from huaslim.workflow.evaluate import evaluate
from huaslim.workflow.outcome import student_outcome


def main(grid: Grid) -> None:
    tables: dict[str, list[pd.DataFrame]] = {"runs": [], "results": []}
    summary: dict[str, Any] = {
        task: {"data": describe_data(read_json(summary_path(task)))} for task in grid.tasks
    }
    for seeds in grid:
        work, headline = seeds[0], seeds[0].settings["headline"]
        outcomes = {row: {w.seed: w[student_outcome(row)] for w in seeds} for row in grid.methods}
        runs, results = evaluate(work, outcomes, work.settings["references"], headline)
        for name, table in (("runs", runs.round(3)), ("results", results.round(4))):
            table.insert(0, "encoder", work.encoder)
            table.insert(0, "task", work.task)
            tables[name].append(table)
        scores = summary[work.task][work.encoder] = accuracies(results, headline)
        print(f"\n{work.task}, {work.encoder}, seeds {grid.seeds} ({summary[work.task]['data']})")
        print(as_columns(rows_of(pd.DataFrame(scores).T.rename_axis("accuracy").reset_index())))
    for name, parts in tables.items():
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(parts))))
    write_json(METRICS / "summary.json", summary)


if __name__ == "__main__":
    run_stage(main, "evaluate")
