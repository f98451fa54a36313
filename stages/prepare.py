"""Fetch, read and check a task's splits."""

from huaslim.core.files import write_json
from huaslim.core.messages import warn
from huaslim.experiments.stored import StoredWork, run_stage, summary_path
from huaslim.tasks.loading import load_task
from huaslim.tasks.settings import DataSettings
from huaslim.workflow.given import SAMPLE, SPLITS

ANALYSED_ROWS = 500


def main(work: StoredWork) -> None:
    data = load_task(work.task, DataSettings.parse(work.settings["data"]))
    work.keep(SPLITS, data.splits | {SAMPLE: data.splits["dev"].sample(ANALYSED_ROWS, 0)})
    write_json(summary_path(work.task), summary := data.summary())
    for warning in summary["warnings"]:
        warn(f"{work.task}: {warning}")


if __name__ == "__main__":
    run_stage(main, "prepare")
