"""Run parts of the study and keep their numbers: python -m study.run DATA_FOLDER [PART ...]"""

import argparse
import io
import json
import shlex
import subprocess
import sys
import time
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from dvc.api import DVCFileSystem

from huaslim.core.errors import HuaslimError, exit_on_error
from huaslim.core.files import write_json, write_text
from study.kept import Kept
from study.parts import PARTS, Part

_HARDWARE = """
from huaslim.models.compute import ComputeSettings, choose_compute
print(choose_compute(ComputeSettings()))
"""


def command(part: Part, data: str) -> list[str]:
    def override(key: str, value: Any) -> list[str]:
        return ["-S", f"{key}={json.dumps(value, separators=(',', ':'))}".replace('"', "")]

    changes = [word for change in part.changes.items() for word in override(*change)]
    folder = f"data.dir={json.dumps(data, ensure_ascii=False)}"
    return ["dvc", "exp", "run", "--temp", "-S", folder, *changes, part.stage]


def numbers(part: Part, files: DVCFileSystem) -> dict[str, str]:
    """File names and contents, from a finished experiment. None holds a row of a data set."""
    if part.stage == "planted":
        return {
            f"{name}.csv": _planted(part, files, name)
            for name in ["rankings", *["methods"] * bool(part.changes["planted.methods"])]
        }
    paths = {name: f"metrics/{name}.csv" for name in ("runs", "results")}
    paths |= {name: files.glob(f"artifacts/tables/*-{name}.csv")[0] for name in part.tables}
    return {f"{name}.csv": files.read_text(path, "utf-8") for name, path in paths.items()}


def _planted(part: Part, files: DVCFileSystem, name: str) -> str:
    tables = [
        pd.read_csv(
            io.BytesIO(files.read_bytes(f"artifacts/planted/{task}/tiny/{seed}/{name}.csv"))
        ).assign(task=task)
        for task, seed in product(part.changes["tasks"], part.changes["seeds"])
    ]
    return pd.concat(tables).to_csv(index=False, lineterminator="\n")


def run(name: str, data: Path) -> None:
    part, experiment = PARTS[name](), f"{name}-{int(time.time())}"
    words = [*command(part, str(data)), "--name", experiment]
    print(shlex.join(words), flush=True)
    if subprocess.run(words).returncode:
        raise HuaslimError(f"the part {name} failed. Its finished stages are cached: run it again.")
    files, folder = DVCFileSystem(".", rev=experiment), Kept(name).folder
    for file, text in numbers(part, files).items():
        write_text(folder / file, text)
    summaries = {
        task: json.loads(files.read_bytes(f"artifacts/data/{task}/summary.json"))
        for task in part.changes["tasks"]
    }
    # Asked in a process of its own, so that no GPU stays claimed while the next part runs.
    hardware = subprocess.check_output([sys.executable, "-c", _HARDWARE], text=True).strip()
    about = {
        "command": shlex.join(command(part, "DATA_FOLDER")),
        "data": {
            task: {key: summary[key] for key in ("rows", "checksum", "notes")}
            for task, summary in summaries.items()
        },
        "hardware": hardware,
        "versions": {package: version(package) for package in ("torch", "transformers")},
    }
    write_json(folder / "about.json", about)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder for data.dir, with sst2 and imdb too")
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    with exit_on_error():
        for name in arguments.parts or PARTS:
            run(name, arguments.data.resolve(strict=True))
