"""Print those of a grid's tasks that can be had, so that make runs them without the others."""

import argparse
from pathlib import Path

from huaslim.core.messages import HuaslimError, exit_on_error, warn
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.preflight import check_clone, unavailable_tasks


def available_tasks(parameters: Parameters) -> list[str]:
    missing = unavailable_tasks(parameters)
    if len(missing) == len(parameters.tasks):
        raise HuaslimError("\n".join(missing.values()))
    for problem in missing.values():
        warn(f"{problem} The other tasks run without it.")
    return [task for task in parameters.tasks if task not in missing]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-S", action="append", default=[], help="as for `dvc exp run`")
    with exit_on_error():
        check_clone(Path())
        chosen = Parameters.with_overrides(Path("params.yaml"), parser.parse_args().S)
        print(",".join(available_tasks(chosen)))
