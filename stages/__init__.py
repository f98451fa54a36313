"""The pipeline's stages. Each loads its inputs, calls the library and saves its outputs."""

import sys
from collections.abc import Callable
from pathlib import Path

# Under `dvc exp run --temp`, an editable install would import the workspace's code, not the copy's.
sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from huaslim.core.messages import exit_on_error
from huaslim.core.process import claim_process
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths

claim_process()


def run(main: Callable[..., None], *before: Callable[[Parameters], None]) -> None:
    """Its arguments are a task, encoder, seed and method, as far as the stage has them.

    What runs `before` may look at the whole grid, since no output depends on it.
    """
    with exit_on_error():
        params = Parameters.load(PARAMETERS)
        for step in before:
            step(params)
        if sys.argv[1:]:
            main(params, Paths(*sys.argv[1:]))
        else:
            main(params)
