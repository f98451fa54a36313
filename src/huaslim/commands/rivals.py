"""A trained model beside the plain one and a TF-IDF baseline, on rows that chose nothing."""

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
from huaslim.evidence.decision import paired_drop
from huaslim.evidence.headline import Headline
from huaslim.evidence.subject import Subject, rows_in

NEW, PLAIN, BASELINE = "the new model", "the plain model", "TF-IDF"
HELD_OUT, STRESSED = "held out", "under stress"
NOTE = (
    "Accuracy in percent, and in brackets with every label counting alike. The baseline is TF-IDF "
    "with logistic regression. None of these rows chose anything. One seed."
)
_MOST_ROWS = 100_000


def _words(row: Row) -> list[str]:
    return [f"{side} {word}" for side, text in enumerate(row) for word in split_words(text)]


def tfidf_subject(train: Examples) -> Subject:
    rows = train.sample(_MOST_ROWS, 0)
    model = make_pipeline(
        TfidfVectorizer(analyzer=_words, sublinear_tf=True),
        LogisticRegression(C=10, class_weight="balanced", max_iter=500),
    ).fit(rows_in(rows), rows.labels)

    def answer(asked: list[Row]) -> np.ndarray:
        found = pd.DataFrame(model.predict_proba(asked), columns=model.classes_)
        return found.reindex(columns=train.classes, fill_value=0).to_numpy()

    return Subject(train.classes, answer)


def _balanced(right: np.ndarray, rows: Examples) -> float:
    return float(pd.Series(right).groupby(np.array(rows.labels)).mean().mean())


def scoreboard(
    subjects: Mapping[str, Subject], headlines: Mapping[str, Headline], sets: Mapping[str, Examples]
) -> pd.DataFrame:
    """A row for each model and set of rows. Stress has no balanced figure."""
    rows: list[tuple[Any, ...]] = []
    for model, subject in subjects.items():
        for name, examples in sets.items():
            right = subject.right(examples)
            rows.append(
                (model, name, len(examples), float(right.mean()), _balanced(right, examples))
            )
            if name == HELD_OUT:
                headline = headlines[model]
                rows.append((model, STRESSED, headline.rows, headline.stressed_accuracy, None))
    columns = ["model", "on", "rows", "accuracy", "balanced_accuracy"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], float))


def score_rows(scores: pd.DataFrame) -> list[list[str]]:
    def cell(accuracy: float, balanced: float) -> str:
        if np.isnan(accuracy):
            return "untested"
        return f"{100 * accuracy:.1f}" + f" ({100 * balanced:.1f})" * (not np.isnan(balanced))

    return [["", *scores["on"].unique()]] + [
        [str(model), *map(cell, own["accuracy"], own["balanced_accuracy"])]
        for model, own in scores.groupby("model", sort=False)
    ]


def where_beaten(
    subjects: Mapping[str, Subject], scores: pd.DataFrame, sets: Mapping[str, Examples]
) -> list[str]:
    """By balanced accuracy, and under stress by accuracy."""
    figures = scores["balanced_accuracy"].fillna(scores["accuracy"])
    figures = figures.set_axis(pd.MultiIndex.from_frame(scores[["model", "on"]]))
    lines = []
    for rival, called in ((BASELINE, "The TF-IDF baseline"), (PLAIN, "The plain model")):
        places = []
        for name, lead in (figures[rival] - figures[NEW]).items():
            if not lead >= 0.0005:
                continue
            noise = ""
            if rows := sets.get(str(name)):
                gains = subjects[rival].right(rows).astype(int) - subjects[NEW].right(rows)
                alike = np.full(len(rows.classes), 1 / len(rows.classes))
                is_sure = paired_drop(gains, rows.label_ids(), alike).low > 0
                noise = "" if is_sure else ", within noise"
            place = {STRESSED: STRESSED, HELD_OUT: "on the held-out rows"}.get(
                str(name), f"on {name}"
            )
            places.append(f"{place} (by {100 * lead:.1f} points{noise})")
        lines += [f"{called} is better {' and '.join(places)}."] * bool(places)
    return lines
