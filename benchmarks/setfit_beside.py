"""SetFit on the same hundred labels: python -m benchmarks.setfit_beside DATA OUT [SET ...]

It needs `pip install setfit`, and the OUT of benchmarks.shifts, whose first draw it repeats. The
encoder is the same, and is fine-tuned for 30 steps of 16 pairs, at 128 tokens. SetFit's default
would take ten times as many steps. It adds each set to OUT/setfit.csv.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.natural import language_of
from benchmarks.shifts import SETS, drawn_rows, shifted_rows
from huaslim.core.settings import ComputeSettings
from huaslim.data.scores import balanced_accuracy
from huaslim.debiasing.encoders import encoder_to_freeze
from huaslim.debiasing.options import EncoderOptions
from huaslim.models.compute import choose_compute


def measured(data: Path, out: Path) -> dict[str, Any]:
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    options, rows = EncoderOptions(language=language_of(data)), shifted_rows(data)
    chosen = np.loadtxt(drawn_rows(out, data), dtype=int)
    new, rest = rows.take(chosen), rows.take(np.setdiff1d(np.arange(len(rows)), chosen))
    encoder = encoder_to_freeze(options, choose_compute(ComputeSettings()))
    model = SetFitModel.from_pretrained(encoder, head_params={"class_weight": "balanced"})
    model.model_body.max_seq_length, start = 128, time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        steps = TrainingArguments(
            folder, max_steps=30, seed=0, save_strategy="no", report_to="none"
        )
        given = Dataset.from_dict({"text": new.texts[0], "label": new.labels})
        Trainer(model, steps, train_dataset=given).train()
    seconds, right = time.process_time() - start, np.array(model(rest.texts[0])) == rest.labels
    return {
        "set": data.name,
        "setfit": 100 * balanced_accuracy(right, rest.labels),
        "seconds": seconds,
    }


if __name__ == "__main__":
    folder, written = map(Path, sys.argv[1:3])
    path = written / "setfit.csv"
    for name in sys.argv[3:] or SETS:
        row = pd.DataFrame([measured(folder / name, written)]).round(1)
        row.to_csv(path, mode="a", header=not path.exists(), index=False)
