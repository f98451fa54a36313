"""Loading and saving what several stages share."""

from dataclasses import dataclass
from pathlib import Path

from huaslim.attention.human import HumanAttention
from huaslim.attention.spans import Spans
from huaslim.core.arrays import Array
from huaslim.core.artifacts import matrix_column, read_about, read_artifact, write_artifact
from huaslim.core.files import read_json, write_json
from huaslim.data.examples import Examples
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths, kept_work
from huaslim.shortcuts.finder.judge import WordRelevance


def load_trainer(params: Parameters, paths: Paths) -> Trainer:
    settings = params.training(paths.task, paths.encoder)
    return Trainer(settings, choose_compute(params.compute), paths.seed, kept_work() / "running")


def load_human_attention(params: Parameters, paths: Paths, compute: Compute) -> HumanAttention:
    train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
    saved = {"gaze": Spans.load(paths.gaze, train.checksum)}
    if paths.piece_gaze.exists():  # a node cannot simulate it
        saved["piece-gaze"] = Spans.load(paths.piece_gaze, train.checksum)
    relevance = WordRelevance(train, params.finder, compute)
    return HumanAttention(train, tokens, params.gaze, relevance, saved)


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
    """What the tables need of a trained model, so that its weights need not be kept."""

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
            about, path = read_about(paths.tokens(split)), folder / f"predictions/{split}.parquet"
            logits[split] = load_logits(path, about["rows"], about["classes"], paths.origin)
        attention = read_artifact(folder / "attention.parquet", "attention by layer")
        layers, heads = attention.matrix("layers"), attention.matrix("heads")
        return cls(logits, layers, heads, read_json(folder / "loss.json"))
