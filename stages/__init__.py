"""The pipeline's stages. Each loads its inputs, calls the library and saves its outputs."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Under `dvc exp run --temp`, an editable install would import the workspace's code, not the copy's.
sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from huaslim.core.files import read_json
from huaslim.core.messages import exit_on_error
from huaslim.core.process import claim_process
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths

claim_process()


def run(main: Callable[..., None]) -> None:
    """Its arguments are a task, encoder, seed and method, as far as the stage has them."""
    with exit_on_error():
        params = Parameters.load(PARAMETERS)
        if sys.argv[1:]:
            main(params, Paths(*sys.argv[1:]))
        else:
            main(params)


def planned(paths: Paths, stage: str, out: Path) -> Any:
    """What the plan asks of an optional stage. DVC wants its output in any case.

    Such a stage imports what it needs only after this, so that it is quick when it is idle.
    """
    out.mkdir(parents=True, exist_ok=True)
    (out / ".keep").touch()
    return read_json(paths.plan(stage))
