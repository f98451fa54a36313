"""An output folder that one run owns at a time, and that changes only when the run succeeds."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from huaslim.core.errors import HuaslimError
from huaslim.core.files import FORMAT_VERSION, check_version, read_json, write_json

MANIFEST = "huaslim.json"
_WORK = ".huaslim-work"


@dataclass(frozen=True)
class Draft:
    """Write results under `folder`, and facts for the manifest into `about`."""

    folder: Path
    checkpoints: Path
    about: dict[str, Any] = field(default_factory=dict)


def read_manifest(folder: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = read_json(folder / MANIFEST)
    check_version(folder / MANIFEST, manifest.get("format_version", 0))
    return manifest


def check_free(out: Path, *, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise HuaslimError(f"{out} is a file. Name a folder for the output.")
    if not force and out.exists() and any(entry.name != _WORK for entry in out.iterdir()):
        raise HuaslimError(f"{out} is not empty. Name another folder, or pass --force.")


@contextmanager
def output_folder(out: Path, *, force: bool) -> Iterator[Draft]:
    """Files in `out` that huaslim did not write are kept, unless a result has the same name."""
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
        _publish(draft, out)
        shutil.rmtree(draft.checkpoints, ignore_errors=True)
    finally:
        resumable = any(draft.checkpoints.glob("*.safetensors"))
        shutil.rmtree(draft.folder if resumable else work, ignore_errors=True)
        lock.release()
        if not existed:
            with suppress(OSError):
                out.rmdir()


def _publish(draft: Draft, out: Path) -> None:
    """Only renames touch the earlier output, so a full disk cannot leave it half replaced."""
    new = sorted(entry.name for entry in draft.folder.iterdir())
    manifest = {"format_version": FORMAT_VERSION, "files": new, **draft.about}
    write_json(draft.folder / MANIFEST, manifest)
    earlier = []
    with suppress(HuaslimError):
        earlier = read_manifest(out).get("files", [])
    replaced = draft.folder / ".replaced"
    replaced.mkdir()
    for entry in sorted(out.iterdir(), key=lambda entry: entry.name != MANIFEST):
        if entry.name in {MANIFEST, *earlier, *new}:
            entry.rename(replaced / entry.name)
    for name in [*new, MANIFEST]:
        (draft.folder / name).rename(out / name)
