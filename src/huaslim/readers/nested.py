"""Lists and objects in cells, as labelling tools export them, and paths into them."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

OPENINGS = ("[", "{", "('", '("')
# Label Studio and Argilla keep an answer that was taken back, and mark it so.
_WITHDRAWN = {"was_cancelled": True, "status": "discarded"}


@lru_cache(maxsize=1_024)
def _parsed(text: str) -> Any:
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
        return _parsed(cell.strip()) if cell.lstrip().startswith(OPENINGS) else cell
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
