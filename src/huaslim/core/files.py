"""Files that appear whole or not at all."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from huaslim.core.messages import HuaslimError, is_disk_full

FORMAT_VERSION = 1


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huaslim"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except Exception as error:
        if is_disk_full(error):
            raise HuaslimError(
                f"the disk is full: {path} was not written. Free some space and run again."
            ) from error
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError) as error:
        raise unreadable(path) from error


def unreadable(path: Path) -> HuaslimError:
    state = "damaged or cut short. Delete it and run" if path.exists() else "missing. Run"
    return HuaslimError(f"{path} is {state} the step that makes it again.")


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise HuaslimError(
            f"{path} has format version {version}, and this huaslim reads up to "
            f"{FORMAT_VERSION}. Upgrade huaslim."
        )


def digest(*parts: Any) -> str:
    """A short checksum of bytes, NumPy arrays and JSON values."""
    checksum = hashlib.sha256()
    for part in parts:
        if hasattr(part, "tobytes"):
            part = part.tobytes()
        elif not isinstance(part, bytes):
            part = json.dumps(part, sort_keys=True).encode()
        checksum.update(len(part).to_bytes(8, "little"))
        checksum.update(part)
    return checksum.hexdigest()[:16]


@cache
def source_checksum(*parts: str) -> str:
    """Of files and folders of this package, so that saved work is not reused after an edit."""
    paths = [Path(__file__).parents[1] / part for part in parts]
    files = (file for path in paths for file in sorted(path.rglob("*.py")) or [path])
    return digest(*map(Path.read_bytes, files))
