"""A model's logits and attention on disk, each under its row's id."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from huaslim.core.arrays import Array, row_of_each
from huaslim.core.artifacts import Artifact, matrix_column, read_artifact, write_artifact
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens


def save_logits(path: Path, logits: Array, tokens: Tokens, origin: str) -> None:
    predicted = [tokens.classes[place] for place in logits.argmax(1)]
    columns = {"id": tokens.example_ids, "predicted": predicted, "logits": matrix_column(logits)}
    about = {"rows": tokens.rows, "classes": tokens.classes, "origin": origin}
    write_artifact(path, "predictions", columns, **about)


def load_logits(path: Path, rows: str, classes: list[str], origin: str) -> Array:
    """Refuses the predictions of another run, or for other rows or classes."""
    return read_artifact(path, "predictions", rows=rows, classes=classes, origin=origin).matrix(
        "logits"
    )


def save_attention(
    path: Path, tokens: Tokens, tokenizer: Tokenizer, origin: str, **values: Array
) -> None:
    """A row for each token."""
    types, places = np.unique(tokens.ids, return_inverse=True)
    columns = {
        "id": pa.DictionaryArray.from_arrays(row_of_each(tokens.bounds), tokens.example_ids),
        "token_id": tokens.ids,
        "token": pa.array(tokenizer.names(types)).dictionary_encode().take(places),
        "text": tokens.fields,
    }
    columns |= {
        name: matrix_column(array) if array.ndim > 1 else array for name, array in values.items()
    }
    write_artifact(path, "attention", columns, rows=tokens.rows, origin=origin)


def load_attention(path: Path, tokens: Tokens, origin: str) -> Artifact:
    return read_artifact(path, "attention", rows=tokens.rows, origin=origin)


def save_bias(path: Path, scores: Array) -> None:
    write_artifact(path, "bias", {"scores": matrix_column(scores)})


def load_bias(path: Path) -> Array:
    """A bias-only model's log probabilities, in the order of the rows."""
    return read_artifact(path, "bias").matrix("scores")
