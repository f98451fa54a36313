"""What `evaluate` found for a cell's task and encoder."""

from huaslim.core.files import read_json
from huaslim.report.result_tables import Results, read_results
from stages._layout import METRICS, Cell, planned


def stored_results(cell: Cell) -> Results:
    table = read_results(METRICS / "results.csv")
    own = table[(table["task"] == cell.task) & (table["encoder"] == cell.encoder)]
    headline = planned("grid")["headlines"][cell.task]
    return Results(cell.task, cell.encoder, own, headline, read_json(cell.summary))
