"""The task's bias-only model, which tells the rows that a shortcut can answer from the rest."""

from pathlib import Path

from huaslim.core.artifacts import matrix_column, read_artifact, write_artifact
from huaslim.core.ragged import Array
from huaslim.methods.baselines.bias_models import linear_bias
from huaslim.workflow.given import SPLITS, TRAIN
from huaslim.workflow.tokenize import ENCODER, TOKENIZER
from huaslim.workflow.work import Files, Step, Work

KNOWN_BIAS = Step[str]("known_bias", parse=str)


def _predict(work: Work) -> dict[str, Array]:
    model = (work[KNOWN_BIAS], work[TRAIN], work[TOKENIZER], work[ENCODER][0])
    return {"train": linear_bias(*model), "dev": linear_bias(*model, work[SPLITS]["dev"])}


def _save(_: Work, folder: Path, splits: dict[str, Array]) -> None:
    for name, scores in splits.items():
        write_artifact(folder / f"{name}.parquet", "bias", {"scores": matrix_column(scores)})


def _load(_: Work, folder: Path) -> dict[str, Array]:
    paths = {name: folder / f"{name}.parquet" for name in ("train", "dev")}
    return {name: read_artifact(path, "bias").matrix("scores") for name, path in paths.items()}


BIAS = Step("bias-only log probabilities", _predict, Files("bias/{task}/{encoder}", _save, _load))
