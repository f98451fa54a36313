"""What each student trains on: HuaSLIM's Eq. 3 and 7, and the baselines' weights and offsets.

It takes seconds. A file that comes out as it was leaves its student as it is.
"""

from huaslim.core.files import write_json
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.targets import load_inputs, write_targets
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    inputs = load_inputs(params, paths)
    notes = {
        row: write_targets(paths.of(row), *params.row(paths.task, row), inputs)
        for row in params.methods
    }
    write_json(paths.notes, notes)


if __name__ == "__main__":
    run(main)
