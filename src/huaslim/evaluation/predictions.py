"""A model's logits for some rows, with a record of whose they are."""

from pathlib import Path

from huaslim.core.artifacts import matrix_column, read_artifact, write_artifact
from huaslim.core.ragged import Array
from huaslim.tokens.tokens import Tokens


def save_logits(path: Path, logits: Array, tokens: Tokens, origin: str) -> None:
    columns = {
        "id": tokens.example_ids,
        "predicted": [tokens.classes[place] for place in logits.argmax(1)],
        "logits": matrix_column(logits),
    }
    write_artifact(
        path, "predictions", columns, rows=tokens.rows, classes=tokens.classes, origin=origin
    )


def load_logits(path: Path, rows: str, classes: list[str], origin: str) -> Array:
    """Refuses the predictions of another model, or for other rows or classes."""
    stored = read_artifact(path, "predictions", rows=rows, classes=classes, origin=origin)
    return stored.matrix("logits")
