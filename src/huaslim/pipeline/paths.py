"""Where each stage's outputs lie. dvc.yaml names the same paths."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huaslim.core.files import read_json

ARTIFACTS, METRICS, PARAMETERS = Path("artifacts"), Path("metrics"), Path("params.yaml")
SCORES = Path("scores")  # a short name, since `dvc metrics show` prints each file's path
SAMPLE, SELECTION = "dev-sample", "selection"  # splits that are not scored
TRAINING = "training.json"  # in a model's folder: its loss curve, and its method's notes


class Paths:
    def __init__(self, task: str, encoder: str = "", seed: str | int = 0, row: str = "") -> None:
        self.task, self.encoder, self.seed, self.row = task, encoder, int(seed), row
        self.origin = f"{task}/{encoder}/{seed}"  # recorded in artifacts, to catch a mix-up
        self.summary = ARTIFACTS / "data" / task / "summary.json"
        self.tokenizer = ARTIFACTS / "encoders" / task / encoder / "tokenizer.json"
        self.weights = self.tokenizer.with_name("weights.json")
        self.simulated = ARTIFACTS / "attention" / task / encoder / "simulated"
        self.bias = ARTIFACTS / "bias" / task / encoder
        self.packed_findings = ARTIFACTS / "packed-findings.parquet"
        run = ARTIFACTS / "runs" / self.origin
        self.teacher, self.logits = run / "teacher/model", run / "teacher/logits.parquet"
        self.neural = run / "teacher/attention.parquet"
        self.attention = run / "almi/attention.parquet"
        self.almi, self.shortcuts = run / "almi/almi.parquet", run / "rank/shortcuts.parquet"
        self.targets, self.notes = run / f"targets/{row}.parquet", run / "targets/notes.json"
        self.student = run / "students" / row / "model"
        self.predictions = run / "students" / row / "predictions"

    def of(self, row: str) -> "Paths":
        return Paths(self.task, self.encoder, self.seed, row)

    def heads(self, source: str) -> Path:
        return self.simulated.with_name(f"heads-{source}.json")

    def rows(self, split: str = "train") -> Path:
        return self.summary.with_name(f"{split}.parquet")

    def tokens(self, split: str = "train") -> Path:
        return self.tokenizer.with_name(f"{split}.parquet")

    def splits(self) -> list[str]:
        return ["train", SAMPLE, SELECTION, *scored_splits(read_json(self.summary))]


def scored_splits(summary: Mapping[str, Any]) -> list[str]:
    return [name for name in summary["rows"] if name not in ("train", SELECTION)]


def checkout() -> Path:
    """An experiment runs in a copy of it, which DVC then throws away."""
    return Path(os.environ.get("DVC_ROOT", ""))
