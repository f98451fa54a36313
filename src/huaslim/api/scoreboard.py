"""A trained model beside the baseline model and TF-IDF, on held-out and test rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.shortcuts.stress.decision import paired_drop
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in
from huaslim.shortcuts.stress.result import StressResult

NEW, BASELINE, TFIDF = "the new model", "the baseline model", "TF-IDF"
HELD_OUT, STRESSED = "held out", "under stress"
NOTE = (
    "Accuracy in percent, with balanced accuracy in brackets. TF-IDF is under a logistic "
    "regression. These rows were not used for model selection. One seed."
)
_MOST_ROWS = 100_000


def _words(row: Row) -> list[str]:
    return [f"{side} {word}" for side, text in enumerate(row) for word in split_words(text)]


def tfidf_baseline(train: Examples) -> ModelUnderTest:
    rows = train.sample(_MOST_ROWS, 0)
    model = make_pipeline(
        TfidfVectorizer(analyzer=_words, sublinear_tf=True),
        LogisticRegression(C=10, class_weight="balanced", max_iter=500),
    ).fit(rows_in(rows), rows.labels)

    def answer(asked: list[Row]) -> np.ndarray:
        found = pd.DataFrame(model.predict_proba(asked), columns=model.classes_)
        return found.reindex(columns=train.classes, fill_value=0).to_numpy()

    return ModelUnderTest(train.classes, answer)


def _balanced(right: np.ndarray, rows: Examples) -> float:
    return float(pd.Series(right).groupby(np.array(rows.labels)).mean().mean())


def scoreboard(
    models: Mapping[str, ModelUnderTest],
    results: Mapping[str, StressResult],
    sets: Mapping[str, Examples],
) -> pd.DataFrame:
    """A row for each model and set of rows. Stress has no balanced figure."""
    rows: list[tuple[Any, ...]] = []
    for name, model in models.items():
        for on, examples in sets.items():
            right = model.right(examples)
            rows.append((name, on, len(examples), float(right.mean()), _balanced(right, examples)))
            if on == HELD_OUT:
                stress = results[name]
                rows.append((name, STRESSED, stress.rows, stress.stressed_accuracy, None))
    columns = ["model", "on", "rows", "accuracy", "balanced_accuracy"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], float))


def score_rows(scores: pd.DataFrame) -> list[list[str]]:
    def cell(accuracy: float, balanced: float) -> str:
        if np.isnan(accuracy):
            return "untested"
        return f"{100 * accuracy:.1f}" + ("" if np.isnan(balanced) else f" ({100 * balanced:.1f})")

    return [["", *scores["on"].unique()]] + [
        [str(model), *map(cell, own["accuracy"], own["balanced_accuracy"])]
        for model, own in scores.groupby("model", sort=False)
    ]


def where_beaten(
    models: Mapping[str, ModelUnderTest], scores: pd.DataFrame, sets: Mapping[str, Examples]
) -> list[str]:
    """By balanced accuracy, and under stress by accuracy."""
    figures = scores["balanced_accuracy"].fillna(scores["accuracy"])
    figures = figures.set_axis(pd.MultiIndex.from_frame(scores[["model", "on"]]))
    lines = []
    for other, called in ((TFIDF, "TF-IDF"), (BASELINE, "The baseline model")):
        places = []
        for name, lead in (figures[other] - figures[NEW]).items():
            if not lead >= 0.0005:
                continue
            noise = ""
            if rows := sets.get(str(name)):
                gains = models[other].right(rows).astype(int) - models[NEW].right(rows)
                alike = np.full(len(rows.classes), 1 / len(rows.classes))
                is_significant = paired_drop(gains, rows.label_ids(), alike).low > 0
                noise = "" if is_significant else ", within noise"
            place = {STRESSED: STRESSED, HELD_OUT: "on the held-out rows"}.get(
                str(name), f"on {name}"
            )
            places.append(f"{place} (by {100 * lead:.1f} points{noise})")
        if places:
            lines.append(f"{called} is better {' and '.join(places)}.")
    return lines
