"""A stage's trainer, and its checkpoints."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huaslim.models.compute import choose_compute
from huaslim.models.settings import ComputeSettings
from huaslim.training.settings import TrainSettings
from huaslim.training.trainer import Trainer
from stages._layout import Cell, planned


@contextmanager
def stage_trainer(cell: Cell, stage: str, *, keep: bool = False) -> Iterator[Trainer]:
    """DVC empties a stage's outputs before it runs, so checkpoints live apart until it succeeds."""
    settings = planned(cell.task, cell.encoder, "training")
    compute = choose_compute(ComputeSettings.parse(settings["compute"]))
    checkpoints = Path(".checkpoints", stage, cell.origin)
    train = TrainSettings.parse(settings["train"])
    trainer = Trainer(train, compute, int(cell.seed or 0), checkpoints)
    yield trainer
    compute.gather([])
    if compute.is_main and not keep:
        forget_checkpoints(trainer)


def forget_checkpoints(trainer: Trainer) -> None:
    if trainer.checkpoints:
        shutil.rmtree(trainer.checkpoints, ignore_errors=True)
