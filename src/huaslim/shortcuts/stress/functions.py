"""A user's own function or pipeline, asked in batches."""

import asyncio
import inspect
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, listed, private, progress, quoted, say
from huaslim.data.editing import Row
from huaslim.data.readers.labels import column_order, label_key
from huaslim.shortcuts.stress.answer_store import AnswerStore, fingerprint
from huaslim.shortcuts.stress.answers import Answer, OneLabel, read_answers, read_label_sets
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest

_BATCH = 64  # small, since a batch that fails is paid for again
_FEW_REFUSALS, _REFUSED_SHARE = 5, 0.02
NO_LABEL = ""  # in an answer of several labels, it tells none of them from a refusal


class Asker:
    """`classes` are the data's labels, if they are known. With `closed`, no other is an answer."""

    def __init__(
        self,
        model: Any,
        name: str,
        classes: Sequence[str],
        label_map: Mapping[str, str] | None,
        version: str | None = None,
        *,
        closed: bool = True,
        one_label: OneLabel | None = None,
    ) -> None:
        self._one_label = one_label
        self.name, self.classes, self._closed = name, list(classes), closed
        spelled = {label_key(label): label for label in classes}
        renames = {label_key(str(a)): str(b) for a, b in (label_map or {}).items()}
        every = [*one_label[1]] if one_label else classes
        strangers = [b for b in renames.values() if label_key(b) not in map(label_key, every)]
        if closed and strangers:
            raise HuaslimError(
                f"--label-map names {strangers[0]!r}, but the data has {listed(every)}."
            )
        self._renames = renames
        # SetFit's numbers stand for its own labels.
        self._columns = list(
            map(str, _own_labels(model) or (every if one_label else column_order(classes)))
        )
        self._names = spelled | {a: spelled.get(label_key(b), b) for a, b in renames.items()}
        self._call = _as_function(model, name, list(map(str, label_map or every)), bool(one_label))
        # A scikit-learn model is quick and free to ask again.
        is_stored = (
            version and callable(model) and not hasattr(getattr(model, "__self__", 0), "fit")
        )
        key = (name, fingerprint(model), self._names, version, one_label) if is_stored else None
        self._store = AnswerStore(digest(key)) if key else None
        self._stored = self._store.load() if self._store else {}
        if self._stored:
            say(f"Reusing {len(self._stored):,} answers of {name}, version {version}")
        self._asked, self._refusals = 0, list[str]()

    def __call__(self, rows: list[Row]) -> list[Answer]:
        distinct = list(dict.fromkeys(rows))
        keys = {row: digest(row) for row in distinct if self._stored}
        found = {row: self._stored[key] for row, key in keys.items() if key in self._stored}
        new = [row for row in distinct if row not in found]
        self._asked += len(found)
        with progress(f"asking {self.name}", len(new)) as bar:
            for start in range(0, len(new), _BATCH):
                found |= self._ask(batch := new[start : start + _BATCH])
                bar.update(len(batch))
        return [found[row] for row in rows]

    def finish(self) -> list[str]:
        """Gives warnings."""
        if self._refusals and len(self._refusals) == self._asked:
            raise HuaslimError(f"{self.name} {self._refusals[0]}")
        if not self._refusals:
            return []
        return [
            f"{self.name} gave no answer to {len(self._refusals):,} of {self._asked:,} texts, "
            f"which count as wrong. The first time, it {self._refusals[0].rstrip('.')}"
        ]

    def _ask(self, batch: list[Row]) -> dict[Row, Answer]:
        """A batch that raises is asked again in halves, which gets past one bad text or moment."""
        try:
            returned = _awaited(self._call(*map(list, zip(*batch, strict=True))))
        except (KeyboardInterrupt, HuaslimError):
            raise
        except BaseException as error:  # the user's code may exit, or be cancelled
            if len(batch) > 1:
                return self._ask(batch[: len(batch) // 2]) | self._ask(batch[len(batch) // 2 :])
            self._asked += 1
            given = "two lists of texts" if len(batch[0]) > 1 else "a list of texts"
            return {
                batch[0]: self._refuse(
                    f"raised {type(error).__name__}: {private(error)}. It was given {given}."
                )
            }
        self._asked += len(batch)
        try:
            if self._one_label:
                sets = read_label_sets(returned, len(batch), self._columns)
                answers = [self._of_several(each) for each in sets]
            else:
                answers = read_answers(returned, len(batch), self._columns)
        except HuaslimError as error:
            raise HuaslimError(f"{self.name} returned {error}") from None
        found = dict(
            zip(batch, answers if self._one_label else map(self._renamed, answers), strict=True)
        )
        if self._store:
            self._store.save({row: answer for row, answer in found.items() if answer})
        return found

    def _of_several(self, scores: dict[str, float] | None) -> Answer:
        """One label against the rest or, if none is named, every label's own probability."""
        assert self._one_label
        if scores is None:
            return self._refuse("returned nothing.")
        label, every = self._one_label
        spelled = {label_key(name): name for name in (*every, label, f"not {label}")}
        names = [self._renames.get(label_key(name), name) for name in scores]
        if scores and every and not spelled.keys() & set(map(label_key, names)):
            raise HuaslimError(
                f"the labels {private(listed(scores, 5))}, but the data has {listed(every)}. Say "
                "which is which with --label-map."
            )
        own = dict(zip((spelled.get(label_key(n), n) for n in names), scores.values(), strict=True))
        share = own.get(label, 0)
        return Answer({label: share, f"not {label}": 1 - share} if label else {NO_LABEL: 0} | own)

    def _renamed(self, answer: Answer) -> Answer:
        renamed = Answer()
        renamed.chosen = self._names.get(label_key(answer.chosen), answer.chosen)
        for label, share in answer.items():
            if self._closed and label_key(label) not in self._names:
                return self._refuse(
                    f"returned the label {quoted(label)}, but the data has {listed(self.classes)}. "
                    "Return one of those, or say which is which with --label-map."
                )
            name = self._names.get(label_key(label), label)
            renamed[name] = renamed.get(name, 0) + share
        return renamed or self._refuse("returned no label and no probability.")

    def _refuse(self, what: str) -> Answer:
        self._refusals.append(what)
        if len(self._refusals) > max(_FEW_REFUSALS, _REFUSED_SHARE * self._asked):
            kept = " Its answers so far are kept: the same command asks only the rest."
            if not self._store:
                kept = " With --model-version NAME, a run that is cut off keeps its answers."
            raise HuaslimError(
                f"{self.name} {what}{kept * (self._asked > len(self._refusals))}"
            ) from None
        return Answer()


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


def as_matrix(answers: Sequence[Answer], classes: Sequence[str]) -> Array:
    """[rows, classes]. The labels that an answer leaves out share what it leaves of 1."""
    given = np.array([[each.get(label, np.nan) for label in classes] for each in answers])
    given = given.reshape(len(answers), len(classes))
    absent, is_answered = np.isnan(given), np.array(list(map(bool, answers)))
    rest = (1 - np.nansum(given, axis=1)).clip(0) * is_answered / absent.sum(1).clip(1)
    return np.where(absent, rest[:, None], given)


def as_decided(answers: Sequence[Answer], classes: Sequence[str]) -> Array:
    """The same, but where a model chose another label than its likeliest, that one leads."""
    shares = as_matrix(answers, classes)
    chosen = np.array([[each.chosen == label for label in classes] for each in answers], bool)
    chosen = chosen.reshape(shares.shape)
    is_other = chosen.any(1) & (chosen.argmax(1) != shares.argmax(1))
    return np.where(is_other[:, None], (shares + 2 * chosen) / 3, shares)


def function_under_test(
    model: Any,
    name: str,
    classes: list[str],
    label_map: Mapping[str, str] | None,
    version: str | None = None,
    one_label: OneLabel | None = None,
) -> ModelUnderTest:
    ask = Asker(model, name, classes, label_map, version, one_label=one_label)
    return ModelUnderTest(classes, lambda rows: as_decided(ask(rows), classes), finish=ask.finish)
