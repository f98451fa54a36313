"""Where each artifact lives, and how a stage starts."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huaslim.core.errors import exit_on_error
from huaslim.core.files import read_json

ARTIFACTS, METRICS = Path("artifacts"), Path("metrics")
PLAN = ARTIFACTS / "plan"


def planned(*parts: str) -> Any:
    return read_json(PLAN / f"{'/'.join(parts)}.json")


@dataclass(frozen=True)
class Cell:
    """A place in the grid. A stage gives as many of its axes as it spans."""

    task: str = ""
    encoder: str = ""
    seed: str = ""
    method: str = ""

    @property
    def summary(self) -> Path:
        return ARTIFACTS / "data" / self.task / "summary.json"

    @property
    def scored_splits(self) -> list[str]:
        return [
            name for name in read_json(self.summary)["rows"] if name not in ("train", "selection")
        ]

    @property
    def gaze(self) -> Path:
        return ARTIFACTS / "gaze" / f"{self.task}.parquet"

    @property
    def findings(self) -> Path:
        return ARTIFACTS / "findings" / f"{self.task}.parquet"

    @property
    def shared(self) -> Path:
        """What all the seeds of a task and an encoder share."""
        return ARTIFACTS / "encoders" / self.task / self.encoder

    @property
    def piece_gaze(self) -> Path:
        return self.shared / "piece-gaze" / "train.parquet"

    @property
    def tokenizer(self) -> Path:
        return self.shared / "tokens" / "tokenizer.json"

    @property
    def run(self) -> Path:
        return ARTIFACTS / "runs" / self.task / self.encoder / self.seed

    @property
    def planted(self) -> Path:
        return ARTIFACTS / "planted" / self.task / self.encoder / self.seed

    @property
    def model(self) -> Path:
        """The student's folder, or with no method the teacher's."""
        return self.run / "students" / self.method if self.method else self.run / "teacher"

    @property
    def origin(self) -> str:
        return f"{self.task}/{self.encoder}/{self.seed}/{self.method or 'teacher'}"

    def examples(self, split: str) -> Path:
        return self.summary.with_name(f"{split}.parquet")

    def tokens(self, split: str) -> Path:
        return self.tokenizer.with_name(f"{split}.parquet")

    def predictions(self, split: str) -> Path:
        return self.model / "predictions" / f"{split}.parquet"

    def recipe(self, method: str) -> Path:
        return self.run / "recipes" / f"{method}.parquet"


def run(stage: Callable[[Cell], None]) -> None:
    with exit_on_error():
        stage(Cell(*sys.argv[1:]))
