"""Faults in the data that would spoil a result: duplicates, conflicting labels, too few rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np
import regex

from huaslim.core.arrays import Array
from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, listed
from huaslim.data.examples import Examples

CONFLICT, ACROSS = "conflicting labels", "in both splits"
_SHOWN = 120  # characters
_DIGITS = 12  # of a fingerprint, so that no two of some million rows are mixed up
_NOT_WORDING = regex.compile(r"[\p{P}\s]+")


class Copy(NamedTuple):
    held_out: bool
    id: str
    label: str


def _plain_rows(examples: Examples) -> Iterator[list[str]]:
    """Case and spacing make no other text."""
    for texts in zip(*examples.texts, strict=True):
        yield [" ".join(text.casefold().split()) for text in texts]


def text_keys(examples: Examples) -> Iterator[int]:
    return (hash(tuple(row)) for row in _plain_rows(examples))


def fingerprints(examples: Examples, digits: int = _DIGITS) -> list[str]:
    """Whatever the case, spacing and punctuation, since a model that knows one knows the other."""
    rows = ([_NOT_WORDING.sub("", text) or text for text in row] for row in _plain_rows(examples))
    return [digest(row)[:digits] for row in rows]


def is_among(examples: Examples, known: Collection[str]) -> Array:
    """Whether each row has one of these fingerprints. Those of format 1 kept the punctuation."""
    digits = {len(each) for each in known}
    forms = zip(fingerprints(examples), map(digest, _plain_rows(examples)), strict=True)
    return np.array(
        [any(each[:n] in known for each in both for n in digits) for both in forms], bool
    )


def repeat_rows(
    train: Examples, held_out: Examples, where: Callable[[Copy], str], with_texts: bool
) -> list[list[str]]:
    """Under a header, each row whose text has conflicting labels or is in both splits."""
    alike: defaultdict[int, list[tuple[Copy, str]]] = defaultdict(list)
    for split in (train, held_out):
        for row, key in enumerate(text_keys(split)):
            start = " // ".join(field[row] for field in split.texts)[:_SHOWN]
            alike[key].append((Copy(split is held_out, split.ids[row], split.labels[row]), start))
    found = [
        (CONFLICT, copies) for copies in alike.values() if len({c.label for c, _ in copies}) > 1
    ]
    found += [
        (ACROSS, copies) for copies in alike.values() if len({c.held_out for c, _ in copies}) > 1
    ]
    lines = [["case", "problem", "where", "label", "its start"]] if found else []
    for number, (problem, copies) in enumerate(found, 1):
        lines += [[str(number), problem, where(copy), copy.label, start] for copy, start in copies]
    return lines if with_texts else [line[:-1] for line in lines]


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
    if dev is not None and (shared := len(dev) - len(new_rows(train, dev))):
        warnings.append(
            f"{shared:,} of {len(dev):,} held-out rows have the same text as a training row, "
            "so a model that was trained on those scores too well"
        )
    counts = Counter((train if dev is None else dev).labels)
    if small := [name for name in train.classes if counts[name] < SMALLEST_GROUP]:
        rows = "rows" if dev is None else "held-out rows"
        warnings.append(f"too small to judge, with under {SMALLEST_GROUP} {rows}: {listed(small)}")
    return warnings


def new_rows(train: Examples, held_out: Examples) -> Examples:
    """Those whose text is not a training row's."""
    return held_out.take(np.flatnonzero(~is_among(held_out, {*fingerprints(train)})))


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
