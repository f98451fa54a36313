"""What the commands cost on one thread: python -m benchmarks.commands STEP ARGUMENT (Linux only)

`readme CHECKOUT` times the README's four commands, with the source in that folder.
`train FILE` times `train` on 4,000 of the file's rows and on 400, and one pass of its encoder.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from huaslim.api.encoders import encoder_to_freeze
from huaslim.api.options import Options
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import read

README = (
    "example --out reviews.csv",
    "audit reviews.csv --out audit",
    "train reviews.csv --audit audit --out model",
    "check model --audit audit --max-drop 5",
)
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
    with tempfile.TemporaryDirectory() as folder:
        seconds = [cost(command, checkout, folder)[0] for command in README]
    print(f"{sum(seconds):.0f} s, of {[round(each) for each in seconds]}")


def train(path: Path) -> None:
    from huaslim.models.compute import choose_compute
    from huaslim.shortcuts.vectors import FrozenEncoder, VectorStore

    rows, compute = (
        read(path, Layout()).examples.sample(4_000, 0),
        choose_compute(Options().compute),
    )
    encoder = FrozenEncoder.load(encoder_to_freeze(Options(), compute), 128, compute, VectorStore())
    encoder(rows.sample(10, 1))
    start = time.process_time()
    encoder(some := rows.sample(1_000, 0))
    one_pass = (time.process_time() - start) * encoder.cost(rows) / encoder.cost(some)
    print(f"one pass over {encoder.cost(rows):,} tokens: {one_pass:.0f} s, from a quarter of them")
    for own in (rows.sample(400, 0), rows):
        with tempfile.TemporaryDirectory() as folder:
            table = pd.DataFrame({"text": own.texts[0], "label": own.labels})
            table.to_csv(Path(folder, "rows.csv"), index=False)
            seconds, memory = cost("train rows.csv --out model", HERE, folder)
        print(f"{len(own):,} rows: {seconds:.0f} s, {memory:.1f} GB", flush=True)
    print(f"passes: {seconds / one_pass:.2f}")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    {"readme": readme, "train": train}[sys.argv[1]](Path(sys.argv[2]))
