"""A user's own function, or a fitted scikit-learn pipeline, as a subject."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import listed, progress
from huaslim.core.ragged import Array
from huaslim.data.editing import Row
from huaslim.evidence.subject import Subject
from huaslim.readers.labels import label_key

_BATCH = 256
_RETURN = "Return a label, a dict of probabilities or a row of an array for each text."


def function_subject(
    model: Any, name: str, classes: list[str], label_map: Mapping[str, str] | None
) -> Subject:
    """An array's columns are the labels in sorted order."""
    call = _of_estimator(model) if hasattr(model, "predict") and not callable(model) else model
    if not callable(call):
        raise HuaslimError(
            f"{name} is a {type(model).__name__}. Pass a model's name or folder, a fitted "
            "scikit-learn pipeline, or a function from a list of texts to their labels."
        )
    places = {label_key(label): place for place, label in enumerate(classes)}
    for label in (label_map or {}).values():
        if label_key(str(label)) not in places:
            raise HuaslimError(f"--label-map names {label!r}, but the data has {listed(classes)}.")
    places |= {label_key(str(a)): places[label_key(str(b))] for a, b in (label_map or {}).items()}

    def answer(rows: list[Row]) -> Array:
        parts = []
        with progress(f"asking {name}", len(rows)) as bar:
            for batch in (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)):
                try:
                    answers = call(*map(list, zip(*batch, strict=True)))
                except (Exception, SystemExit) as error:  # it is the user's own code
                    given = "two lists of texts" if len(batch[0]) > 1 else "a list of texts"
                    raise HuaslimError(
                        f"{name} raised {type(error).__name__}: {error}. It was given {given}, "
                        f"starting with {batch[0][0][:60]!r}."
                    ) from error
                try:
                    parts.append(_probabilities(answers, len(batch), classes, places))
                except HuaslimError as error:
                    raise HuaslimError(f"{name} returned {error}") from None
                bar.update(len(batch))
        return np.concatenate(parts)

    return Subject(classes, answer)


def _of_estimator(estimator: Any) -> Callable[..., Any]:
    def call(*fields: list[str]) -> Any:
        texts = fields[0] if len(fields) == 1 else list(zip(*fields, strict=True))
        if not hasattr(estimator, "predict_proba"):
            return estimator.predict(texts)
        return pd.DataFrame(estimator.predict_proba(texts), columns=estimator.classes_)

    return call


def _probabilities(answers: Any, count: int, classes: list[str], places: dict[str, int]) -> Array:
    if isinstance(answers, pd.DataFrame):
        answers = answers.to_dict("records")
    answers = answers.tolist() if hasattr(answers, "tolist") else answers
    if isinstance(answers, str | Mapping) or not isinstance(answers, Sequence):
        raise HuaslimError(f"a {type(answers).__name__}, not a list. {_RETURN}")
    if len(answers) != count:
        raise HuaslimError(f"{len(answers):,} answers for {count:,} texts. {_RETURN}")
    are_scores = all(isinstance(each, float) for each in answers) and len(classes) == 2
    if are_scores and not ("0" in places and all(each.is_integer() for each in answers)):
        second = np.array(answers) if 0 <= min(answers) <= max(answers) <= 1 else expit(answers)
        answers = np.stack([1 - second, second], 1).tolist()
    scores = np.array([_row(each, classes, places) for each in answers])
    if not np.isfinite(scores).all():
        raise HuaslimError(f"NaN or infinity. {_RETURN}")
    if scores.min() < 0:  # logits
        return np.asarray(softmax(scores, axis=1))
    if not scores.sum(1).all():
        raise HuaslimError(f"no probability for any label. {_RETURN}")
    return np.asarray(scores / scores.sum(1, keepdims=True))


def _row(answer: Any, classes: list[str], places: dict[str, int]) -> Array:
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, Mapping) and answer.keys() == {"label", "score"}:  # transformers.pipeline
        answer = answer["label"]
    if isinstance(answer, list | tuple) and all(isinstance(each, Mapping) for each in answer):
        answer = {each.get("label"): each.get("score") for each in answer}
    if isinstance(answer, list | tuple):
        if len(answer) != len(classes):
            raise HuaslimError(f"{len(answer)} numbers a text, for the labels {listed(classes)}.")
        answer = dict(zip(classes, answer, strict=True))
        places = {label_key(label): place for place, label in enumerate(classes)}
    row = np.zeros(len(classes))
    for label, score in answer.items() if isinstance(answer, Mapping) else [(answer, 1)]:
        if isinstance(label, float) and np.isnan(label):
            raise HuaslimError(f"NaN. {_RETURN}")
        if (place := places.get(label_key(str(label)))) is None:
            raise HuaslimError(
                f"the label {str(label)[:60]!r}, but the data has {listed(classes)}. Return one of "
                "those, or say which is which with --label-map."
            )
        if not isinstance(score, int | float | np.number):
            raise HuaslimError(f"{str(score)[:60]!r} where a probability belongs. {_RETURN}")
        row[place] += score
    return row
