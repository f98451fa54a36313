"""The papers' tables and figures, and the data behind `dvc plots`."""

import pandas as pd

from huaslim.core.files import write_text
from huaslim.experiments.analysis import analysis_of
from huaslim.experiments.results import results_in
from huaslim.experiments.stored import ARTIFACTS, METRICS, Grid, run_stage
from huaslim.report.paper_layout import paper_tables
from huaslim.report.result_tables import write_sheets
from huaslim.report.sheets import as_csv, rows_of
from huaslim.report.token_tables import shortcut_bars
from huaslim.workflow.outcome import student_outcome
from huaslim.workflow.rank import RANKED


def main(grid: Grid) -> None:
    sheets, losses, bars = list(paper_tables(results_in())), [], []
    for seeds in grid:
        analysis = analysis_of(seeds, grid.methods)
        analysis.draw(ARTIFACTS / "figures")
        sheets += analysis.sheets()
        first, title = seeds[0], analysis.results.title
        bars.append(shortcut_bars(first[RANKED].shortcuts, title))
        for row in grid.methods:
            curve = pd.DataFrame(first[student_outcome(row)].curve)
            losses.append(curve.round(6).assign(run=f"{title}, {row}"))
    write_sheets(ARTIFACTS / "tables", sheets)
    for name, frames in (("loss", losses), ("shortcuts", bars)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(frames))))


if __name__ == "__main__":
    run_stage(main, "analyse")
