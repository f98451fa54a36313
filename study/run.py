"""Run parts of the study and keep their numbers: python -m study.run DATA_FOLDER [PART ...]

With --pack, each part becomes a file for a node with no network, and `python -m study.keeping
PART-scores.zip` keeps what comes back.
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from huaslim.core.messages import HuaslimError, exit_on_error
from study.keeping import keep
from study.parts import PARTS, Part

# Asked in a process of its own, so that no GPU stays claimed while the next part runs.
_MACHINE = """
import json
from huaslim.pipeline.packs import machine
from huaslim.core.settings import ComputeSettings
print(json.dumps(machine(ComputeSettings())))
"""


def overrides(part: Part, data: str) -> list[str]:
    def override(key: str, value: Any) -> list[str]:
        return ["-S", f"++{key}={json.dumps(value, separators=(',', ':'))}".replace('"', "")]

    changes = [word for change in part.changes.items() for word in override(*change)]
    return ["-S", f"data.dir={json.dumps(data, ensure_ascii=False)}", *changes]


def _call(words: list[str], name: str) -> None:
    print(shlex.join(words), flush=True)
    if subprocess.run(words).returncode:
        raise HuaslimError(f"the part {name} failed. Its finished stages are cached: run it again.")


def run(name: str, data: Path) -> None:
    from dvc.api import DVCFileSystem

    part, experiment = PARTS[name](), f"{name}-{int(time.time())}"
    command = ["dvc", "exp", "run", "--temp", "--name", experiment, *overrides(part, str(data))]
    _call([*command, "analyse"], name)
    machine = json.loads(subprocess.check_output([sys.executable, "-c", _MACHINE]))
    keep(name, DVCFileSystem(".", rev=experiment).read_bytes, machine)


def pack(name: str, data: Path) -> None:
    command = [sys.executable, "-m", "stages.pack", f"--out={name}.pyz"]
    _call([*command, *overrides(PARTS[name](), str(data))], name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder for data.dir")
    parser.add_argument("parts", nargs="*", help=f"by default all: {', '.join(PARTS)}")
    parser.add_argument("--pack", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    with exit_on_error():
        for name in arguments.parts or PARTS:
            (pack if arguments.pack else run)(name, arguments.data.resolve(strict=True))
