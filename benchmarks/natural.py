"""The finder and the stress tests on real shortcuts: python -m benchmarks.natural STEP DATA OUT

DATA has a folder for each set, with train, test and perhaps shifted*.jsonl.gz, and a truth.json
with lists of `spurious` and `genuine` words. The step `find` times `audit --no-model` on each
(Linux only). `stress` then sets each model's predicted drop beside its real one. Name sets after
OUT to run only those.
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

from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import Options
from huaslim.commands.workbench import Workbench
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.evidence.functions import function_subject
from huaslim.evidence.subject import Subject, rows_in
from huaslim.finder.groups import group_order
from huaslim.finder.table import SPURIOUS, load_findings
from huaslim.readers.layout import Layout
from huaslim.readers.reading import read
from huaslim.workflow.examine import examiner, subject
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.teacher import TEACHER

TINY = "google/bert_uncased_L-2_H-128_A-2"


def find(data: Path, out: Path) -> None:
    command = ["-m", "huaslim", "audit", data / "train.jsonl.gz", "--no-model", "--out", out]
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


def balanced_accuracy(model: Subject, rows: Examples) -> float:
    return float(100 * balanced_accuracy_score(rows.labels, model.labels(rows_in(rows))))


def stress(data: Path, out: Path) -> None:
    options = Options(model=TINY)
    bench = Workbench(read_inputs(data / "train.jsonl.gz", None, options), options, None)
    bench.choose_encoder()
    work, train = bench.work, bench.inputs.train
    work[FINDINGS] = load_findings(out / "findings.parquet", rows=train.checksum)
    words = TfidfVectorizer(analyzer=split_words, sublinear_tf=True)
    tfidf = make_pipeline(words, LogisticRegression(C=10, class_weight="balanced", max_iter=500))
    models = {
        "TF-IDF": function_subject(
            tfidf.fit(train.texts[0], train.labels), "", train.classes, None
        ),
        "tiny BERT": subject(work, work[TEACHER].classifier),
    }
    tests, paths = examiner(work, 10), [data / "test.jsonl.gz", *sorted(data.glob("shifted*"))]
    splits = {
        path.name.split(".")[0]: read(path, Layout()).examples.sample(3_000, 0) for path in paths
    }
    for name, model in models.items():
        headline = tests.suite.run(model)
        predicted = max((o.balanced.value for o in headline.outcomes if o.is_suspect), default=0)
        scores = {split: balanced_accuracy(model, rows) for split, rows in splits.items()}
        usual = scores.pop("test")
        real = ", ".join(f"{split} {usual - score:.0f}" for split, score in scores.items())
        leaders = [(group, round(100 * o.drop.value)) for group, o in headline.by_group().items()]
        print(
            f"{data.name}, {name}: test {usual:.0f}; {headline.status}; predicted drop "
            f"{100 * predicted:.0f}; real drop: {real}; {leaders[:3]}",
            flush=True,
        )


if __name__ == "__main__":
    step, folder, results = {"find": find, "stress": stress}[sys.argv[1]], *map(Path, sys.argv[2:4])
    for each in sys.argv[4:] or sorted(path.parent.name for path in folder.glob("*/truth.json")):
        step(folder / each, results / each)
