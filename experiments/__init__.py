"""What runs beside the stages: grids, packs and reports, and the study behind docs/results.md."""

import os

import stages  # noqa: F401 (it puts this checkout's code first on the path)


def share_cores(jobs: int) -> None:
    """Evenly, among the processes that are started from now on."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // jobs, 1)))
