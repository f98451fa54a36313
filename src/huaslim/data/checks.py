"""Faults in the data that would spoil a result: duplicates, conflicting labels, too few rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from huaslim.core.messages import HuaslimError, listed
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


SMALLEST_GROUP = 30  # below this many rows an accuracy says too little to report


def data_warnings(train: Examples, dev: Examples | None = None) -> list[str]:
    warnings = []
    first_label: dict[int, str] = {}
    conflicts = {
        key
        for key, label in zip(text_keys(train), train.labels, strict=True)
        if first_label.setdefault(key, label) != label
    }
    if conflicts:
        warnings.append(f"texts that appear with conflicting labels: {len(conflicts):,}")
    if dev is not None and (shared := sum(key in first_label for key in text_keys(dev))):
        warnings.append(
            f"{shared:,} of {len(dev):,} dev rows have the same text as a training row, "
            "so dev scores are too kind"
        )
    counts = Counter((train if dev is None else dev).labels)
    if small := [name for name in train.classes if counts[name] < SMALLEST_GROUP]:
        rows = "rows" if dev is None else "dev rows"
        warnings.append(f"too small to judge, with under {SMALLEST_GROUP} {rows}: {listed(small)}")
    return warnings


def check_trainable(train: Examples, name: str) -> None:
    if len(train.classes) < 2:
        raise HuaslimError(
            f"{name}: every row is labelled {train.classes[0]!r}. Training needs two classes."
        )
    if len(train) < 2 * len(train.classes):
        raise HuaslimError(
            f"{name}: {len(train):,} rows are too few for {len(train.classes):,} classes. "
            "Check the label column and the row limit."
        )


def check_matches(examples: Examples, name: str, classes: list[str], *, paired: bool) -> None:
    """Refuse rows that a model with these classes could not be scored on."""
    if examples.paired != paired:
        kinds = ("single texts", "pairs of texts")
        raise HuaslimError(
            f"{name} has {kinds[examples.paired]}, but the model takes {kinds[paired]}. "
            "Choose its text columns with --text."
        )
    if unknown := [label for label in examples.classes if label not in {*classes, ""}]:
        raise HuaslimError(
            f"{name} has labels that the model does not know: {listed(unknown)}. It knows "
            f"{listed(classes)}. Rename them, or remove those rows."
        )
