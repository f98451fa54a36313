"""The finder and the stress tests on real shortcuts: python -m benchmarks.natural STEP DATA OUT

DATA has a folder for each set, with train, test and perhaps shifted*.jsonl.gz, and a truth.json
with lists of `spurious` and `genuine` words. The step `find` times `audit --no-model` on each
(Linux only). `stress` then sets a TF-IDF model's predicted drop beside its real one.
Name sets after OUT to run only those.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.pipeline import make_pipeline

import huaslim
from huaslim.api.inputs import read_inputs
from huaslim.api.options import Options
from huaslim.core.settings import Layout
from huaslim.data.readers.reading import read
from huaslim.data.words import split_words
from huaslim.shortcuts.finder.table import SPURIOUS, group_order, load_findings


def language_of(data: Path) -> str:
    return "zh" if data.name.endswith("_zh") else "en"


def find(data: Path, out: Path) -> None:
    command = ["-m", "huaslim", "audit", data / "train.jsonl.gz", "--no-model", "--out", out]
    command += ["--language", language_of(data)]
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, command), "--force"], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"the audit of {data.name} failed")
    cost = f"{time.perf_counter() - start:.0f} s, {usage.ru_maxrss / 1e6:.1f} GB"
    table, truth = (
        load_findings(out / "findings.parquet"),
        json.loads((data / "truth.json").read_text()),
    )
    listed = table[table["feature"].isin(truth["spurious"] + truth["genuine"])]
    genuine, called = listed["feature"].isin(truth["genuine"]), listed["verdict"] == SPURIOUS
    auc = roc_auc_score(genuine, listed["rank"]) if genuine.nunique() == 2 else np.nan
    print(
        f"{data.name}: {cost}; AUC {auc:.3f}; called spurious: {called[genuine].sum()} of "
        f"{genuine.sum()} genuine, {called[~genuine].sum()} of {(~genuine).sum()} spurious; "
        f"{group_order(table[table['verdict'] == SPURIOUS])[:10]}",
        flush=True,
    )


def stress(data: Path, out: Path) -> None:
    train = read_inputs(data / "train.jsonl.gz", None, Options(language=language_of(data))).train
    words = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=10, class_weight="balanced", max_iter=500))
    found = huaslim.check(model.fit(train.texts[0], train.labels), out, unseen=True).to_dict()
    scores = {}
    for path in [data / "test.jsonl.gz", *sorted(data.glob("shifted*"))]:
        rows = read(path, Layout()).examples.sample(3_000, 0)
        predicted = model.predict(rows.texts[0])
        scores[path.name.split(".")[0]] = 100 * balanced_accuracy_score(rows.labels, predicted)
    usual, drop = scores.pop("test"), found["largest_drop"]
    real = ", ".join(f"{split} {usual - score:.0f}" for split, score in scores.items())
    print(
        f"{data.name}: test {usual:.0f}; {found['status']}; predicted drop "
        f"{100 * drop['value']:.1f} ({100 * drop['low']:.1f} to {100 * drop['high']:.1f}); "
        f"real drop: {real}; {found['why_untested'] or ''}",
        flush=True,
    )


if __name__ == "__main__":
    step, folder, results = {"find": find, "stress": stress}[sys.argv[1]], *map(Path, sys.argv[2:4])
    for each in sys.argv[4:] or sorted(path.parent.name for path in folder.glob("*/truth.json")):
        step(folder / each, results / each)
