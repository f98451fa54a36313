"""What the stages that train share: the trainer, and a trained model's folder."""

from pathlib import Path
from typing import Any

from huaslim.attention.human import HumanAttention
from huaslim.attention.spans import Spans
from huaslim.core.files import read_json, write_json
from huaslim.data.examples import Examples
from huaslim.models.compute import choose_compute
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trained, Trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import TRAINING, Paths, checkout


def load_trainer(params: Parameters, paths: Paths) -> Trainer:
    """DVC empties a stage's outputs before it runs, so checkpoints lie outside them."""
    settings, compute = params.training(paths.task, paths.encoder), choose_compute(params.compute)
    return Trainer(settings, compute, paths.seed, checkout() / ".checkpoints")


def save_trained(
    folder: Path, trainer: Trainer, trained: Trained, tokens: Tokens, method: str, **notes: Any
) -> None:
    if trainer.compute.is_main:
        trainer.save(folder, trained.classifier, tokens, method=method)
        write_json(folder / TRAINING, {"curve": trained.curve, "notes": notes})
    trainer.forget_checkpoints()


def model_folder_of(paths: Paths) -> Path:
    """A student that would only repeat its teacher has no folder of its own."""
    return paths.student if read_json(paths.student / TRAINING) else paths.teacher


def load_human_attention(params: Parameters, paths: Paths) -> HumanAttention:
    train, tokens = Examples.load(paths.rows()), Tokens.load(paths.tokens())
    files = {"gaze": paths.gaze} | {path.stem: path for path in paths.human.glob("*.parquet")}
    saved = {source: Spans.load(path, train.checksum) for source, path in files.items()}
    return HumanAttention(train, tokens, simulated=saved)
