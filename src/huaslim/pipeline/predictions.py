"""What the tables need of a trained model, so that its weights need not be kept."""

from dataclasses import dataclass
from pathlib import Path

from huaslim.core.arrays import Array
from huaslim.core.artifacts import matrix_column, read_artifact, write_artifact
from huaslim.core.files import read_json, write_json
from huaslim.models.tokens import Tokens
from huaslim.pipeline.paths import Paths


def save_logits(path: Path, logits: Array, tokens: Tokens, origin: str) -> None:
    predicted = [tokens.classes[place] for place in logits.argmax(1)]
    columns = {"id": tokens.example_ids, "predicted": predicted, "logits": matrix_column(logits)}
    about = {"rows": tokens.rows, "classes": tokens.classes, "origin": origin}
    write_artifact(path, "predictions", columns, **about)


def load_logits(path: Path, rows: str, classes: list[str], origin: str) -> Array:
    """Refuses the predictions of another run, or for other rows or classes."""
    stored = read_artifact(path, "predictions", rows=rows, classes=classes, origin=origin)
    return stored.matrix("logits")


@dataclass(frozen=True)
class Predictions:
    logits: dict[str, Array]  # by scored split
    attention: Array  # on the sample of dev: [tokens, layers + 1]
    heads: Array  # likewise, in the last layer: [tokens, heads]
    curve: list[dict[str, float]]

    def save(self, folder: Path, paths: Paths) -> None:
        for split, logits in self.logits.items():
            tokens = Tokens.load(paths.tokens(split))
            save_logits(folder / "predictions" / f"{split}.parquet", logits, tokens, paths.origin)
        layers = {"layers": matrix_column(self.attention), "heads": matrix_column(self.heads)}
        write_artifact(folder / "attention.parquet", "attention by layer", layers)
        write_json(folder / "loss.json", self.curve)

    @classmethod
    def load(cls, folder: Path, paths: Paths) -> "Predictions":
        logits = {}
        for split in paths.scored_splits():
            tokens, path = Tokens.load(paths.tokens(split)), folder / f"predictions/{split}.parquet"
            logits[split] = load_logits(path, tokens.rows, tokens.classes, paths.origin)
        attention = read_artifact(folder / "attention.parquet", "attention by layer")
        layers, heads = attention.matrix("layers"), attention.matrix("heads")
        return cls(logits, layers, heads, read_json(folder / "loss.json"))
