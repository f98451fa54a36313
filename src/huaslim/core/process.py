"""Whether this process is huaslim's own. A library call must leave a host program as it was."""

import os

_claimed = False


def claim_process() -> None:
    """For the command line, the stages and the benchmarks."""
    global _claimed
    _claimed = True
    # Batches come in many lengths, and oneDNN compiles its kernels anew for each that it forgets.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "4096")


def is_claimed() -> bool:
    return _claimed
