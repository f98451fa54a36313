"""Which of the project's files a stage can import."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]


def _file(module):
    base = ROOT / "src" if module.startswith("huaslim") else ROOT
    path = base.joinpath(*module.split(".")).with_suffix(".py")
    return path if module.startswith(("huaslim.", "stages.")) and path.exists() else None


def _imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def reachable(module):
    """Paths from the root, counting imports inside functions too."""
    found, waiting = set(), [_file(module)]
    while waiting:
        path = waiting.pop()
        if path and path not in found:
            found.add(path)
            waiting += map(_file, _imported(path))
    return {path.relative_to(ROOT).as_posix() for path in found}
