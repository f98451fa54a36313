"""Warnings about data that would spoil a result."""

from collections import Counter

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed
from huaslim.data.examples import Examples
from huaslim.data.repeats import text_keys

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
