"""Keep the numbers of parts that ran on a node: python -m study.keeping PART-scores.zip ..."""

import json
import sys
import zipfile
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from huaslim.core.files import write_json, write_text
from huaslim.core.messages import HuaslimError, exit_on_error
from study.kept import Kept
from study.parts import PARTS


def keep(name: str, read: Callable[[str], bytes], machine: Mapping[str, Any]) -> None:
    """Nothing that is kept holds a row of a data set."""
    part, folder = PARTS[name](), Kept(name).folder
    (task,), (encoder,) = part.changes["tasks"], part.changes["encoders"]
    paths = {table: f"metrics/{table}.csv" for table in ("runs", "results")}
    paths |= {table: f"artifacts/tables/{task}-{encoder}-{table}.csv" for table in part.tables}
    for table, path in paths.items():
        write_text(folder / f"{table}.csv", read(path).decode("utf-8-sig"))
    summary = json.loads(read(f"artifacts/data/{task}/summary.json"))
    data = {key: summary[key] for key in ("source", "rows", "checksum", "notes")}
    write_json(folder / "about.json", {"changes": part.changes, "data": data, **machine})


def keep_scores(path: Path) -> None:
    name = path.name.removesuffix("-scores.zip")
    if name not in PARTS:
        raise HuaslimError(f"{path} is not named after a part: {', '.join(PARTS)}.")
    with zipfile.ZipFile(path) as archive:
        run = json.loads(archive.read("run.json"))
        ran = run.pop("parameters")
        for key, wanted in PARTS[name]().changes.items():
            if not _holds(reduce(dict.__getitem__, key.split("."), ran), wanted):
                raise HuaslimError(f"{path} was run with another {key}. Pack the part again.")
        keep(name, archive.read, run)


def _holds(ran: Any, wanted: Any) -> bool:
    """A run's parameters have their defaults filled in."""
    if isinstance(wanted, dict):
        return all(key in ran and _holds(ran[key], value) for key, value in wanted.items())
    return bool(ran == wanted)


if __name__ == "__main__":
    with exit_on_error():
        for argument in sys.argv[1:]:
            keep_scores(Path(argument))
