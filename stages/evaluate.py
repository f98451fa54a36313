"""Score every run of the grid, and compare the methods."""

from typing import Any

import pandas as pd

from huaslim.core.files import write_json, write_text
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.evaluation.tables import accuracies, describe_data
from huaslim.output.sheets import as_columns, as_csv, rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import METRICS
from huaslim.pipeline.scores import load_runs
from stages import run


def main(params: Parameters) -> None:
    tables, summary = [], dict[str, Any]()
    for runs in load_runs(params):
        tables.append(scored := runs.scores())
        data, scores = (
            describe_data(runs.summary),
            accuracies(scored[1], TASKS.get(runs.task, Task()).headline),
        )
        summary.setdefault(runs.task, {"data": data})[runs.encoder] = scores
        print(f"\n{runs.task}, {runs.encoder}, seeds {params.seeds} ({data})")
        print(as_columns(rows_of(pd.DataFrame(scores).T.rename_axis("accuracy").reset_index())))
    for name, parts in zip(("runs", "results"), zip(*tables, strict=True), strict=True):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(parts))))
    write_json(METRICS / "summary.json", summary)


if __name__ == "__main__":
    run(main)
