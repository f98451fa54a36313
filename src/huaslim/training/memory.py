"""Keeping freed memory while a model trains on a CPU."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4  # mallopt's names
_NEVER_TRIM, _USUAL_TRIM, _USUAL_MMAP_MAX = -1, 2**30, 65_536


@contextmanager
def keeping_freed_memory(wanted: bool) -> Iterator[None]:
    """glibc hands a large model's activations back to the kernel, to fault in again each step."""
    if not wanted or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_TRIM_THRESHOLD, _NEVER_TRIM)
    libc.mallopt(_MMAP_MAX, 0)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, _USUAL_TRIM)
        libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
