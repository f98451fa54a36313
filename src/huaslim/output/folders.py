"""Output files and folders. None replaces an input, or a file that huaslim did not write."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from huaslim.core.files import (
    FORMAT_VERSION,
    atomic,
    cache_folder,
    check_version,
    file_checksum,
    read_json,
    write_json,
)
from huaslim.core.messages import HuaslimError, warn

MANIFEST = "huaslim.json"
# The first release listed a model's folder, and not what it wrote there.
MODEL_FILES = ["README.md", "config.json", "model.safetensors"]
MODEL_FILES += ["tokenizer.json", "tokenizer_config.json"]


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty where there is none, or where the file of that name is someone else's."""
    try:
        manifest: Any = read_json(folder / MANIFEST) if (folder / MANIFEST).is_file() else None
    except HuaslimError:
        return {}
    match manifest:
        case {"format_version": int(version), "files": list()}:
            check_version(folder / MANIFEST, version)
            return dict(manifest)
    return {}


def owned_files(folder: Path) -> list[Path]:
    """The manifest, and the files that it lists and that nobody has changed since."""
    if not (manifest := read_manifest(folder)):
        return []
    listed = manifest["files"]
    unchecked = listed + [f"model/{name}" for name in MODEL_FILES if "model" in listed]
    root, checksums = folder.resolve(), manifest.get("checksums", dict.fromkeys(unchecked))
    parts = (folder / name for name in manifest.get("labels", {}).values())  # each label's audit
    nested = [path for part in parts if part.resolve().parent == root for path in owned_files(part)]
    files = [folder / MANIFEST] + [
        folder / name
        for name, checksum in checksums.items()
        if (path := root / name).is_file()
        and path.resolve() == path  # no link, and no way out of the folder
        and path.is_relative_to(root)
        and checksum in (None, file_checksum(path))
    ]
    return list(dict.fromkeys([*nested, *files]))


@contextmanager
def atomic_output_file(path: Path) -> Iterator[Path]:
    """Like `atomic`. A lone file has no manifest, so its checksum is noted in the user's cache."""
    written = cache_folder() / "written"
    with atomic(path) as scratch:
        yield scratch
        ours = path.is_file() and (
            not path.stat().st_size or (written / file_checksum(path)).exists()
        )
        if os.path.lexists(path) and not ours:
            set_aside(path)
    with suppress(OSError):  # then the next run keeps this file too
        written.mkdir(parents=True, exist_ok=True)
        (written / file_checksum(path)).touch()


def settled(out: Path) -> Path:
    """`new/../file` names no file until `new` is made, and would pass every check."""
    return out.resolve() if ".." in out.parts and not out.exists() else out


def refuse_inputs(inputs: Iterable[object], replaced: Iterable[Path]) -> None:
    """Compares files and not their names, so links and the case of a letter hide nothing."""
    targets = [path for path in replaced if path.exists()]
    paths = [Path(each) for each in inputs if isinstance(each, str | os.PathLike) and each]
    for source in filter(os.path.exists, paths):  # unlike Path.exists, safe for any string
        if any(_within(source, target) or _within(target, source) for target in targets):
            raise HuaslimError(
                f"{source} is an input, and the output would replace it. Change --out."
            )


def _within(path: Path, other: Path) -> bool:
    return any(place.samefile(other) for place in (path, *path.resolve().parents))


def set_aside(path: Path) -> None:
    """Make room by renaming, for a file that is not ours to delete."""
    names = (path.with_name(f"{path.name}.old{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    warn(f"{path} was written or changed by someone else, so it is kept as {kept}")


_WORK = ".huaslim-work"


@dataclass(frozen=True)
class Draft:
    """Write results under `folder`, and facts for the manifest into `about`."""

    out: Path  # where they will be, as the user named it
    folder: Path
    checkpoints: Path
    about: dict[str, Any] = field(default_factory=dict)


def check_free(out: Path, *, force: bool) -> None:
    if out.exists() and not out.is_dir():
        raise HuaslimError(f"{out} is a file. Name a folder for the output.")
    if not force and out.exists() and any(entry.name != _WORK for entry in out.iterdir()):
        raise HuaslimError(f"{out} is not empty. Name another folder, or pass --force.")


def refuse_edited(out: Path) -> None:
    """For an output that must hold no texts. An earlier file that was edited would be kept."""
    for manifest in out.rglob(MANIFEST):
        folder, owned = manifest.parent, owned_files(manifest.parent)
        written = (folder / name for name in read_manifest(folder).get("checksums", ()))
        edited = (path for path in written if path.exists() and path not in owned)
        for path in (*edited, *folder.glob("*.old[0-9]*")):
            raise HuaslimError(
                f"{path} may hold your texts, and is not ours to delete, since it was edited. With "
                "--no-examples, move it away or name another folder."
            )


@contextmanager
def output_folder(
    out: Path, *, force: bool, inputs: Sequence[object] = (), names: Iterable[str] = ()
) -> Iterator[Draft]:
    """`names` is what the run will write, so that a clash with an input stops it at the start."""
    named, out = out, settled(out)
    earlier = read_manifest(out)
    earlier = earlier.get("checksums", earlier.get("files", []))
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
    draft = Draft(named, work / "draft", work / "checkpoints")
    try:
        shutil.rmtree(draft.folder, ignore_errors=True)
        draft.folder.mkdir()
        yield draft
        written = (path for path in draft.folder.rglob("*") if path.is_file())
        refuse_inputs(inputs, (out / path.relative_to(draft.folder) for path in written))
        _publish(draft, out)
        shutil.rmtree(draft.checkpoints, ignore_errors=True)
    finally:
        resumable = any(draft.checkpoints.rglob("*.safetensors"))
        shutil.rmtree(draft.folder if resumable else work, ignore_errors=True)
        lock.release()
        if not existed:
            with suppress(OSError):
                out.rmdir()


def write_manifest(folder: Path, about: dict[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    manifest = {
        "format_version": FORMAT_VERSION,
        "files": sorted(path.name for path in folder.iterdir()),
        "checksums": {path.relative_to(folder).as_posix(): file_checksum(path) for path in files},
    }
    write_json(folder / MANIFEST, manifest | about)


def _publish(draft: Draft, out: Path) -> None:
    """Only renames touch the earlier output, so a full disk cannot leave it half replaced."""
    entries = sorted(path.relative_to(draft.folder) for path in draft.folder.rglob("*"))
    files = [name for name in entries if (draft.folder / name).is_file()]
    write_manifest(draft.folder, draft.about)
    for name in files:  # safetensors writes files that only their owner can read
        shutil.copymode(draft.folder / MANIFEST, draft.folder / name)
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
