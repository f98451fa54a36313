"""Fetch, read and check a task's splits."""

from huaslim.core.files import write_json
from huaslim.core.messages import warn
from huaslim.tasks.loading import load_task
from huaslim.tasks.settings import DataSettings
from stages._layout import Cell, planned, run

ANALYSED_ROWS = 500


def main(cell: Cell) -> None:
    data = load_task(cell.task, DataSettings.parse(planned(cell.task, "data")))
    for split, examples in data.splits.items():
        examples.save(cell.examples(split))
    data.splits["dev"].sample(ANALYSED_ROWS, 0).save(cell.examples("dev-sample"))
    summary = data.summary()
    write_json(cell.summary, summary)
    for warning in summary["warnings"]:
        warn(f"{cell.task}: {warning}")


if __name__ == "__main__":
    run(main)
