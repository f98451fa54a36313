"""JSON and JSON Lines, in the shapes that tools export."""

import json
import re
from collections.abc import Iterator
from typing import Any

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed
from huaslim.readers.names import TEXTS, plain_name
from huaslim.readers.table import Table, from_columns, from_objects

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json_rows(text: str, name: str, *, by_line: bool) -> Table:
    try:
        whole = _parsed(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or by_line:
            return from_objects(name, _lines(text, name), "line")
        raise _invalid(name, error.lineno, text.split("\n")[error.lineno - 1], error) from None
    if not isinstance(whole, dict):
        return from_objects(name, enumerate(whole if isinstance(whole, list) else [0], 1), "item")
    if any(plain_name(key) in TEXTS[:2] and isinstance(whole[key], str) for key in whole):
        return from_objects(name, [(1, whole)], "line")  # one row, whatever lists it holds
    lists = [rows for rows in whole.values() if isinstance(rows, list) and rows]
    of_objects = [rows for rows in lists if isinstance(rows[0], dict)]
    if len(of_objects) > 1:
        raise HuaslimError(f"{name} holds several lists ({listed(whole)}). Save one in each file.")
    if of_objects:
        return from_objects(name, enumerate(of_objects[0], 1), "item")
    split = all(isinstance(whole.get(key), list) for key in ("columns", "data"))
    if split and all(isinstance(row, list) for row in whole["data"]):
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


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text)
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        raise json.JSONDecodeError("nested too deeply, or a number too long", text, 0) from None
    if _SURROGATE.search(text):  # half an emoji, which no UTF-8 file can hold, becomes "?"
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _lines(text: str, name: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield number, _parsed(line)
            except json.JSONDecodeError as error:
                raise _invalid(name, number, line, error) from None


def _invalid(name: str, number: int, line: str, error: json.JSONDecodeError) -> HuaslimError:
    if line.lstrip().startswith(("//", "/*", "#")):
        return HuaslimError(f"{name}, line {number}: JSON cannot have a comment. Remove that line.")
    return HuaslimError(f"{name}, line {number}: not valid JSON ({error.msg}). Mend that line.")
