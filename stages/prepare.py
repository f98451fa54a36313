"""Fetch, read and check a task's splits."""

from huaslim.core.files import write_json
from huaslim.core.messages import warn
from huaslim.data.tasks.loading import load_task
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SAMPLE, Paths
from stages import run

ANALYSED_ROWS = 500


def main(params: Parameters, paths: Paths) -> None:
    data = load_task(paths.task, params.data_settings())
    sample = data.splits["dev"].sample(ANALYSED_ROWS, 0)
    for split, examples in (data.splits | {SAMPLE: sample}).items():
        examples.save(paths.rows(split))
    write_json(paths.summary, summary := data.summary())
    for warning in summary["warnings"]:
        warn(f"{paths.task}: {warning}")


if __name__ == "__main__":
    run(main)
