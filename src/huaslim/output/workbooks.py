"""A copy of a workbook in which some cells have changed, and nothing else.

openpyxl would save formulas without their values, and drop shapes and much else. So only the
sheet's own XML is edited.
"""

import io
import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.dom import minidom

from huaslim.core.messages import HuaslimError
from huaslim.output.sheets import escaped

Cells = Mapping[tuple[int, int | str], Any]  # by row, and a column from 0 or the name of a new one


def write_changed_workbook(content: bytes, sheet: str, cells: Cells, out: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        part = _part_of(old, sheet)
        for entry in old.infolist():
            stored = old.read(entry)
            new.writestr(
                entry, _changed(stored, sheet, cells) if entry.filename == part else stored
            )


def _all(node: Any, name: str) -> list[Any]:
    return list(node.getElementsByTagNameNS("*", name))


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    def links(path: str) -> dict[str, str]:
        folder, name = posixpath.split(path)
        found = minidom.parseString(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        return {
            link.getAttribute(key): posixpath.join(folder, link.getAttribute("Target")).lstrip("/")
            for link in _all(found, "Relationship")
            for key in ("Id", "Type")
        }

    book = next(path for kind, path in links("").items() if kind.endswith("/officeDocument"))
    sheets = _all(minidom.parseString(archive.read(book)), "sheet")
    chosen = next(each for each in sheets if each.getAttribute("name") == sheet)
    return links(book)[next(v for (_, name), v in chosen.attributes.itemsNS() if name == "id")]


def _changed(xml: bytes, sheet: str, cells: Cells) -> bytes:
    from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

    document, number = minidom.parseString(xml), 0
    rows, held = dict[int, Any](), defaultdict[int, dict[int, Any]](dict)
    for row in _all(_all(document, "sheetData")[0], "row"):
        rows[number := int(row.getAttribute("r") or number + 1)], place = row, -1
        for cell in _all(row, "c"):
            name = cell.getAttribute("r")
            held[number][place := coordinate_to_tuple(name)[1] - 1 if name else place + 1] = cell
    last = max(place for cells in held.values() for place, cell in cells.items() if cell.childNodes)
    names = dict.fromkeys(column for _, column in cells if isinstance(column, str))
    added = {name: place for place, name in enumerate(names, last + 1)}
    for (number, column), value in cells.items():
        place = added[column] if isinstance(column, str) else column
        row = rows[number]
        cell = held[number].get(place)
        name = f"{get_column_letter(place + 1)}{number}"
        if cell and _all(cell, "f"):
            raise HuaslimError(
                f"the text in {sheet}!{name} is a formula, which cannot be cleaned and stay one. "
                "Write .csv, .jsonl or .parquet, which get its value."
            )
        if cell is None:
            later = (held[number][each] for each in sorted(held[number]) if each > place)
            held[number][place] = cell = _child(row, "c", next(later, None))
        if row.hasAttribute("spans"):
            row.removeAttribute("spans")
        _fill(cell, name, value)
    for size in _all(document, "dimension"):
        size.setAttribute("ref", f"A1:{get_column_letter(last + len(added) + 1)}{max(rows)}")
    return document.toxml("UTF-8")


def _child(parent: Any, name: str, before: Any = None) -> Any:
    tag = f"{parent.prefix}:{name}" if parent.prefix else name
    return parent.insertBefore(
        parent.ownerDocument.createElementNS(parent.namespaceURI, tag), before
    )


def _fill(cell: Any, name: str, value: Any) -> None:
    is_text = isinstance(value, str)
    for child in list(cell.childNodes):
        cell.removeChild(child)
    cell.setAttribute("r", name)
    cell.setAttribute("t", "inlineStr" if is_text else "n")
    holder = _child(_child(cell, "is"), "t") if is_text else _child(cell, "v")
    if is_text:
        holder.setAttribute("xml:space", "preserve")
    holder.appendChild(cell.ownerDocument.createTextNode(escaped(str(value))))
