"""A table of results, to a file or to stdout."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huaslim.core.errors import HuaslimError
from huaslim.core.files import write_text
from huaslim.core.messages import printable, say
from huaslim.report.sheets import as_csv, rows_of

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")


def deliver(make: Callable[[], Any], kind: str, out: str | None, *, force: bool) -> None:
    """The destination is checked before `make` does the work."""
    if out is None:
        text = as_csv(rows_of(make()))
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        return
    path = Path(out)
    if path.suffix not in _SUFFIXES or path.is_dir():
        raise HuaslimError(f"cannot write {path}. Name a file that ends in {', '.join(_SUFFIXES)}.")
    if path.exists() and not force:
        raise HuaslimError(f"{path} exists. Name another file, or pass --force.")
    frame = make()
    if path.suffix == ".parquet":
        _write_parquet(path, kind, frame)
    elif path.suffix == ".jsonl":
        write_text(
            path, "".join(f"{json.dumps(row, default=str)}\n" for row in frame.to_dict("records"))
        )
    else:
        write_text(path, as_csv(rows_of(frame), "\t" if path.suffix == ".tsv" else ","))
    say(f"Wrote {len(frame):,} rows of {kind} to {path}")


def _write_parquet(path: Path, kind: str, frame: Any) -> None:
    import pyarrow as pa

    from huaslim.core.artifacts import write_artifact

    try:
        write_artifact(path, kind, frame.to_dict("list"))
    except (pa.ArrowException, OverflowError):
        raise HuaslimError(
            "a column mixes types, which Parquet cannot hold. Write .jsonl or .csv."
        ) from None
