"""A stray quote that a later one happens to close is valid CSV, and hides the rows between."""

from collections.abc import Callable, Sequence
from functools import cache

from huaslim.core.errors import HuaslimError
from huaslim.readers.labels import label_key
from huaslim.readers.table import Record


def check_swallowed_rows(records: Sequence[Record], separator: str, name: str) -> None:
    """Refuse a cell whose lines would each be a row, with values like those of the other rows."""
    width = len(records[0][1])

    @cache
    def fits(column: int) -> Callable[[str], bool]:
        cells = [row[column] for _, row in records[1:] if len(row) > column]
        distinct = set(cells)
        if len(distinct) == len(cells) > 2 and all(map(str.isdecimal, cells)):  # ids
            return lambda cell: cell.isdecimal() and cell not in distinct
        keys = {label_key(cell) for cell in distinct} - {""}
        # A class may occur only in the hidden rows. Then it is one word, as the others are.
        worded = all(map(str.isalpha, keys))
        return lambda cell: label_key(cell) in keys or (worded and len(cell) > 1 and cell.isalpha())

    for line, cells in records if width > 1 else ():
        for place, cell in enumerate(cells):
            if "\n" not in cell or separator not in cell or len(cells) != width:
                continue
            first, *middle, last = (part.split(separator) for part in cell.split("\n"))
            middle = [row for row in middle if "".join(row).strip()]
            rows = [[*cells[:place], *first], *middle, [*last, *cells[place + 1 :]]]
            if any(len(row) < width for row in rows):
                continue
            for column in set(range(width)) - {place}:
                # Without the row's own cell, and counted from the side that holds no text.
                hidden = (
                    [row[column] for row in rows[1:]]
                    if column < place
                    else [row[column - width] for row in rows[:-1]]
                )
                if 2 * sum(map(fits(column), hidden)) >= len(hidden):
                    raise HuaslimError(
                        f"{name}, line {line}: a quote opened here takes in the rows below. If "
                        "quotes belong to the text, pass --quotes text. If the cell is meant so, "
                        "pass --quotes csv."
                    )
