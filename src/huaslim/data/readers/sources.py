"""Any supported source as a table. A file's content decides its format."""

import io
import os
import re
from pathlib import Path
from typing import Any

from huaslim.core.messages import HuaslimError, listed
from huaslim.data.layout import Layout
from huaslim.data.readers.arrow import HUB_NAME, read_arrow, read_dataset, read_hub, read_parquet
from huaslim.data.readers.delimited import read_delimited
from huaslim.data.readers.json_rows import read_json_rows
from huaslim.data.readers.table import (
    Table,
    check_size,
    from_columns,
    from_objects,
    from_texts,
    is_known_name,
)
from huaslim.data.readers.unpacking import (
    PACKED_SUFFIXES,
    check_limits,
    decode,
    plain_line_ends,
    read_text,
    unpacked,
)
from huaslim.data.readers.workbook import read_workbook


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
        more = f" (and {len(others) - 1:,} more files)" if len(others) > 1 else ""
        table.notes.append(others[0] + more)
    if passed := sorted(path.name for path in {*inside} - {*files}):
        table.notes.append(
            f"passed over {len(passed):,} files that are not .txt: {listed(passed, 3)}"
        )
    return table


Source = Any  # a path, the name of a Hub data set, a data frame, a datasets.Dataset or a list
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx")
_FIRST_BYTES, _FIRST_LINES = 4_000_000, 20_000  # enough rows to show a thousand labels
_SAVE = "Save it as CSV, TSV, JSON, JSON Lines, Parquet or xlsx."
_REFUSED = {
    rb"\xd0\xcf\x11\xe0": f"an old Excel file, or one with a password. {_SAVE}",
    rb"%PDF": f"a PDF. {_SAVE}",
    rb"\x80[\x02-\x05]": f"a pickle, which could run code. {_SAVE}",
    rb"(?is)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": f"a web page or XML, not a table. {_SAVE}",
    rb"\s*```": "wrapped in a Markdown fence. Remove the lines that start with ```.",
    rb"(?s).{257}ustar": "a tar archive. Unpack it first.",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`.",
}
_FASTTEXT = re.compile(r"(?<![^\s,])__label__([^\s,]+)(?:\s*,)?")


def read_table(
    source: Source, layout: Layout, *, plain_text: bool = False, verbatim: bool = False
) -> Table:
    """With `plain_text`, a text file that has no header is one text on each line. With `verbatim`,
    the cells of a CSV keep the apostrophes that guard formulas, to be written back."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.is_dir():
            return read_class_folders(path, layout.encoding)
        if path.exists():
            return _read_file(path, layout, plain_text, verbatim)
        if _names_hub_data(source):
            return read_hub(str(source))
        raise HuaslimError(f"{path} does not exist. Name a data file, or a data set on the Hub.")
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        cells = source.astype(object).where(source.notna(), None)
        return from_columns("the DataFrame", cells.to_dict("list"))
    if hasattr(source, "features") and hasattr(source, "to_dict"):
        return read_dataset(source)
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "tolist"):
        return read_arrow(source)
    if isinstance(source, list | tuple) or hasattr(source, "tolist"):
        return from_texts(list(source))
    raise HuaslimError(
        f"cannot read a {type(source).__name__}. Pass a path, a data frame or one Dataset split."
    )


def _names_hub_data(source: Any) -> bool:
    """A mistyped path should not be sent to the Hub."""
    path = Path(source)
    like_a_file = path.suffix.lower() in SUFFIXES + PACKED_SUFFIXES or Path(path.parts[0]).exists()
    return isinstance(source, str) and bool(HUB_NAME.fullmatch(source)) and not like_a_file


def first_rows(source: Source, layout: Layout) -> Table | None:
    """The first lines of a large text file. None for any other source."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return None
    with unpacked(Path(source)) as opener:
        start = opener().read(_FIRST_BYTES)
    if len(start) < _FIRST_BYTES or start.startswith((b"PAR1", b"PK")):
        return None
    lines = start.split(b"\n", _FIRST_LINES)[:-1]
    text, _ = decode(b"\n".join(lines), str(source), layout.encoding)
    return _read_text(text, Path(source), layout, plain_text=False)


def _read_file(path: Path, layout: Layout, plain_text: bool, verbatim: bool) -> Table:
    name = str(path)
    with unpacked(path) as opener:
        start = opener().read(1_000)
        for pattern, problem in _REFUSED.items():
            if re.match(pattern, start):
                raise HuaslimError(f"{name} is {problem}")
        check_limits(opener(), name)
        raw = opener().read()
    if raw.startswith(b"PAR1"):
        return read_parquet(io.BytesIO(raw), name)
    if raw.startswith(b"PK\x03\x04"):
        return read_workbook(io.BytesIO(raw), name, layout)
    text, notes = decode(raw, name, layout.encoding)
    del raw
    table = _read_text(text, path, layout, plain_text=plain_text, verbatim=verbatim)
    table.notes += notes
    return table


def _read_text(
    text: str, path: Path, layout: Layout, *, plain_text: bool, verbatim: bool = False
) -> Table:
    as_saved, text = text, plain_line_ends(text)
    name = str(path)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    first = text[:100_000].lstrip().partition("\n")[0]
    is_plain = plain_text and not suffixes & {*SUFFIXES} - {".txt"} and not layout.header
    is_fasttext = _FASTTEXT.search(first)
    if is_fasttext or (is_plain and not _starts_a_table(first, layout)):
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        row = _fasttext if is_fasttext else lambda line: {"text": line}
        return from_objects(name, ((number, row(line)) for number, line in lines), "line")
    named_json = suffixes & {".json", ".jsonl", ".ndjson"} and first.startswith(("/", "#"))
    if named_json or (first.startswith(("{", "[")) and not suffixes & {".csv", ".tsv"}):
        return read_json_rows(text, name, by_line=bool(suffixes & {".jsonl", ".ndjson"}))
    return read_delimited(text, name, layout, as_saved, verbatim=verbatim)


def _fasttext(line: str) -> dict[str, Any]:
    return {"text": _FASTTEXT.sub("", line), "label": _FASTTEXT.findall(line)}


def _starts_a_table(first: str, layout: Layout) -> bool:
    if layout.header is False:
        return bool(layout.text)
    cells = [cell.strip() for cell in re.split("[\t,;|]", first)]
    named = any(is_known_name(cell) or cell in layout.text for cell in cells)
    header = named and ("\t" in first or all(" " not in cell for cell in cells))
    return header or first.startswith(('{"', "[{"))
