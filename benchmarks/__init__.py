"""Measurements of speed and quality. Run each as `python -m benchmarks.NAME`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "src"))  # a GPU node may have only a copy

from huaslim.core.process import claim_process

claim_process()
