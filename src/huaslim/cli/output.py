"""A table of results, to a file or to stdout."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huaslim.core.messages import HuaslimError, printable, say
from huaslim.output.folders import atomic_output_file, refuse_inputs, settled
from huaslim.output.sheets import as_csv, rows_of, write_csv, write_workbook

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def destination(out: str | None, *, force: bool, inputs: Sequence[object]) -> Path | None:
    """To be checked before the work is done. None is stdout."""
    if out is None:
        return None
    path = settled(Path(out))
    if path.suffix not in _SUFFIXES or path.is_dir():
        raise HuaslimError(f"cannot write {path}. Name a file that ends in {', '.join(_SUFFIXES)}.")
    refuse_inputs(inputs, [path])
    if os.path.lexists(path) and not force:
        raise HuaslimError(f"{path} exists. Name another file, or pass --force.")
    return path


def deliver(
    frame: Any,
    kind: str,
    path: Path | None,
    *,
    guarded: bool = True,
    copy: Callable[[Path], bool] = lambda _: False,
) -> None:
    """`copy` may write the file in its own way, and says whether it did."""
    if path is None:
        text = as_csv(rows_of(frame), guarded=guarded)
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        return
    with atomic_output_file(path) as scratch:
        if not copy(scratch):
            _write(scratch, kind, frame, guarded)
    say(f"Wrote {len(frame):,} rows of {kind} to {path}")


def _write(path: Path, kind: str, frame: Any, guarded: bool) -> None:
    if path.suffix == ".parquet":
        _write_parquet(path, kind, frame)
    elif path.suffix == ".jsonl":
        lines = (f"{json.dumps(row, default=str)}\n" for row in frame.to_dict("records"))
        path.write_text("".join(lines), encoding="utf-8", newline="")
    elif path.suffix == ".xlsx":
        write_workbook(path, rows_of(frame))
    else:
        write_csv(path, rows_of(frame), "\t" if path.suffix == ".tsv" else ",", guarded=guarded)


def _write_parquet(path: Path, kind: str, frame: Any) -> None:
    import pyarrow as pa

    from huaslim.core.artifacts import write_artifact

    try:
        write_artifact(path, kind, frame.to_dict("list"))
    except (pa.ArrowException, OverflowError):
        raise HuaslimError(
            "a column mixes types, which Parquet cannot hold. Write .jsonl or .csv."
        ) from None
