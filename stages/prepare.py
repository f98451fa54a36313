"""Fetch, read and check a task's splits."""

from huaslim.core.files import write_json
from huaslim.core.messages import HuaslimError, warn
from huaslim.data.tasks.loading import load_task, unavailable_tasks
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SAMPLE, SELECTION, Paths
from stages import run

ANALYSED_ROWS = 500


def check_tasks(params: Parameters) -> None:
    if missing := unavailable_tasks(params.tasks, params.data_settings()):
        others = ",".join(task for task in params.tasks if task not in missing)
        hint = f"\nThe other tasks can run: -S 'tasks=[{others}]'" if others else ""
        raise HuaslimError("\n".join(missing.values()) + hint)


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
    run(main, check_tasks)
