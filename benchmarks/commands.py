"""What the commands cost on one thread: python -m benchmarks.commands STEP ARGUMENT (Linux only)

`readme CHECKOUT` times the README's commands, with the source in that folder.
`audit FILE NEW` times an audit of that file with new texts, and one pass of the encoder over both.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from huaslim.core.process import claim_process


def cost(command: str, checkout: Path, folder: str) -> tuple[float, float]:
    """Processor seconds, and gigabytes of memory."""
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    words = [sys.executable, "-m", "huaslim", *command.split()]
    process = subprocess.Popen(words, cwd=folder, env=environment, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if "check" in words else (0,)):
        sys.exit(f"`huaslim {command}` failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def readme(checkout: Path) -> None:
    commands = re.findall(r"(?m)^huaslim (\w.*?) +#", (checkout / "README.md").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        seconds = [cost(command, checkout, folder)[0] for command in commands]
    print(f"{sum(seconds):.0f} s, of {[round(each) for each in seconds]}")


def audit(path: Path, new: Path) -> None:
    """The audit is called from Python, so that neither figure has the imports."""
    import huaslim.audits.run
    from huaslim.core.settings import ComputeSettings
    from huaslim.data.layout import Layout
    from huaslim.data.readers.reading import read
    from huaslim.findings.settings import FinderSettings
    from huaslim.models.compute import choose_compute
    from huaslim.models.vectors import FrozenEncoder, VectorStore

    claim_process()
    old, later = (read(each, Layout()).examples for each in (path, new))
    compute = choose_compute(ComputeSettings())
    encoder = FrozenEncoder.load(FinderSettings().encoder, 128, compute, VectorStore())
    start = time.process_time()
    encoder(old + later)
    one_pass = time.process_time() - start
    with tempfile.TemporaryDirectory() as folder:
        huaslim.audit(path, Path(folder, "audit"), new=later.texts[0])
    seconds = time.process_time() - start - one_pass
    print(f"{path}: {seconds:.0f} s, which is {seconds / one_pass:.2f} passes of {one_pass:.0f} s")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    steps: dict[str, Callable[..., None]] = {"readme": readme, "audit": audit}
    steps[sys.argv[1]](*map(Path, sys.argv[2:]))
