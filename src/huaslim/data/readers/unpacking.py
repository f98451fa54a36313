"""A file's bytes and its text, within the limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from huaslim.core.messages import HuaslimError, listed, quoted
from huaslim.data.readers.table import MAX_BYTES, MAX_CELL, check_size, long_cell

_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
Opener = Callable[[], IO[bytes]]  # gives the unpacked bytes from their start, each time


def _zstandard(file: IO[bytes]) -> Any:
    import pyarrow as pa

    return pa.input_stream(pa.py_buffer(file.read()), compression="zstd")


def _zipped(file: IO[bytes]) -> IO[bytes]:
    """An archive's one file. A workbook is an archive too, and stays whole."""
    archive = zipfile.ZipFile(file)
    check_size(file.name, size=sum(each.file_size for each in archive.infolist()))
    if "[Content_Types].xml" in archive.namelist():
        file.seek(0)
        return file
    names = [name for name in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|$)", name)]
    if len(names) != 1:
        raise HuaslimError(f"{file.name} holds {listed(names, 5) or 'no file'}. Unpack it first.")
    return archive.open(names[0])


_PACKED: dict[bytes, tuple[str, Callable[[IO[bytes]], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    rb"BZh\d1AY": ("bzip2", bz2.open),
    b"\xfd7zXZ": ("xz", lzma.open),
    rb"\(\xb5/\xfd": ("Zstandard", _zstandard),
    b"PK\x03\x04": ("zip or xlsx", _zipped),
}
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")


@contextmanager
def unpacked(path: Path) -> Iterator[Opener]:
    with path.open("rb") as opened:
        file: Any = opened
        if not opened.seekable():  # a pipe
            file = io.BytesIO(opened.read(MAX_BYTES + 1))
            file.name = str(path)
        start = file.read(8)
        kind, unpack = next(
            (entry for magic, entry in _PACKED.items() if re.match(magic, start)),
            ("plain", lambda file: file),
        )

        def from_start() -> IO[bytes]:
            file.seek(0)
            stream: IO[bytes] = unpack(file)
            return stream

        try:
            yield from_start
        except _DAMAGE as error:
            if kind == "plain":
                raise
            raise HuaslimError(
                f"{path} is a locked, damaged or cut-short {kind} file. Copy it again."
            ) from error


def check_limits(stream: IO[bytes], name: str) -> None:
    """Goes through the bytes and keeps none, so a small archive cannot fill the memory."""
    size = lines = 0
    while block := stream.read(MAX_CELL):
        if len(block) == MAX_CELL and not any(end in block for end in (b"\n", b"\r", b'"')):
            raise long_cell(f"{name}, line {lines + 1}")
        size = size + len(block)
        lines = lines + (block.count(b"\n") or block.count(b"\r"))
        check_size(name, size=size, rows=lines)


def decode(raw: bytes, name: str, encoding: str | None = None) -> tuple[str, list[str]]:
    """The text, and a note if it was not UTF-8."""
    import chardet

    chosen = encoding or (
        chardet.detect(
            raw,
            max_bytes=len(raw) or 1,
            include_encodings=_ENCODINGS,
            compat_names=False,
            no_match_encoding="utf-8",
        )["encoding"]
        or "utf-8"
    )
    try:
        text, notes = raw.decode(chosen), []
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise HuaslimError(
            f"{name}, line {line} is not text in {encoding or 'UTF-8'}. Mend it, or name the "
            "file's encoding with --encoding."
        ) from None
    if not encoding and not chosen.startswith("utf-8") and text.encode() != raw:
        accent = re.search(r"[^\0-\x7f]", text)
        sample = text[max(accent.start() - 15, 0) if accent else 0 :][:30]
        notes = [f"not UTF-8, so read as {chosen}. If {quoted(sample)} is wrong, pass --encoding"]
    # Files that were joined end to end keep a byte-order mark at each seam.
    return re.sub("(?<=[\r\n])\ufeff", "", text).lstrip("\ufeff").rstrip("\x1a"), notes


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    with unpacked(path) as opener:
        check_limits(opener(), str(path))
        text, notes = decode(opener().read(), str(path), encoding)
    return text, notes
