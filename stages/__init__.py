"""The pipeline's stages. Each loads its inputs, calls the library and saves its outputs."""

import sys
from collections.abc import Callable
from pathlib import Path

# Under `dvc exp run --temp`, an editable install would import the workspace's code, not the copy's.
sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from huaslim.core.messages import exit_on_error
from huaslim.core.process import claim_process
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths

claim_process()


def run(main: Callable[..., None]) -> None:
    """The command's arguments are a task, an encoder and a seed, as far as the stage has them."""
    with exit_on_error():
        params = Parameters.load(Path("params.yaml"))
        if sys.argv[1:]:
            main(params, Paths(*sys.argv[1:]))
        else:
            main(params)
