"""TF-IDF under a logistic regression: the baseline that any model should beat."""

from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.predictors.answers import Answer
from huaslim.predictors.predictor import Predictor

TFIDF_HEAD: dict[str, Any] = {"C": 10, "class_weight": "balanced"}
_MOST_ROWS = 100_000
_CHARACTERS = 300  # of a text. They show its form, and more would take longer than the encoder.


def _words(row: Row) -> list[str]:
    return [f"{side} {word}" for side, text in enumerate(row) for word in split_words(text)]


def _start(row: Row) -> str:
    return " ".join(text[:_CHARACTERS] for text in row)


def word_tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=_words, sublinear_tf=True)


class TfidfPredictor(Predictor):
    """On words, and on characters with their case, which the default encoder cannot see."""

    def __init__(self, train: Examples) -> None:
        super().__init__("TF-IDF", train.classes)
        rows = train.sample(_MOST_ROWS, 0)
        characters = TfidfVectorizer(
            analyzer="char_wb", ngram_range=(2, 4), preprocessor=_start, min_df=2, sublinear_tf=True
        )
        head = LogisticRegression(max_iter=500, **TFIDF_HEAD)
        self._model = make_pipeline(make_union(word_tfidf(), characters), head)
        self._model.fit(rows.rows, rows.labels)

    def _answer(self, rows: list[Row]) -> list[Answer]:
        labels, shares = self._model.classes_.tolist(), self._model.predict_proba(rows).tolist()
        return [Answer(zip(labels, row, strict=True)) for row in shares]
