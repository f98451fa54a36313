"""A folder with a folder for each class, and a text file for each row."""

from pathlib import Path

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed
from huaslim.readers.limits import check_size
from huaslim.readers.table import Table, from_columns
from huaslim.readers.unpacking import read_text


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))


def read_class_folders(folder: Path, encoding: str | None) -> Table:
    inside = [path for each in _visible(folder) if each.is_dir() for path in _visible(each)]
    if deeper := [path.parent for path in inside if path.is_dir()]:
        raise HuaslimError(
            f"{folder} has folders two levels down, as in {deeper[0]}. Name the folder that has "
            "one folder for each class."
        )
    # A name such as 20news' 49960 has no suffix.
    files = [path for path in inside if path.suffix.lower() in ("", ".txt", ".text", ".md", ".eml")]
    if not files:
        raise HuaslimError(
            f"{folder} is a folder, but has no folder of .txt files for each class. "
            "Name a data file."
        )
    check_size(str(folder), size=sum(path.stat().st_size for path in files), rows=len(files))
    texts, notes = zip(*(read_text(path, encoding) for path in files), strict=True)
    names = [path.relative_to(folder).as_posix() for path in files]
    labels = [path.parent.name for path in files]
    table = from_columns(str(folder), {"file": names, "text": texts, "label": labels})
    table.unit = "file"
    if others := [f"{name}: {note[0]}" for name, note in zip(names, notes, strict=True) if note]:
        table.notes.append(others[0] + f" (and {len(others) - 1:,} more files)" * (len(others) > 1))
    if passed := sorted(path.name for path in {*inside} - {*files}):
        table.notes.append(
            f"passed over {len(passed):,} files that are not .txt: {listed(passed, 3)}"
        )
    return table
