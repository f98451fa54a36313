"""Which row of a grid of cells is its header."""

from collections import Counter
from collections.abc import Sequence

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed
from huaslim.readers.layout import Layout
from huaslim.readers.names import is_known_name, plain_name
from huaslim.readers.table import PROSE, Record, Table, cell_text

LOOK_AHEAD = 50  # rows


def find_header(records: Sequence[Record]) -> int:
    """The first row that is as full as the rows under it. Those above it are a title."""
    rows = [[cell_text(cell) for cell in cells] for _, cells in records[:LOOK_AHEAD]]
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(filled[len(filled) // 2 :]).most_common(1)[0][0]
    known = [sum(map(is_known_name, cells)) for cells in rows]
    if known[0] and (filled[0] > 1 or not any(count > 1 for count in known)):
        return 0
    full = [place for place, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    return next((place for place in full[:5] if known[place] > 1), full[0])


def check_header(table: Table, layout: Layout) -> None:
    """A first row that names nothing, and looks like the rows under it, may be one of them."""
    if table.header_line is None or layout.header:
        return
    titles, given = tuple(table.columns), {*map(plain_name, (*layout.text, layout.label or ""))}
    named = [title for title in titles if is_known_name(title) or plain_name(title) in given - {""}]

    def recurs(title: str) -> bool:
        rows = zip(*table.columns.values(), strict=True)
        place = titles.index(title)
        again = [row for row in rows if str(row[place]) == title]
        return any(sum(map(str.__eq__, titles, map(str, row))) < min(len(row), 2) for row in again)

    if len(named) == len(titles) or not all(map(recurs, named)):
        return
    where, flag = f"{table.unit} {table.header_line}", "If the file has no header, pass --no-header"
    if any(PROSE.search(title) or recurs(title) for title in titles):
        raise HuaslimError(
            f"{table.name}, {where} looks like a row, and not a header: {listed(titles)}. "
            f"{flag}. If that is its header, pass --header."
        )
    table.notes.append(f"took {where}, {listed(titles)}, as the header. {flag}")
