"""Run parts of the study and keep their numbers: python -m experiments.study DATA_FOLDER [PART ...]

For a node with no network, give a part's variables to `make pack`. Then name the scores.zip that
comes back in place of DATA_FOLDER.
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from experiments.gather import files_of
from experiments.kept import Kept
from experiments.parts import PARTS
from huaslim.core.files import read_json, write_json, write_text
from huaslim.core.messages import HuaslimError, exit_on_error
from huaslim.pipeline.parameters import Grid, Parameters, dotted
from huaslim.pipeline.paths import ARTIFACTS, METRICS, PARAMETERS, Paths
from huaslim.pipeline.scores import Local

ROOT = Path(__file__).parents[1]
TABLES = ("top-tokens", "confidence", "teacher", "head-to-head", "bias-left", "supervised-heads")
# Asked in a process of its own, so that no GPU stays claimed while the next part runs.
_MACHINE = """
import json
from huaslim.pipeline.packs import machine
from huaslim.core.settings import ComputeSettings
print(json.dumps(machine(ComputeSettings())))
"""


def settings_of(part: str) -> dict[str, Any]:
    """What its command changes in params.yaml."""
    make = ["make", "--dry-run", "--old-file=.venv/installed", *shlex.split(PARTS[part])]
    words = shlex.split(subprocess.check_output(make, cwd=ROOT, text=True))
    overrides = [value for flag, value in pairwise(words) if flag == "-S"]
    values = dict(
        dotted(Parameters.with_overrides(ROOT / PARAMETERS, overrides).model_dump(mode="json"))
    )
    return {key: values[key] for key, *_ in (each.split("=") for each in overrides)}


def keep(part: str, local: Local, machine: Mapping[str, Any]) -> None:
    """Nothing that is kept holds a row of a data set."""
    wanted, folder = settings_of(part), Kept(part).folder
    ran = dict(dotted(Grid.load(local(PARAMETERS)).model_dump(mode="json")))
    ran["methods"] = ran["methods"][: len(wanted["methods"])]  # a sweep adds its variants
    if other := [key for key, value in wanted.items() if ran[key] != value]:
        raise HuaslimError(f"these scores were run with another {other[0]} than the part {part}.")
    (task,), (encoder,) = wanted["tasks"], wanted["encoders"]
    paths = {table: METRICS / f"{table}.csv" for table in ("runs", "results")}
    paths |= {table: ARTIFACTS / f"tables/{task}-{encoder}-{table}.csv" for table in TABLES}
    for table, path in paths.items():
        with suppress(FileNotFoundError, KeyError):  # not every grid has every table
            write_text(folder / f"{table}.csv", local(path).read_text("utf-8-sig"))
    summary = read_json(local(Paths(task).summary))
    data = {key: summary[key] for key in ("source", "rows", "checksum", "notes")}
    write_json(folder / "about.json", {"changes": wanted, "data": data, **machine})


def run(part: str, data: Path) -> None:
    with TemporaryDirectory() as scratch:
        if data.is_file():
            local = files_of(str(data), Path(scratch))
            return keep(part, local, read_json(local(Path("run.json"))))
        name = f"{part}-{int(time.time())}"
        if subprocess.run(
            ["make", *shlex.split(PARTS[part]), f"DATA={data}", f"NAME={name}"]
        ).returncode:
            raise HuaslimError(f"the part {part} failed. What has finished is kept: run it again.")
        machine = json.loads(subprocess.check_output([sys.executable, "-c", _MACHINE]))
        keep(part, files_of(name, Path(scratch)), machine)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder for data.dir, or a node's scores")
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    with exit_on_error():
        for name in arguments.parts or PARTS:
            run(name, arguments.data.resolve(strict=True))
