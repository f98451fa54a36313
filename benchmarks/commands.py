"""What the commands cost on one thread: python -m benchmarks.commands STEP ARGUMENT (Linux only)

`readme CHECKOUT` times the README's commands, with the source in that folder.
`audit FILE [CHECKOUT]` times an audit of that file.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parents[1]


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


def audit(path: Path, checkout: Path = HERE) -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds, memory = cost(f"audit {path.resolve()} --out audit", checkout, folder)
    print(f"{path}: {seconds:.0f} s, {memory:.1f} GB")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    steps: dict[str, Callable[..., None]] = {"readme": readme, "audit": audit}
    steps[sys.argv[1]](*map(Path, sys.argv[2:]))
