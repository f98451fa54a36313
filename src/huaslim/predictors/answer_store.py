"""A function's answers on disk, since a hosted model costs money.

Nothing can show that the model behind a function is the same as yesterday, so answers are kept
only where the user names its version.
"""

import inspect
import json
import marshal
import sqlite3
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from huaslim.core.files import cache_folder, digest
from huaslim.data.editing import Row
from huaslim.predictors.answers import Answer


def fingerprint(function: Any) -> str:
    """Of its code, the plain values that the code names, and the source files beside it."""
    if not inspect.isfunction(function):  # an object, which its plain attributes tell apart
        owner = getattr(function, "__self__", function)
        state, bound = getattr(owner, "__dict__", {}), ()
        if isinstance(function, partial):
            state, bound = function.keywords, function.args
        method = getattr(function, "__func__", None) or getattr(
            function, "func", type(function).__call__
        )
        code = fingerprint(method) if inspect.isfunction(method) else id(function)
        return digest(code, _plain_values([*state.values(), *bound]))
    named = inspect.getclosurevars(function)
    values = [*named.nonlocals.values(), *named.globals.values(), *(function.__defaults__ or ())]
    folder = Path(function.__code__.co_filename).resolve().parent
    files = {
        Path(str(getattr(each, "__dict__", {}).get("__file__"))) for each in [*sys.modules.values()]
    }
    sources = [
        p for p in sorted(files) if p.is_relative_to(folder) and "site-packages" not in p.parts
    ]
    return digest(
        marshal.dumps(function.__code__, 2),  # later versions depend on reference counts
        _plain_values(values),
        *(path.read_bytes() for path in sources if path.is_file()),
    )


def _plain_values(values: list[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, str | int | float)]


class AnswerStore:
    """It holds a checksum of each text, and never the text."""

    def __init__(self, key: str) -> None:
        self._path = cache_folder() / "answers" / f"{key}.sqlite"
        self.known = self._load()

    def answers_to(self, rows: list[Row]) -> dict[Row, Answer]:
        keys = {row: digest(row) for row in rows if self.known}
        return {row: self.known[key] for row, key in keys.items() if key in self.known}

    def _execute(self, statement: str, rows: list[tuple[str, str]] | None = None) -> list[Any]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self._path)) as database, database:
            database.execute("pragma synchronous = off")
            database.execute("create table if not exists answers (text primary key, answer)")
            done = (
                database.execute(statement)
                if rows is None
                else database.executemany(statement, rows)
            )
            return done.fetchall()

    def _load(self) -> dict[str, Answer]:
        try:
            stored = self._execute("select * from answers") if self._path.exists() else []
        except (OSError, sqlite3.DatabaseError):  # damaged, so the model is asked again
            with suppress(OSError):
                self._path.unlink()
            return {}
        return {text: Answer(json.loads(answer)) for text, answer in stored}

    def save(self, answers: dict[Row, Answer]) -> None:
        rows = [(digest(row), json.dumps(answer)) for row, answer in answers.items()]
        with suppress(OSError, sqlite3.OperationalError):  # a read-only cache only costs time
            self._execute("replace into answers values (?, ?)", rows)
