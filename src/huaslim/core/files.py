"""Files that appear whole or not at all."""

import ast
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import resolve_name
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


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def imported_modules(module: str) -> dict[str, bytes]:
    """The source of one of our modules, and of all that it imports of ours."""
    sources, waiting = dict[str, bytes](), [module]
    while waiting:
        path = Path(__file__).parents[2].joinpath(*(name := waiting.pop()).split("."))
        package = name if path.is_dir() else name.rpartition(".")[0]
        path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if name not in sources and name.startswith("huaslim.") and path.exists():
            sources[name] = path.read_bytes()
            for node in ast.walk(ast.parse(sources[name])):
                if isinstance(node, ast.Import):
                    waiting += [each.name for each in node.names]
                elif isinstance(node, ast.ImportFrom):
                    parent = resolve_name("." * node.level + (node.module or ""), package)
                    waiting += [parent, *(f"{parent}.{each.name}" for each in node.names)]
    return sources


def code_checksum(module: str) -> str:
    return digest(*(source for _, source in sorted(imported_modules(module).items())))
