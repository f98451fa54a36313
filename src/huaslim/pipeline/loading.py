"""What the stages that train share: the trainer, and a trained model's folder."""

from pathlib import Path
from typing import Any

from huaslim.core.files import write_json
from huaslim.models.compute import choose_compute
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trained, Trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import TRAINING, Paths, checkout


def load_trainer(params: Parameters, paths: Paths) -> Trainer:
    """DVC empties a stage's outputs before it runs, so checkpoints lie outside them."""
    settings = params.training(paths.task, paths.encoder)
    compute = choose_compute(params.compute)
    return Trainer(settings, compute, paths.seed, checkout() / ".checkpoints")


def save_trained(
    folder: Path, trainer: Trainer, trained: Trained, tokens: Tokens, method: str, **notes: Any
) -> None:
    if trainer.compute.is_main:
        trainer.save(folder, trained.classifier, tokens, method=method)
        write_json(folder / TRAINING, {"curve": trained.curve, "notes": notes})
    trainer.forget_checkpoints()
