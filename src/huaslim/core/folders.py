"""An output folder that one run owns at a time, and that changes only when the run succeeds."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from huaslim.core.errors import HuaslimError
from huaslim.core.files import FORMAT_VERSION, check_version, read_json, write_json
from huaslim.core.messages import warn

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


def _written_before(out: Path) -> list[str]:
    with suppress(HuaslimError):
        return list(read_manifest(out).get("files", []))
    return []


def check_outside(source: Path, out: Path | None) -> None:
    """Refuse an input that replacing the output would delete."""
    if out is None or not source.exists():
        return
    replaced = [(out / name).resolve() for name in _written_before(out)]
    if source.resolve() == out.resolve() or any(map(source.resolve().is_relative_to, replaced)):
        raise HuaslimError(f"{source} is an input, and the output would replace it. Change --out.")


@contextmanager
def output_folder(out: Path, *, force: bool) -> Iterator[Draft]:
    """Files in `out` that huaslim did not write are always kept."""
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
    earlier = _written_before(out)
    for name in new:
        if name not in earlier and (out / name).exists():
            kept = next(path for n in count(1) if not (path := out / f"{name}.old{n}").exists())
            (out / name).rename(kept)
            warn(f"{out / name} was not written by huaslim, so it is kept as {kept}")
    replaced = draft.folder / ".replaced"
    replaced.mkdir()
    for entry in sorted(out.iterdir(), key=lambda entry: entry.name != MANIFEST):
        if entry.name in {MANIFEST, *earlier, *new}:
            entry.rename(replaced / entry.name)
    for name in [*new, MANIFEST]:
        (draft.folder / name).rename(out / name)
