"""Any supported file, DataFrame or Dataset as a table. The content decides the format."""

import gzip
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed
from huaslim.data.columns import is_known_name
from huaslim.data.decoding import decode
from huaslim.data.delimited import find_header, read_delimited
from huaslim.data.table import Table, cell_text, from_columns, from_grid, from_objects

Source = Any  # a path, a pandas DataFrame or a datasets.Dataset
SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".parquet", ".xlsx")
_SUPPORTED = "Save it as CSV, TSV, JSON, JSON Lines, Parquet or xlsx."
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old Excel file, or one with a password",
    b"%PDF": "a PDF",
    **{b"\x80" + bytes([protocol]): "a pickle, which could run code" for protocol in range(2, 6)},
}


def read_table(source: Source, *, plain_text: bool = False) -> Table:
    """With `plain_text`, a text file that has no header is one text on each line."""
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), plain_text)
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        cells = source.astype(object).where(source.notna(), None)
        return from_columns("the DataFrame", cells.to_dict("list"))
    if hasattr(source, "features") and hasattr(source, "to_dict"):
        columns = source.to_dict()
        for column, feature in source.features.items():
            if names := getattr(feature, "names", None):
                ids = columns[column]
                columns[column] = [None if i is None or i < 0 else names[i] for i in ids]
        return from_columns("the Dataset", columns)
    raise HuaslimError(
        f"cannot read a {type(source).__name__}. Pass a path, a DataFrame or one Dataset split."
    )


def read_bytes(path: Path) -> bytes:
    if path.is_dir() or not path.exists():
        problem = "is a folder" if path.is_dir() else "does not exist"
        raise HuaslimError(f"{path} {problem}. Name a data file.")
    raw = path.read_bytes()
    if not raw.startswith(b"\x1f\x8b"):
        return raw
    try:
        return gzip.decompress(raw)
    except (EOFError, OSError, zlib.error):
        raise HuaslimError(f"{path} is a damaged or cut-short gzip file. Copy it again.") from None


def _read_file(path: Path, plain_text: bool) -> Table:
    raw, name = read_bytes(path), str(path)
    for start, kind in _REFUSED.items():
        if raw.startswith(start):
            raise HuaslimError(f"{name} is {kind}. {_SUPPORTED}")
    if raw.startswith(b"PAR1"):
        return _read_parquet(raw, name)
    if raw.startswith(b"PK\x03\x04"):
        return _read_workbook(raw, name)
    text, notes = decode(raw, name)
    del raw
    start_of_text = text[:1000].lstrip().lower()
    if start_of_text.startswith(("<!doctype", "<html", "<?xml")):
        raise HuaslimError(f"{name} is a web page or XML, not a table. {_SUPPORTED}")
    is_json = start_of_text.startswith(("{", "[")) and not {".csv", ".tsv"} & {*path.suffixes}
    if plain_text and _is_plain(path, text):
        lines = enumerate(re.split("\r\n?|\n", text), 1)
        table = from_objects(
            name, ((n, {"text": line}) for n, line in lines if line.strip()), "line"
        )
    else:
        table = _read_json(text, name) if is_json else read_delimited(text, name)
    table.notes += notes
    return table


def _is_plain(path: Path, text: str) -> bool:
    if {suffix.lower() for suffix in path.suffixes} & {*SUFFIXES} - {".txt"}:
        return False
    first = re.split("[\r\n]", text.lstrip(), maxsplit=1)[0]
    cells = [cell.strip() for cell in re.split("[\t,;|]", first)]
    header = any(map(is_known_name, cells)) and (
        "\t" in first or all(" " not in cell for cell in cells)
    )
    return not header and not first.startswith(('{"', "[{"))


def _read_json(text: str, name: str) -> Table:
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or ".jsonl" in name:
            return from_objects(name, _json_lines(text, name), "line")
        raise _bad_json(name, error.lineno, error) from None
    if isinstance(whole, list):
        return from_objects(name, enumerate(whole, 1), "item")
    lists = [rows for rows in whole.values() if isinstance(rows, list) and rows]
    of_objects = [rows for rows in lists if isinstance(rows[0], dict)]
    if len(of_objects) > 1:
        raise HuaslimError(f"{name} holds several lists ({listed(whole)}). Save one in each file.")
    if of_objects:
        return from_objects(name, enumerate(of_objects[0], 1), "item")
    if whole.keys() >= {"columns", "data"}:
        rows = (dict(zip(whole["columns"], row, strict=False)) for row in whole["data"])
        return from_objects(name, enumerate(rows, 1), "item")
    if len(lists) == len(whole):
        return from_columns(name, whole)
    if all(isinstance(cells, dict) for cells in whole.values()):  # pandas' default layout
        index = list(dict.fromkeys(key for cells in whole.values() for key in cells))
        return from_columns(
            name, {key: list(map(cells.get, index)) for key, cells in whole.items()}
        )
    return from_objects(name, [(1, whole)], "line")


def _json_lines(text: str, name: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.strip():
            try:
                yield number, json.loads(line.lstrip("\ufeff"))
            except json.JSONDecodeError as error:
                raise _bad_json(name, number, error) from None


def _bad_json(name: str, line: int, error: json.JSONDecodeError) -> HuaslimError:
    return HuaslimError(f"{name}, line {line}: not valid JSON ({error.msg}). Mend that line.")


def _read_parquet(raw: bytes, name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return from_columns(name, pq.ParquetFile(pa.BufferReader(raw)).read().to_pydict())
    except (pa.ArrowException, OSError):
        raise HuaslimError(
            f"{name} is a damaged or cut-short Parquet file. Copy it again."
        ) from None


def _read_workbook(raw: bytes, name: str) -> Table:
    from openpyxl import load_workbook

    try:
        workbook = load_workbook(io.BytesIO(raw), data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, ValueError):
        raise HuaslimError(f"{name} is an archive or a damaged workbook. {_SUPPORTED}") from None
    sheets = {}
    for sheet in workbook.worksheets:
        rows = enumerate(sheet.iter_rows(values_only=True), 1)
        records = [(number, cells) for number, cells in rows if any(map(cell_text, cells))]
        if len(records) > 1 and sheet.sheet_state == "visible":
            sheets[sheet.title] = records
    if len(sheets) != 1:
        found = f"several sheets with rows ({listed(sheets)})" if sheets else "no rows"
        raise HuaslimError(f"{name} has {found}. Save a workbook with one sheet of data.")
    (records,) = sheets.values()
    return from_grid(name, records, find_header(records), "row")
