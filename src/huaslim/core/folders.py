"""An output folder that one run owns at a time, and that changes only when the run succeeds."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from huaslim.core.errors import HuaslimError
from huaslim.core.files import FORMAT_VERSION, write_json
from huaslim.core.ownership import (
    MANIFEST,
    file_checksum,
    owned_files,
    read_manifest,
    refuse_inputs,
    set_aside,
    settled,
)

_WORK = ".huaslim-work"


@dataclass(frozen=True)
class Draft:
    """Write results under `folder`, and facts for the manifest into `about`."""

    folder: Path
    checkpoints: Path
    about: dict[str, Any] = field(default_factory=dict)


def check_free(out: Path, *, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise HuaslimError(f"{out} is a file. Name a folder for the output.")
    if not force and out.exists() and any(entry.name != _WORK for entry in out.iterdir()):
        raise HuaslimError(f"{out} is not empty. Name another folder, or pass --force.")


@contextmanager
def output_folder(
    out: Path, *, force: bool, inputs: Sequence[object] = (), names: Iterable[str] = ()
) -> Iterator[Draft]:
    """`names` is what the run will write, so that a clash with an input stops it at the start."""
    out = settled(out)
    earlier = read_manifest(out).get("files", [])
    refuse_inputs(inputs, (out / name for name in (*earlier, *names, MANIFEST, _WORK)))
    check_free(out, force=force)
    existed, work = out.exists(), out / _WORK
    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise HuaslimError(
            f"another run is writing to {out}. Wait for it, or name another folder."
        ) from None
    draft = Draft(work / "draft", work / "checkpoints")
    try:
        shutil.rmtree(draft.folder, ignore_errors=True)
        draft.folder.mkdir()
        yield draft
        refuse_inputs(inputs, (out / entry.name for entry in draft.folder.iterdir()))
        _publish(draft, out)
        shutil.rmtree(draft.checkpoints, ignore_errors=True)
    finally:
        resumable = any(draft.checkpoints.rglob("*.safetensors"))
        shutil.rmtree(draft.folder if resumable else work, ignore_errors=True)
        lock.release()
        if not existed:
            with suppress(OSError):
                out.rmdir()


def _publish(draft: Draft, out: Path) -> None:
    """Only renames touch the earlier output, so a full disk cannot leave it half replaced."""
    entries = sorted(path.relative_to(draft.folder) for path in draft.folder.rglob("*"))
    files = [name for name in entries if (draft.folder / name).is_file()]
    manifest = {
        "format_version": FORMAT_VERSION,
        "files": [name.name for name in entries if len(name.parts) == 1],
        "checksums": {name.as_posix(): file_checksum(draft.folder / name) for name in files},
    }
    write_json(draft.folder / MANIFEST, manifest | draft.about)
    for number, path in enumerate(owned_files(out)):
        path.rename(draft.folder / f".replaced-{number}")
        if path.parent != out:
            with suppress(OSError):  # the user's files keep their folder
                path.parent.rmdir()
    for name in [*entries, Path(MANIFEST)]:
        source, target = draft.folder / name, out / name
        merges = source.is_dir() and target.is_dir() and not target.is_symlink()
        if os.path.lexists(target) and not merges:
            set_aside(target)
        if source.is_dir():
            target.mkdir(exist_ok=True)
        else:
            source.rename(target)
