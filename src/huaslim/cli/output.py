"""A table of results, to a file or to stdout."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import printable, say
from huaslim.core.ownership import lone_file, refuse_inputs, settled
from huaslim.report.sheets import as_csv, rows_of, write_csv, write_workbook

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def deliver(
    make: Callable[[], Any], kind: str, out: str | None, *, force: bool, inputs: Sequence[object]
) -> None:
    """The destination is checked before `make` does the work."""
    if out is None:
        text = as_csv(rows_of(make()))
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        return
    path = settled(Path(out))
    if path.suffix not in _SUFFIXES or path.is_dir():
        raise HuaslimError(f"cannot write {path}. Name a file that ends in {', '.join(_SUFFIXES)}.")
    refuse_inputs(inputs, [path])
    if os.path.lexists(path) and not force:
        raise HuaslimError(f"{path} exists. Name another file, or pass --force.")
    frame = make()
    with lone_file(path) as scratch:
        _write(scratch, kind, frame)
    say(f"Wrote {len(frame):,} rows of {kind} to {path}")


def _write(path: Path, kind: str, frame: Any) -> None:
    if path.suffix == ".parquet":
        _write_parquet(path, kind, frame)
    elif path.suffix == ".jsonl":
        lines = (f"{json.dumps(row, default=str)}\n" for row in frame.to_dict("records"))
        path.write_text("".join(lines), encoding="utf-8", newline="")
    elif path.suffix == ".xlsx":
        write_workbook(path, rows_of(frame))
    else:
        write_csv(path, rows_of(frame), "\t" if path.suffix == ".tsv" else ",")


def _write_parquet(path: Path, kind: str, frame: Any) -> None:
    import pyarrow as pa

    from huaslim.core.artifacts import write_artifact

    try:
        write_artifact(path, kind, frame.to_dict("list"))
    except (pa.ArrowException, OverflowError):
        raise HuaslimError(
            "a column mixes types, which Parquet cannot hold. Write .jsonl or .csv."
        ) from None
