"""Rows with the same text that disagree on its label, or that lie on both sides of a split."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from huaslim.data.examples import Examples

CONFLICT, ACROSS = "conflicting labels", "in both splits"
_SHOWN = 120  # characters


class Copy(NamedTuple):
    held_out: bool
    id: str
    label: str


class Repeat(NamedTuple):
    problem: str
    texts: tuple[str, ...]
    copies: list[Copy]


def text_keys(examples: Examples) -> Iterator[int]:
    """Case and spacing make no other text."""
    for texts in zip(*examples.texts, strict=True):
        yield hash(tuple(" ".join(text.casefold().split()) for text in texts))


def repeats(train: Examples, held_out: Examples) -> list[Repeat]:
    alike: defaultdict[int, list[tuple[Examples, int]]] = defaultdict(list)
    for split in (train, held_out):
        for row, key in enumerate(text_keys(split)):
            alike[key].append((split, row))
    found = []
    for rows in (rows for rows in alike.values() if len(rows) > 1):
        copies = [Copy(split is held_out, split.ids[row], split.labels[row]) for split, row in rows]
        problems = [CONFLICT] * (len({copy.label for copy in copies}) > 1)
        problems += [ACROSS] * (copies[0].held_out != copies[-1].held_out)
        texts = tuple(field[rows[0][1]] for field in rows[0][0].texts)
        found += [Repeat(problem, texts, copies) for problem in problems]
    return sorted(found, key=lambda repeat: repeat.problem)


def repeat_rows(
    train: Examples, held_out: Examples, where: Callable[[Copy], str], with_texts: bool
) -> list[list[str]]:
    """A line for each copy, under a header. Nothing, if there are none."""
    rows = [
        [str(number), repeat.problem, where(copy), copy.label]
        + [" // ".join(repeat.texts)[:_SHOWN]] * with_texts
        for number, repeat in enumerate(repeats(train, held_out), 1)
        for copy in repeat.copies
    ]
    return (
        [["text", "problem", "where", "label"] + ["its start"] * with_texts, *rows] if rows else []
    )
