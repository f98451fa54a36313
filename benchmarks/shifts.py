"""`auto`, told nothing, on data that really changes: python -m benchmarks.shifts DATA OUT [SET ...]

DATA is as for benchmarks.natural. A name that ends in _zh gets `--language zh`. The seeds share
what the frozen encoder and the reader have read, so this is no measure of time.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from benchmarks.natural import language_of
from huaslim.api.inputs import read_inputs
from huaslim.api.options import Options
from huaslim.api.run import Run
from huaslim.api.scoreboard import tfidf_baseline
from huaslim.core.process import claim_process
from huaslim.core.settings import Layout
from huaslim.data.examples import Examples
from huaslim.data.readers.reading import read
from huaslim.methods.auto import AUTO
from huaslim.shortcuts.finder.table import load_findings, save_findings
from huaslim.shortcuts.stress.model_under_test import rows_in

SEEDS = (0, 1, 2)
_MOST_ROWS, _MOST_CHARACTERS = 2_000, 1_200_000  # of a split
_DATELINE = "WASHINGTON (Reuters) - "


def splits_of(data: Path) -> dict[str, Examples]:
    splits = {}
    for path in [data / "test.jsonl.gz", *sorted(data.glob("shifted*"))]:
        rows = read(path, Layout()).examples
        fitting = int(_MOST_CHARACTERS / np.mean(list(map(len, rows.texts[0]))))
        splits[path.name.split(".")[0]] = rows.sample(min(_MOST_ROWS, max(fitting, 300)), 0)
    if "fake" in (test := splits["test"]).classes:
        fake = test.take(np.flatnonzero(np.array(test.labels) == "fake"))
        splits["forged"] = replace(fake, texts=([_DATELINE + text for text in fake.texts[0]],))
    return splits


def scores_of(data: Path, out: Path, seed: int, shared: dict[str, Any]) -> list[dict[str, Any]]:
    options = Options(seed=seed, language=language_of(data))
    run = Run(read_inputs(data / "train.jsonl.gz", None, options), options)
    train, kept = run.data.train, out / f"{data.name}-{seed}.parquet"
    if not kept.exists():
        run.judge = shared.setdefault("judge", run.judge)
        save_findings(kept, run.find(train), rows=train.checksum)
    findings = load_findings(kept, rows=train.checksum)
    inputs, settings = run.for_method(
        "auto", run.inputs(train, findings, run.trainer(options)), options
    )
    frozen = inputs.frozen = shared.setdefault("frozen", inputs.frozen)
    head, baseline, scores = AUTO.recipe(inputs, settings).readout, tfidf_baseline(train), []
    assert head is not None, "on a GPU, hide it: this measures the default for a CPU"
    for split, rows in splits_of(data).items():
        windows = inputs.tokenizer.windows(rows, [])
        logits = windows.mean(frozen(windows.tokens)) @ head[:, :-1].T + head[:, -1]
        answers = {
            "auto": np.array(train.classes)[logits.argmax(1)],
            "TF-IDF": baseline.labels(rows_in(rows)),
        }
        about = {"set": data.name, "split": split, "rows": len(rows), "seed": seed}
        scores += [
            about | {"model": name, "value": 100 * balanced_accuracy_score(rows.labels, labels)}
            for name, labels in answers.items()
        ]
    return scores


def measure(data: Path, out: Path) -> None:
    shared: dict[str, Any] = {}
    table = pd.DataFrame([row for seed in SEEDS for row in scores_of(data, out, seed, shared)])
    table.round(2).to_csv(out / f"{data.name}.csv", index=False)
    print(table.groupby(["set", "split", "model"])["value"].agg(["mean", "std"]).round(1))


if __name__ == "__main__":
    claim_process()
    folder, results = map(Path, sys.argv[1:3])
    for each in sys.argv[3:] or sorted(path.parent.name for path in folder.glob("*/truth.json")):
        measure(folder / each, results)
