"""How much a source may hold. Each limit is far above real use, and guards the memory."""

from huaslim.core.errors import HuaslimError

MAX_BYTES = 2_000_000_000  # after unpacking; four times the largest public task
MAX_ROWS = 20_000_000  # in a text file, lines
MAX_COLUMNS = 16_384  # as in a spreadsheet
MAX_LABELS = 1_000
MAX_CELL = 12_000_000  # the longest text, with every character escaped at JSON's longest


class PastLimit(HuaslimError):
    def __init__(self, where: str, limit: int, unit: str, mend: str) -> None:
        super().__init__(f"{where}: past the limit of {limit:,} {unit}. {mend}.")


def check_size(name: str, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES:
        raise PastLimit(name, MAX_BYTES, "bytes, unpacked", "Save a sample, or fewer columns")
    if rows > MAX_ROWS:
        raise PastLimit(name, MAX_ROWS, "rows or lines", "Save a sample of them")
    if columns > MAX_COLUMNS:
        raise PastLimit(name, MAX_COLUMNS, "columns", "Give every row the same few")


def long_cell(where: str) -> PastLimit:
    return PastLimit(
        where, MAX_CELL, "bytes in a cell", "Shorten it, or look for an unclosed quote"
    )
