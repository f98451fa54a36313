"""What a front door supplies: the rows and the settings."""

from pathlib import Path

from huaslim.core.files import read_json
from huaslim.data.examples import Examples
from huaslim.models.settings import ComputeSettings
from huaslim.training.settings import TrainSettings
from huaslim.workflow.work import Files, Step, Work

SAMPLE, SELECTION = "dev-sample", "selection"  # the splits that are not scored


def _save_splits(_: Work, folder: Path, splits: dict[str, Examples]) -> None:
    for name, examples in splits.items():
        examples.save(folder / f"{name}.parquet")


def _load_splits(_: Work, folder: Path) -> dict[str, Examples]:
    names = [name for name in read_json(folder / "summary.json")["rows"] if name != "train"]
    return {name: Examples.load(folder / f"{name}.parquet") for name in [*names, SAMPLE]}


TRAIN = Step[Examples](
    "training rows",
    files=Files(
        "data/{task}/train.parquet",
        lambda _, path, examples: examples.save(path),
        lambda _, path: Examples.load(path),
    ),
)
SPLITS = Step[dict[str, Examples]]("splits", files=Files("data/{task}", _save_splits, _load_splits))

SEED = Step[int]("seed")
ORIGIN = Step[str]("origin")  # names this work in what it stores
WHOLE_TEXTS = Step[bool]("whole texts")  # whether the teacher reads past max_tokens
CHECKPOINTS = Step[Path | None]("checkpoints")
TRAINING = Step("training", parse=TrainSettings.parse)
HARDWARE = Step("hardware", parse=ComputeSettings.parse)
