"""What DVC itself costs in `make huaslim-paper`: python -m benchmarks.dvc_overhead

The whole graph runs in a clone. In place of each stage, a stand-in writes small files, as many as
the stage would. So this leaves out the time to hash real weights.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
_STAND_IN = """#!{python} -S
import json, pathlib, sys
stage, place = sys.argv[2].removeprefix("stages."), sys.argv[3:]
for out in json.loads({outs!r})[stage]:
    for key, value in zip(("task", "encoder", "seed"), place):
        out = out.replace("${{item.%s}}" % key, value)
    out = pathlib.Path(out)
    count = 24 * 6 if stage == "student" else 8  # six files for each method
    for path in [out] if out.suffix else [out / str(number) for number in range(count)]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({{"path": str(path)}}))
"""


def measure(folder: Path) -> None:
    clone, stand_in = folder / "clone", folder / "python"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    outs = {
        name: [
            out if isinstance(out, str) else next(iter(out))
            for out in stage["outs"] + stage.get("metrics", [])
        ]
        for name, stage in yaml.safe_load((clone / "dvc.yaml").read_text())["stages"].items()
    }
    stand_in.write_text(_STAND_IN.format(python=sys.executable, outs=json.dumps(outs)))
    stand_in.chmod(0o755)
    make = ["make", "--dry-run", "--old-file=.venv/installed", "huaslim-paper"]
    # Its second line, less the override that keeps only the tasks that can be had.
    words = shlex.split(subprocess.check_output(make, cwd=clone, text=True).splitlines()[1])[1:-2]
    paths = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    start = sum(os.times()[:4])
    log = subprocess.check_output(["dvc", *words], cwd=clone, env=os.environ | {"PATH": paths})
    minutes = (sum(os.times()[:4]) - start) / 60
    print(f"{log.count(b'Running stage')} stages: {minutes:.1f} minutes of processor time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
