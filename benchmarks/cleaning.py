"""scikit-learn on the output of `clean`: python -m benchmarks.cleaning DATA AUDITS [SET ...]

DATA is as for benchmarks.natural, and AUDITS is the OUT of its step `find`.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

import huaslim
from benchmarks.shifts import splits_of


def scores_of(data: Path, audit: Path) -> pd.DataFrame:
    path, splits = data / "train.jsonl.gz", splits_of(data)
    tables = {how: huaslim.clean(path, audit, how=how) for how in ("remove", "spread")}
    scores = {}
    for name, rows in {"as it is": pd.read_json(path, lines=True), **tables}.items():
        words = TfidfVectorizer(sublinear_tf=True)
        model = LogisticRegression(C=10, class_weight="balanced", max_iter=500)
        model.fit(words.fit_transform(rows["text_a"]), rows["label"], rows.get("weight"))
        scores[name] = {
            split: balanced_accuracy_score(own.labels, model.predict(words.transform(own.texts[0])))
            for split, own in splits.items()
        }
    return (100 * pd.DataFrame(scores)).round(1)


if __name__ == "__main__":
    folder, audits = map(Path, sys.argv[1:3])
    names = sys.argv[3:] or sorted(path.name for path in audits.iterdir() if path.is_dir())
    found = {name: scores_of(folder / name, audits / name) for name in names}
    table = pd.concat(found, names=["set", "split"])
    table.to_csv(audits / "cleaning.csv")
    print(table)
