"""Settings for the whole process. A library call must leave a host program as it was."""

import atexit
import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_claimed = False


def claim_process() -> None:
    """For the command line, the stages and the benchmarks."""
    global _claimed
    _claimed = True
    # Else Python sweeps torch's many objects again and again as they load, and once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Batches come in many lengths, and oneDNN compiles its kernels anew for each that it forgets.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "4096")


def is_claimed() -> bool:
    return _claimed


# glibc hands large freed blocks back to the kernel, and every step would fault them in again.
# Its settings cannot be read back, so only a process that is huaslim's own has them changed.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # mallopt's names
_KEEP_SOME = {_TRIM_THRESHOLD: 2**30, _MMAP_THRESHOLD: 2**25, _MMAP_MAX: 65_536}
_KEEP_ALL = {_TRIM_THRESHOLD: -1, _MMAP_MAX: 0}


def _set(options: dict[int, int]) -> None:
    if is_claimed() and platform.libc_ver()[0] == "glibc":
        for option, value in options.items():
            ctypes.CDLL(None).mallopt(option, value)


def keep_some_freed_memory() -> None:
    _set(_KEEP_SOME)


@contextmanager
def keeping_all_freed_memory() -> Iterator[None]:
    """For training, where a large model's activations pass every threshold."""
    _set(_KEEP_ALL)
    try:
        yield
    finally:
        _set(_KEEP_SOME)
