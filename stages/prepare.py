"""Fetch, read and check a task's splits."""

from huaslim.core.files import write_json
from huaslim.core.messages import warn
from huaslim.data.tasks.loading import load_task
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SAMPLE, SELECTION, Paths
from stages import run

ANALYSED_ROWS = 500


def main(params: Parameters, paths: Paths) -> None:
    data = load_task(paths.task, params.data_settings())
    dev = data.splits["dev"]
    more = {SAMPLE: dev.sample(ANALYSED_ROWS, 0), SELECTION: dev.take([])}  # DVC wants each file
    for split, examples in (more | data.splits).items():
        examples.save(paths.rows(split))
    write_json(paths.summary, summary := data.summary())
    for warning in summary["warnings"]:
        warn(f"{paths.task}: {warning}")


if __name__ == "__main__":
    run(main)
