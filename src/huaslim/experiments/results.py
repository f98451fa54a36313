"""A grid's scores, as `evaluate` leaves them here, in an experiment, or on another machine."""

import io
import json
from collections.abc import Callable
from pathlib import Path

from huaslim.experiments.stored import METRICS, StoredWork, summary_path
from huaslim.report.result_tables import Results, read_results
from huaslim.tasks.catalog import TASKS, Task

RESULTS = METRICS / "results.csv"


def results_in(read: Callable[[Path], bytes] = Path.read_bytes) -> list[Results]:
    table = read_results(io.BytesIO(read(RESULTS)))
    return [
        Results(
            str(task),
            str(encoder),
            own,
            TASKS.get(str(task), Task()).headline,
            json.loads(read(summary_path(str(task)))),
        )
        for (task, encoder), own in table.groupby(["task", "encoder"], sort=False)
    ]


def results_of(work: StoredWork) -> Results:
    return next(r for r in results_in() if (r.task, r.encoder) == (work.task, work.encoder))
