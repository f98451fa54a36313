"""A user's own function, estimator or zero-shot pipeline."""

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import pandas as pd

from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, listed, private, quoted, say
from huaslim.data.editing import Row
from huaslim.data.readers.labels import column_order, label_key
from huaslim.predictors.answer_store import AnswerStore, fingerprint
from huaslim.predictors.answers import NO_LABEL, Answer, read_answers, read_label_sets
from huaslim.predictors.predictor import BatchFailed, Predictor


class FunctionPredictor(Predictor):
    """It does not tell its labels, so they are read from each answer."""

    batch_size = 64  # small, since a batch that fails is paid for again
    _tells_its_kind = False

    def __init__(self, name: str, model: Any, version: str | None = None) -> None:
        super().__init__(name)
        self._model, self._version = model, version

    def _match(
        self,
        labels: Sequence[str],
        label_map: Mapping[str, str],
        data: str,
        several: bool,
        closed: bool,
    ) -> None:
        model = self._model
        spelled = {label_key(label): label for label in labels}
        renames = {label_key(str(a)): str(b) for a, b in label_map.items()}
        if closed and (strangers := [b for b in renames.values() if label_key(b) not in spelled]):
            raise HuaslimError(
                f"--label-map names {strangers[0]!r}, but {data} has {listed(labels)}."
            )
        self.classes = self._data_labels = list(labels)
        self._several, self._closed = several, closed
        self._names = spelled | {a: spelled.get(label_key(b), b) for a, b in renames.items()}
        # SetFit's numbers stand for its own labels.
        self._columns = [
            *map(str, _own_labels(model) or (labels if several else column_order(labels)))
        ]
        self._call = _as_function(model, self.name, list(map(str, label_map or labels)), several)
        # A scikit-learn model is quick and free to ask again.
        if self._version and callable(model) and not hasattr(getattr(model, "__self__", 0), "fit"):
            key = (self.name, fingerprint(model), self._names, self._version, several or None)
            self._store = AnswerStore(digest(key))
            if count := len(self._store.known):
                say(f"Reusing {count:,} answers of {self.name}, version {self._version}")

    def _answer(self, rows: list[Row]) -> list[Answer]:
        try:
            returned = _awaited(self._call(*map(list, zip(*rows, strict=True))))
        except (KeyboardInterrupt, HuaslimError):
            raise
        except BaseException as error:  # the user's code may exit, or be cancelled
            given = "two lists of texts" if len(rows[0]) > 1 else "a list of texts"
            raised = f"raised {type(error).__name__}: {private(error)}"
            raise BatchFailed(f"{raised}. It was given {given}.") from None
        try:
            if self._several:
                return [*map(self._of_several, read_label_sets(returned, len(rows), self._columns))]
            return [*map(self._renamed, read_answers(returned, len(rows), self._columns))]
        except HuaslimError as error:
            raise HuaslimError(f"{self.name} returned {error}") from None

    def columns_for(self, answers: Sequence[Answer]) -> list[str]:
        if self._against_rest:
            return self.classes
        said = {label for answer in answers for label in answer} - {NO_LABEL}
        return column_order([*said | {*self._names.values()}])

    def _of_several(self, scores: dict[str, float] | None) -> Answer:
        if scores is None:
            return Answer.refusal("returned nothing.")
        named = {self._names.get(label_key(label), label): share for label, share in scores.items()}
        known = {*self._data_labels, *(f"not {label}" for label in self._data_labels)}
        if named and known and not known & {*named}:
            raise HuaslimError(
                f"the labels {private(listed(scores, 5))}, but the data has "
                f"{listed(self._data_labels)}. Say which is which with --label-map."
            )
        return Answer({NO_LABEL: 0} | named)

    def _renamed(self, answer: Answer) -> Answer:
        renamed = Answer()
        renamed.chosen = self._names.get(label_key(answer.chosen), answer.chosen)
        for label, share in answer.items():
            if self._closed and label_key(label) not in self._names:
                return Answer.refusal(
                    f"returned the label {quoted(label)}, but the data has {listed(self.classes)}. "
                    "Return one of those, or say which is which with --label-map."
                )
            name = self._names.get(label_key(label), label)
            renamed[name] = renamed.get(name, 0) + share
        return renamed or Answer.refusal("returned no label and no probability.")


def _awaited(returned: Any) -> Any:
    if not inspect.isawaitable(returned):
        return list(returned) if inspect.isgenerator(returned) else returned
    with ThreadPoolExecutor(1) as thread:  # a notebook already runs a loop in this one
        return thread.submit(_loop().run_until_complete, returned).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for the whole process, since the user's client may hold on to it between runs."""
    return asyncio.new_event_loop()


def _own_labels(model: Any) -> list[Any]:
    labels = getattr(getattr(model, "__self__", model), "labels", None)
    return labels if isinstance(labels, list) else []


def _as_function(model: Any, name: str, labels: list[str], several: bool) -> Callable[..., Any]:
    owner = getattr(model, "__self__", None)  # of a method such as `model.predict_proba`
    model = owner if not several and hasattr(owner, "classes_") else model
    if hasattr(model, "predict") and not callable(model):
        return _of_estimator(model, name, several)
    if getattr(model, "task", "") == "zero-shot-classification":
        if not labels:
            raise HuaslimError(
                f"{name} needs labels. Name them, as in --label-map good=good bad=bad."
            )
        return partial(model, candidate_labels=labels, **{"multi_label": True} if several else {})
    if not callable(model):
        raise HuaslimError(
            f"{name} is a {type(model).__name__}. Pass a model's name or folder, a fitted "
            "scikit-learn pipeline, or a function from a list of texts to their labels."
        )
    function: Callable[..., Any] = model
    return function


def _of_estimator(estimator: Any, name: str, several: bool) -> Callable[..., Any]:
    columns = list(getattr(estimator, "feature_names_in_", ()))

    def call(*fields: list[str]) -> Any:
        texts: Any = fields[0] if len(fields) == 1 else list(zip(*fields, strict=True))
        if columns and len(columns) != len(fields):
            raise HuaslimError(
                f"{name} wants a DataFrame with {listed(columns, 5)}, and only the text is known. "
                "Wrap it in a function that fills in the rest:\n    def classify(texts):\n"
                '        return model.predict(pandas.DataFrame({"TEXT": texts, "OTHER": VALUE}))'
            )
        if columns:
            texts = pd.DataFrame(dict(zip(columns, fields, strict=True)))
        if several:
            return estimator.predict(texts)
        if not hasattr(estimator, "predict_proba"):
            return [str(label) for label in estimator.predict(texts)]
        answers, labels = [], list(map(str, estimator.classes_))
        for shares, chosen in zip(
            estimator.predict_proba(texts), estimator.predict(texts), strict=True
        ):
            answers.append(Answer(zip(labels, shares.tolist(), strict=True)))
            answers[-1].chosen = str(chosen)
        return answers

    return call
