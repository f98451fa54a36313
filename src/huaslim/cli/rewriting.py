"""A cleaned copy of a Parquet file or a workbook, in which all else keeps its type."""

import io
from pathlib import Path

from huaslim.api.clean import Cleaning
from huaslim.core.messages import HuaslimError
from huaslim.data.readers.unpacking import unpacked
from huaslim.output.sheets import fill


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
    from openpyxl import load_workbook
    from openpyxl.cell import MergedCell

    workbook, table = load_workbook(io.BytesIO(content)), result.table
    sheet = workbook[table.sheet]
    # A formula would be saved without its value, which is all that a program can read.
    for cell in (
        cell for each in workbook for row in each for cell in row if cell.data_type == "f"
    ):
        raise HuaslimError(
            f"{table.name} has formulas, as in {cell.parent.title}!{cell.coordinate}, and cannot "
            "be written back whole. Write .csv, .jsonl or .parquet, which get their values."
        )
    places = dict(zip(table.columns, table.places, strict=True))
    for edit in result.edits:
        cell = sheet.cell(table.lines[edit.row], places[edit.column] + 1)
        if not isinstance(cell, MergedCell):  # the first of its rows holds its text
            fill(cell, edit.after)
    for number, name in enumerate(result.frame.columns[-2:], table.places[-1] + 2):
        column = places[name] + 1 if name in places else number
        if table.header_line:
            fill(sheet.cell(table.header_line, column), name)
        for line, value in zip(table.lines, result.frame[name], strict=True):
            fill(sheet.cell(line, column), value)
    workbook.save(out)
