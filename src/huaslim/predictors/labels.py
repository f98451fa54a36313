"""A model's labels, matched to the data's by name."""

import re
from collections.abc import Mapping, Sequence

from huaslim.core.messages import HuaslimError, listed
from huaslim.data.readers.labels import label_key


def renamed(classes: Sequence[str], label_map: Mapping[str, str] | None) -> list[str]:
    """`label_map` goes from the model's names to the file's."""
    new_names = {label_key(str(old)): str(new) for old, new in (label_map or {}).items()}
    if strangers := new_names.keys() - set(map(label_key, classes)):
        raise HuaslimError(
            f"--label-map names {listed(sorted(strangers))}, but the model's labels are "
            f"{listed(classes)}. Write it as MODEL_LABEL=FILE_LABEL."
        )
    names = [new_names.get(label_key(name), name) for name in classes]
    if len(set(map(label_key, names))) < len(names):
        raise HuaslimError(
            f"the model's labels would be {listed(names)}. Give each its own name with --label-map."
        )
    return names


def spelled_as(classes: Sequence[str], labels: Sequence[str], name: str) -> list[str]:
    """The model's classes in the file's spelling. A label that it lacks is an error."""
    spellings = {label_key(label): label for label in labels}
    names = [spellings.get(label_key(each), each) for each in classes]
    if unknown := [label for label in labels if label not in names]:
        unnamed = all(re.fullmatch(r"LABEL_\d+", each) for each in classes)
        spare = [each for each in names if each not in labels]
        mend = (
            f"Say which is which, as in --label-map {spare[0]}=YOUR_LABEL"
            if spare
            else "Remove those rows"
        )
        problem = "the model's labels have no names" if unnamed else "the model does not know them"
        raise HuaslimError(
            f"{name} has the labels {listed(unknown)}, but {problem}: "
            f"it has {listed(classes)}. {mend}."
        )
    return names


def part_of_map(label_map: Mapping[str, str] | None, labels: Sequence[str]) -> dict[str, str]:
    """Of a map that serves two models, what is for the one with these labels, if it tells any."""
    keys = set(map(label_key, labels))
    return {a: b for a, b in (label_map or {}).items() if not keys or label_key(str(a)) in keys}
