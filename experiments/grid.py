"""Run a grid as DVC experiments, and print its tables: make table-1"""

import argparse
import math
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from experiments import gather, share_cores
from huaslim.core.messages import HuaslimError, exit_on_error, say, warn
from huaslim.data.tasks.loading import unavailable_tasks
from huaslim.evaluation.tables import Results
from huaslim.pipeline.machine import bytes_needed, check_clone, check_disk
from huaslim.pipeline.parameters import Parameters, dotted
from huaslim.pipeline.paths import PARAMETERS
from huaslim.pipeline.rows import check_names, sharing_heads

AXES = ("tasks", "encoders", "seeds", "methods")
MOST_STAGES = 200  # DVC rewrites its lock file after each, which grows slow beyond this
# DVC, without its warning that each new output does not exist yet.
_DVC = """import logging, sys, dvc.cli
logging.getLogger("dvc_data.index.checkout").addFilter(lambda r: "No file hash" not in r.msg)
sys.exit(dvc.cli.main())"""


def available_tasks(parameters: Parameters) -> list[str]:
    missing = unavailable_tasks(parameters.tasks, parameters.data_settings())
    if len(missing) == len(parameters.tasks):
        raise HuaslimError("\n".join(missing.values()))
    for problem in missing.values():
        warn(f"{problem} The other tasks run without it.")
    return [task for task in parameters.tasks if task not in missing]


def stage_count(grid: Parameters) -> int:
    values = dict(dotted(grid.model_dump()))
    stages = yaml.safe_load((Path(__file__).parents[1] / "dvc.yaml").read_text())["stages"].values()
    matrices = (stage.get("matrix", {}).values() for stage in stages)
    return sum(math.prod(len(values[axis.strip("${}")]) for axis in axes) for axes in matrices)


def experiments(grid: Parameters, jobs: int = 1) -> list[Parameters]:
    """Halves of it, until each is small enough and each job has one. Jobs share no teacher."""
    axes = AXES if stage_count(grid) > MOST_STAGES else AXES[:-1] if jobs > 1 else ()
    for axis in axes:
        if half := len(values := getattr(grid, axis)) // 2:
            parts = (grid.changed({axis: part}) for part in (values[:half], values[half:]))
            return [each for part in parts for each in experiments(part, math.ceil(jobs / 2))]
    return [grid]


def _flags(overrides: Sequence[str], grid: Parameters) -> list[str]:
    values = dict(dotted(grid.model_dump()))
    axes = [f"{axis}=[{','.join(map(str, values[axis]))}]" for axis in (*AXES, "stacey.select")]
    return [word for change in (*overrides, *axes) for word in ("-S", change)]


def main(name: str, overrides: Sequence[str]) -> list[Results]:
    check_clone(Path())
    grid = Parameters.with_overrides(PARAMETERS, overrides)
    check_names(grid)
    grid, jobs = sharing_heads(grid.changed({"tasks": available_tasks(grid)})), grid.student.jobs
    check_disk(bytes_needed(grid), Path())
    forecast = [sys.executable, "-m", "experiments.forecast", *_flags(overrides, grid)]
    if status := subprocess.run(forecast).returncode:  # in a process that then frees the GPU
        sys.exit(status)
    parts = experiments(grid, jobs)
    names = [f"{name}-{number}" for number in range(1, len(parts) + 1)] if parts[1:] else [name]
    if parts[1:]:
        say(f"The grid runs as {len(parts)} experiments.")
        share_cores(min(jobs, len(parts)))

    def run(name: str, part: Parameters) -> None:
        command = [
            sys.executable,
            "-c",
            _DVC,
            "--wait-for-lock",
            "exp",
            "run",
            "--temp",
            "--name",
            name,
        ]
        if subprocess.run([*command, *_flags(overrides, part)]).returncode:
            pool.shutdown(wait=False, cancel_futures=True)
            raise HuaslimError(f"{name} failed. What has finished is kept: run the command again.")

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(run, names, parts))
    return gather.main(names, Path("tables", name))


def name_and_overrides(description: str | None) -> tuple[str, list[str]]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("name", help="of the experiment")
    parser.add_argument("-S", action="append", default=[], help="as for `dvc exp run`")
    arguments = parser.parse_args()
    return arguments.name, arguments.S


if __name__ == "__main__":
    with exit_on_error():
        main(*name_and_overrides(__doc__))
