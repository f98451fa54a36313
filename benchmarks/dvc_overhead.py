"""What DVC itself costs in `make huaslim-paper`: python -m benchmarks.dvc_overhead DATA_FOLDER

The whole grid runs in a clone, with toy encoders and a few rows. The overhead is the processor
time that no stage used.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.scaling import ROOT, write_encoder

_TIMED_PYTHON = """#!{python}
import os, subprocess, sys
code = subprocess.run([sys.executable, *sys.argv[1:]]).returncode
print(sum(os.times()[:4]), file=open({log!r}, "a"))
sys.exit(code)
"""


def measure(data: Path, folder: Path) -> None:
    clone, shim, log = folder / "clone", folder / "python", folder / "stages.txt"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    write_encoder(folder / "toy")
    shim.write_text(_TIMED_PYTHON.format(python=sys.executable, log=str(log)))
    shim.chmod(0o755)
    changes = ["data.max_rows=100", "data.eval_rows=30", f"finder.encoder={folder}/toy"]
    for encoder in ("bert-base", "roberta-base"):
        changes += [f"encoder.{encoder}.model={folder}/toy", f"encoder.{encoder}.max_steps=1"]
    make = ["make", "--dry-run", "--old-file=.venv/installed", "huaslim-paper", f"DATA={data}"]
    command = shlex.split(subprocess.check_output(make, cwd=clone, text=True).splitlines()[1])[:-2]
    paths = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    start = sum(os.times()[:4])
    subprocess.run(
        ["dvc", *command[1:], *(f"-S{change}" for change in changes)],
        cwd=clone,
        env=os.environ | {"PATH": paths},
        stdout=sys.stderr,
        check=True,
    )
    whole, stages = sum(os.times()[:4]) - start, list(map(float, log.read_text().split()))
    print(
        f"{len(stages)} stages in {whole / 60:.1f} min; DVC: {(whole - sum(stages)) / 60:.1f} min"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]).resolve(), Path(scratch))
