"""Which of the project's files a module can run, so that nobody has to list them."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from huaslim.core.files import digest

_SOURCE = Path(__file__).parents[2]
_ROOTS = {"huaslim": _SOURCE, "stages": _SOURCE.parent}


def _files_of(module: str) -> Iterator[Path]:
    """The module's own file, and those of the packages above it."""
    parts = module.split(".")
    for depth in range(1, len(parts) + 1) if parts[0] in _ROOTS else ():
        base = _ROOTS[parts[0]].joinpath(*parts[:depth])
        yield from filter(Path.is_file, (base / "__init__.py", base.with_suffix(".py")))


@cache
def _used_by(path: Path) -> list[Path]:
    """What it imports, inside functions too, and the templates beside it that it names."""
    used, nodes = list[Path](), [ast.parse(path.read_bytes())] if path.suffix == ".py" else []
    waiting: list[ast.AST] = [*nodes]
    while waiting:
        match node := waiting.pop():
            case ast.If(test=ast.Name("TYPE_CHECKING")):
                continue
            case ast.Import(names):
                used += (file for each in names for file in _files_of(each.name))
            case ast.ImportFrom(module, names):
                used += (file for each in names for file in _files_of(f"{module}.{each.name}"))
            case ast.Constant("templates"):
                used += (path.parent / "templates").glob("*.*")
        waiting += ast.iter_child_nodes(node)
    return used


def source_files(module: str) -> list[Path]:
    found, waiting = set[Path](), list(_files_of(module))
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _used_by(path)
    return sorted(found)


@cache
def code_checksum(module: str) -> str:
    return digest(*map(Path.read_bytes, source_files(module)))
