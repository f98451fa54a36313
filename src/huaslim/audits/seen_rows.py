"""The rows that a model may have been trained on, so that `check --test` cannot pass it on them.

The training file's checksums lie beside a report, which quotes the texts anyway. In a model that
is published, they would tell anyone whether a text was in that file.
"""

from collections.abc import Iterable
from pathlib import Path

from huaslim.core.files import write_text
from huaslim.data.checks import fingerprints
from huaslim.data.examples import Examples

SEEN_FILE = "training-rows.txt"


def write_seen(folder: Path, whole_file: Examples) -> None:
    """Every row of the file, since a user's own model may have had those that we left out."""
    write_text(folder / SEEN_FILE, "\n".join(sorted({*fingerprints(whole_file)})))


def stored_fingerprints(places: Iterable[object]) -> set[str]:
    """`places` may be audits, trained models with their reports beside them, or anything else."""
    names = (Path(each).absolute() for each in places if isinstance(each, str | Path))
    folders = (Path(folder) for name in names for folder in (name, f"{name}-report"))
    files = (folder / SEEN_FILE for folder in folders)
    return {line for file in files if file.is_file() for line in file.read_text("ascii").split()}
