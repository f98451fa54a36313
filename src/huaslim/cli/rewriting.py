"""A cleaned copy of a Parquet file or a workbook, in which all else stays as it was."""

import io
from pathlib import Path
from typing import Any

from huaslim.cleaning.rows import Cleaning
from huaslim.data.readers.unpacking import unpacked
from huaslim.output.workbooks import write_changed_workbook


def rewrite(source: str, result: Cleaning, out: Path) -> bool:
    """Whether the source has the output's format, and so could be copied."""
    if out.suffix not in (".parquet", ".xlsx") or not Path(source).is_file():
        return False
    with unpacked(Path(source)) as opener:
        content = opener().read()
    if out.suffix == ".parquet" and content.startswith(b"PAR1"):
        _parquet(content, result, out)
    elif out.suffix == ".xlsx" and result.table.sheet:
        _workbook(content, result, out)
    else:
        return False
    return True


def _parquet(content: bytes, result: Cleaning, out: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, frame = pq.ParquetFile(io.BytesIO(content)).read(), result.frame
    table = table.select(range(frame.shape[1] - 2))
    for name in {edit.column for edit in result.edits}:
        place = table.schema.get_field_index(name)
        field = table.schema.field(place)
        table = table.set_column(place, field, pa.array(list(frame[name]), field.type))
    for name in frame.columns[-2:]:
        table = table.append_column(name, pa.array(list(frame[name])))
    pq.write_table(table, out)


def _workbook(content: bytes, result: Cleaning, out: Path) -> None:
    table, cells = result.table, dict[tuple[int, int | str], Any]()
    places = dict(zip(table.columns, table.places, strict=True))
    for edit in result.edits:
        cells[table.lines[edit.row], places[edit.column]] = edit.after
    for name in result.frame.columns[-2:]:
        column = places.get(name, name)
        cells |= {(table.header_line, column): name} if table.header_line else {}
        cells |= {
            (line, column): x for line, x in zip(table.lines, result.frame[name], strict=True)
        }
    write_changed_workbook(content, table.sheet or "", cells, out)
