"""JSON and JSON Lines, and paths into their nested fields."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from huaslim.core.messages import HuaslimError, listed
from huaslim.data.readers.table import TEXTS, Table, from_columns, from_objects, plain_name

OPENINGS = ("[", "{", "('", '("')
# Label Studio and Argilla keep an answer that was taken back, and mark it so.
_WITHDRAWN = {"was_cancelled": True, "status": "discarded"}


@lru_cache(maxsize=1_024)
def _parsed_cell(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    spaced = re.sub(r"""(?<=['"\d])\s+(?=['"\d])""", ", ", text)  # NumPy prints no commas
    with suppress(ValueError, SyntaxError, TypeError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = ast.literal_eval(spaced)
        return sorted(value, key=str) if isinstance(value, set | tuple) else _if_nested(value, text)
    return text


def _if_nested(value: Any, text: str) -> Any:
    return value if isinstance(value, list | dict) else text


def opened(cell: Any) -> Any:
    """A list or an object, also where a CSV holds it printed. Any other cell stays as it is."""
    if isinstance(cell, str):
        return _parsed_cell(cell.strip()) if cell.lstrip().startswith(OPENINGS) else cell
    is_array = getattr(cell, "ndim", 0) > 0
    return list(cell) if is_array or isinstance(cell, tuple) else cell


def path_steps(path: str) -> list[str]:
    """`a.0.b` and `a[0].b` are one path."""
    return re.findall(r"[^.\[\]]+", path)


def values_at(cell: Any, steps: Sequence[str]) -> list[Any]:
    """Everything at the end of a path. A list is entered whole, unless a number picks from it."""
    cell = opened(cell) if steps or not isinstance(cell, str) else cell
    if isinstance(cell, list):
        if steps and steps[0].isdecimal():
            cell, steps = cell[int(steps[0]) :][:1], steps[1:]
        return [value for item in cell for value in values_at(item, steps)]
    if not steps:
        return [] if cell is None else [cell]
    if not isinstance(cell, Mapping) or any(cell.get(k) == v for k, v in _WITHDRAWN.items()):
        return []
    for used in range(len(steps), 0, -1):  # a key may have a dot in it
        if (key := ".".join(steps[:used])) in cell:
            return values_at(cell[key], steps[used:])
    return []


def paths_in(cell: Any, path: str) -> Iterator[str]:
    """The path of each plain value in a cell."""
    if isinstance(cell, list):
        for item in cell[:3]:
            yield from paths_in(item, path)
    elif isinstance(cell, Mapping):
        for key, value in cell.items():
            yield from paths_in(value, f"{path}.{key}")
    elif cell is not None:
        yield path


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
