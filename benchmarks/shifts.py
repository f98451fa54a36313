"""`auto` beside its control, on data that changes: python -m benchmarks.shifts DATA OUT [SET ...]

DATA is as for benchmarks.natural. Each set gives a sample of 3,000 rows, and each seed holds out
another fifth of it. Vectors are kept under OUT/vectors, so this is no measure of time.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.natural import chosen_sets, language_of
from huaslim.api.encoders import encoder_to_freeze
from huaslim.api.options import Options
from huaslim.api.scoreboard import tfidf_baseline
from huaslim.core.process import claim_process
from huaslim.core.settings import MethodSettings, TrainSettings
from huaslim.data.examples import Examples
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import read
from huaslim.data.scores import balanced_accuracy
from huaslim.data.splits import hold_out
from huaslim.models.compute import choose_compute
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.training import frozen_control, train_method, training_inputs, under_test
from huaslim.shortcuts.vectors import Embedder, VectorStore

SEEDS = (0, 1, 2)
_TRAINED_ON, _SCORED_ON, _LEAST_SCORED, _CHARACTERS = 3_000, 600, 150, 200_000


def splits_of(data: Path) -> dict[str, Examples]:
    splits = {}
    for path in [data / "test.jsonl.gz", *sorted(data.glob("shifted*"))]:
        rows = read(path, Layout()).examples
        fitting = int(_CHARACTERS / np.mean(list(map(len, rows.texts[0]))))
        splits[path.name.split(".")[0]] = rows.sample(
            min(_SCORED_ON, max(fitting, _LEAST_SCORED)), 0
        )
    return splits


def scores_of(data: Path, seed: int, vectors: VectorStore) -> list[dict[str, Any]]:
    options = Options(language=language_of(data))
    rows = read(data / "train.jsonl.gz", Layout()).examples.sample(_TRAINED_ON, 0)
    train, compute = hold_out(rows, 0.2, seed)[0], choose_compute(options.compute)
    encoder, settings = encoder_to_freeze(options, compute), MethodSettings()
    findings = find_shortcuts(train, options.finder(), Embedder(encoder, compute, vectors))
    trainer = Trainer(TrainSettings(model=encoder), compute, seed)
    inputs = replace(training_inputs(train, findings, trainer, options.gaze), vectors=vectors)
    auto = train_method(inputs, "auto", settings.changed({"auto.fine_tune": False}))[0]
    models = {
        "auto": under_test(inputs, auto),
        "control": under_test(inputs, frozen_control(inputs, settings)),
        "TF-IDF": tfidf_baseline(train),
    }
    return [
        {"set": data.name, "split": split, "rows": len(own), "seed": seed, "model": name}
        | {"value": 100 * balanced_accuracy(model.right(own), own.labels)}
        for split, own in splits_of(data).items()
        for name, model in models.items()
    ]


def measure(data: Path, out: Path) -> None:
    kept, scores = out / "vectors" / f"{data.name}.safetensors", []
    kept.parent.mkdir(parents=True, exist_ok=True)
    vectors = VectorStore.load(kept)
    for seed in SEEDS:
        scores += scores_of(data, seed, vectors)
        vectors.save(kept)
        table = pd.DataFrame(scores).round(2)
        print(table.pivot_table("value", ["set", "split"], "model").round(1), flush=True)
    table.to_csv(out / f"{data.name}.csv", index=False)


if __name__ == "__main__":
    claim_process()
    for each in chosen_sets(Path(sys.argv[1]), sys.argv[3:]):
        measure(each, Path(sys.argv[2]))
