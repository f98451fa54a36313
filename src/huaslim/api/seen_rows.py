"""The rows that a model may have been trained on, so that `check --test` cannot pass it on them.

The training file's checksums lie beside a report, which quotes the texts anyway. In a model that
is published, they would tell anyone whether a text was in that file.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from huaslim.api.inputs import UserData
from huaslim.core.arrays import Array
from huaslim.core.files import write_text
from huaslim.data.checks import fingerprints
from huaslim.data.examples import Examples

SEEN_FILE = "training-rows.txt"
_DIGITS = 12  # so that no two of some million rows are mixed up


def write_seen(folder: Path, data: UserData) -> None:
    """With the rows that were held out of that file, since a user's own model may have had them."""
    rows = data.train + data.held_out if data.was_split else data.train
    write_text(folder / SEEN_FILE, "\n".join(sorted({*fingerprints(rows, _DIGITS)})))


def is_seen(examples: Examples, places: Iterable[object]) -> Array:
    """`places` may be audits, trained models with their reports beside them, or anything else."""
    names = (Path(each).absolute() for each in places if isinstance(each, str | Path))
    files = (Path(folder, SEEN_FILE) for name in names for folder in (name, f"{name}-report"))
    known = {line for file in files if file.is_file() for line in file.read_bytes().split()}
    return np.array([each.encode() in known for each in fingerprints(examples, _DIGITS)])
