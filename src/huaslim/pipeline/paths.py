"""Where each stage's outputs lie. dvc.yaml names the same paths."""

import os
from pathlib import Path

from huaslim.core.files import read_json

ARTIFACTS, METRICS = Path("artifacts"), Path("metrics")
RESULTS = METRICS / "results.csv"
SAMPLE, SELECTION = "dev-sample", "selection"  # splits that are not scored


class Paths:
    def __init__(self, task: str, encoder: str = "", seed: str | int = 0) -> None:
        self.task, self.encoder, self.seed = task, encoder, int(seed)
        self.origin = f"{task}/{encoder}/{seed}"  # recorded in artifacts, to catch a mix-up
        self.summary = ARTIFACTS / "data" / task / "summary.json"
        self.gaze = ARTIFACTS / "gaze" / f"{task}.parquet"
        self.piece_gaze = ARTIFACTS / "gaze" / f"{task}.pieces.parquet"  # only a pack has it
        self.findings = ARTIFACTS / "findings" / f"{task}.parquet"
        self.tokenizer = ARTIFACTS / "encoders" / task / encoder / "tokenizer.json"
        self.bias = ARTIFACTS / "bias" / task / encoder
        self.heads = ARTIFACTS / "heads" / task / f"{encoder}.json"
        self.report = ARTIFACTS / "reports" / task / encoder
        self.planted = ARTIFACTS / "planted" / self.origin
        run = ARTIFACTS / "runs" / self.origin
        self.teacher, self.students = run / "teacher", run / "students"
        self.logits, self.attention = run / "almi/logits.parquet", run / "almi/attention.parquet"
        self.almi = run / "almi/almi.parquet"
        self.shortcuts = run / "rank/shortcuts.parquet"

    def rows(self, split: str = "train") -> Path:
        return self.summary.with_name(f"{split}.parquet")

    def tokens(self, split: str = "train") -> Path:
        return self.tokenizer.with_name(f"{split}.parquet")

    def splits(self) -> list[str]:
        return [*read_json(self.summary)["rows"], SAMPLE]

    def scored_splits(self) -> list[str]:
        return [name for name in self.splits() if name not in ("train", SAMPLE, SELECTION)]


def kept_work() -> Path:
    """DVC empties a stage's outputs before it runs, and throws an experiment's copy away."""
    return Path(os.environ.get("DVC_ROOT", ""), ".checkpoints")
