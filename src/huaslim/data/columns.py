"""Which columns hold the text and the label."""

import re
from collections.abc import Sequence

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed
from huaslim.data.table import Table

_PAIRS = (
    ("texta", "textb"),
    ("text1", "text2"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("evidence", "claim"),
    ("evidencesentence", "claim"),
    ("question", "sentence"),
    ("question", "answer"),
)
_TEXTS = (
    *("text", "texta", "sentence", "review", "reviewtext", "comment", "commenttext", "message"),
    *("body", "content", "tweet", "document", "description", "utterance", "subject", "title"),
)
_LABELS = (
    *("label", "labels", "goldlabel", "class", "category", "target", "sentiment", "intent"),
    *("isduplicate", "topic", "y"),
)
_KNOWN = {*_TEXTS, *_LABELS, *(name for pair in _PAIRS for name in pair), "id"}


def plain_name(column: str) -> str:
    """A column's name without case, spaces, or the number that marks a repeated header."""
    return re.sub(r" \(\d+\)$|[\W_]+", "", column.casefold())


def is_known_name(column: str) -> bool:
    return plain_name(column) in _KNOWN


def matching(table: Table, *names: str) -> list[str]:
    return [column for column in table.columns if plain_name(column) in names]


def named_column(table: Table, name: str, option: str) -> str:
    found = [name] if name in table.columns else matching(table, plain_name(name))
    if len(found) != 1:
        raise HuaslimError(
            f"{table.name} has no column {name!r}. Set {option} to one of {listed(table.columns)}."
        )
    return found[0]


def choose_label(table: Table, name: str | None, texts: Sequence[str]) -> str:
    if name is not None:
        return named_column(table, name, "--label")
    others = [column for column in table.columns if column not in texts]
    found = [column for column in matching(table, *_LABELS) if column in others]
    if not found and len(others) == 1 and 2 * len(set(table.text(others[0]))) <= len(table):
        found = others
    return _the_one(table, [(column,) for column in found], "label", "--label COLUMN")[0]


def choose_texts(table: Table, names: Sequence[str], label: str | None) -> tuple[str, ...]:
    if names:
        return tuple(named_column(table, name, "--text") for name in names)
    found: list[tuple[str, ...]] = [
        (first, second)
        for a, b in _PAIRS
        for first in matching(table, a)
        for second in matching(table, b)
    ]
    labels = [label] if label else matching(table, *_LABELS)
    others = [column for column in table.columns if column not in labels]
    found = found or [(column,) for column in matching(table, *_TEXTS) if column in others]
    if not found and (labels or len(others) == 1):
        found = [(column,) for column in others if len(others) == 1 or _is_prose(table, column)]
    option = "--text COLUMN (twice for a pair; add --join to make one text of several)"
    return _the_one(table, found, "text", option)


def _is_prose(table: Table, column: str) -> bool:
    cells = table.columns[column][:200]
    return sum(isinstance(cell, str) and cell.count(" ") > 1 for cell in cells) > len(cells) / 2


def _the_one(table: Table, found: list[tuple[str, ...]], role: str, option: str) -> tuple[str, ...]:
    """Several candidates are no ambiguity when they hold the same cells."""
    contents = [[table.columns[column] for column in candidate] for candidate in found]
    if found and all(content == contents[0] for content in contents):
        return found[0]
    options = listed(" + ".join(candidate) for candidate in found)
    problem = f"the {role} could be {options}" if found else f"no {role} column was recognised"
    raise HuaslimError(
        f"{table.name}: {problem}. The header row has {listed(table.columns)}. Pass {option}."
    )
