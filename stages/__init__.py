"""The pipeline's stages. Each reads its inputs, calls the library and writes its outputs."""

import atexit
import gc
import sys
from pathlib import Path

# Under `dvc exp run --temp`, an editable install would import the workspace's code, not the copy's.
sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from huaslim.core.process import claim_process

claim_process()

# A grid starts hundreds of stages. Each would sweep torch's many objects as they load, and at exit.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
