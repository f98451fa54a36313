"""The audit on real shortcuts: python -m benchmarks.natural DATA OUT [SET ...]

DATA has a folder for each set, with train, test and perhaps shifted*.jsonl.gz, and a truth.json
with lists of `spurious` and `genuine` words. A name that ends in _zh gets `--language zh`. The
model is TF-IDF under a logistic regression. Each set is audited as it is, and then with the texts
of its last shifted split as `--new`, and with `--source` if it has a column `event`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

import huaslim
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.reading import read
from huaslim.data.scores import balanced_accuracy
from huaslim.data.task import read_tasks
from huaslim.findings.groups import SPURIOUS
from huaslim.predictors.tfidf import TfidfPredictor


def language_of(data: Path) -> str:
    return "zh" if data.name.endswith("_zh") else "en"


def chosen_sets(folder: Path, names: list[str]) -> list[Path]:
    """Those with one label a row."""
    every = sorted(path.parent for path in folder.glob("*/truth.json"))
    sets = [folder / name for name in names] or every
    first = (pd.read_json(each / "train.jsonl.gz", lines=True, nrows=1) for each in sets)
    return [
        each for each, row in zip(sets, first, strict=True) if not isinstance(row["label"][0], list)
    ]


def measured(data: Path, out: Path) -> dict[str, Any]:
    path, language = data / "train.jsonl.gz", language_of(data)
    train = read_tasks(path, None, Layout(), Sampling())[0].train
    model, truth = TfidfPredictor(train), json.loads((data / "truth.json").read_text())

    def audit(folder: Path, **more: Any) -> Any:
        def classify(texts: list[str]) -> Any:
            return pd.DataFrame(model([(text,) for text in texts]), columns=model.classes)

        own: dict[str, Any] = {
            "classifier": classify,
            "unseen": True,
            "language": language,
            "force": True,
        }
        return huaslim.audit(path, folder, **own | more)

    found, shifted = audit(out), sorted(data.glob("shifted*"))
    table, names = found.shortcuts, {key: list[str]() for key in ("shortcuts", "to review")}
    for group in (group for group in found.groups if group.list):
        names[group.list].append(group.name)
    genuine = table["verdict"][table["feature"].isin(truth["genuine"])]
    row = {
        "set": data.name,
        "first line": found.summary[0],
        "status": found.status,
        "count": len(names["shortcuts"]),
    }
    row |= {"genuine": len(genuine), "called spurious": (genuine == SPURIOUS).sum()}
    row |= {key: "; ".join(own) for key, own in names.items()}
    if not shifted:
        return row
    test, last = (
        read(p, Layout()).examples.sample(3_000, 0) for p in (data / "test.jsonl.gz", shifted[-1])
    )
    usual, later = (balanced_accuracy(model.is_right(each), each.labels) for each in (test, last))
    row |= {
        "stress": 100 * (found.accuracy - found.stressed_accuracy),
        "real": 100 * (usual - later),
    }
    source = {"source": "event"} if "column:event" in train.extras else {}
    found = audit(out.with_name(f"{out.name}-new"), new=shifted[-1], **source)
    row |= {"status with new": found.status}
    for key in ("new_texts", "sources"):
        features = (getattr(found, key) or {}).get("features", [])
        row[key] = "; ".join(each["feature"] for each in features[:10])
    return row | {k: v for k, v in (found.sources or {}).items() if k.endswith("balanced_accuracy")}


if __name__ == "__main__":
    folder, results = map(Path, sys.argv[1:3])
    rows = []
    for each in chosen_sets(folder, sys.argv[3:]):
        rows.append(measured(each, results / each.name))
        print(json.dumps(rows[-1], indent=1, ensure_ascii=False, default=float), flush=True)
        pd.DataFrame(rows).round(3).to_csv(results / "natural.csv", index=False)
