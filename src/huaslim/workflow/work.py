"""A step, and the work that remembers what each step gave."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Files(Generic[Value]):
    """How a value is kept on disk. `path` may hold {task}, {encoder} and {seed}."""

    path: str
    save: Callable[["Work", Path, Value], None]
    load: Callable[["Work", Path], Value]


@dataclass(frozen=True, eq=False)
class Step(Generic[Value]):
    """`make` asks the work for its inputs. A step without one is given by the front door."""

    name: str
    make: Callable[["Work"], Value] | None = None
    files: Files[Value] | None = None
    parse: Callable[[Any], Value] | None = None  # for a setting, from its JSON


class Work:
    """Makes each step when it is first asked for, and keeps it in memory."""

    def __init__(self, given: Mapping[Step[Any], Any], parent: "Work | None" = None) -> None:
        self._parent = parent
        self._known: dict[Any, Any] = dict(given)

    def __getitem__(self, step: Step[Value]) -> Value:
        if step not in self._known:
            self._known[step] = self._obtain(step)
        value: Value = self._known[step]
        return value

    def __setitem__(self, step: Step[Value], value: Value) -> None:
        """Supply a step that was done elsewhere."""
        self._known[step] = value

    def has(self, step: Step[Any]) -> bool:
        return step in self._known

    def with_given(self, changes: Mapping[Step[Any], Any]) -> "Work":
        """A fresh start, in memory, from the same rows and settings, but for these."""
        return Work(changes, self)

    def once(self, key: str, make: Callable[[], Value], files: Files[Value]) -> Value:
        """For costly work inside a step. `key` must cover all that it depends on."""
        if key not in self._known:
            self._known[key] = self._reuse(key, make, files)
        value: Value = self._known[key]
        return value

    def _obtain(self, step: Step[Value]) -> Value:
        if step.make:
            return step.make(self)
        assert self._parent, f"this work was not given its {step.name}"
        return self._parent[step]

    def _reuse(self, key: str, make: Callable[[], Value], files: Files[Value]) -> Value:
        return make()
