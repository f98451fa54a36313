"""What people's models return, read as a probability for each label."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, listed, quoted
from huaslim.data.readers.labels import label_key

NO_LABEL = ""  # in an answer of several labels, it tells none of them from a refusal
_RETURN = "Return a label, a dict of probabilities or a row of an array for each text."
_RETURN_SEVERAL = "Return a list of labels, or a probability for each label, for each text."
ONE_LOGIT = (
    "One logit does not say which label it is for. Wrap the model in a function:\n"
    "    def classify(texts):\n"
    '        return ["YES_LABEL" if logit > 0 else "NO_LABEL" for logit in logits(texts)]'
)


class Answer(dict[str, float]):
    """A probability for each label. An empty one is a refusal."""

    chosen = ""  # where a model decides by a threshold of its own, and not by the likeliest label
    problem = ""  # what the model did in place of answering

    @classmethod
    def refusal(cls, problem: str) -> "Answer":
        answer = cls()
        answer.problem = problem
        return answer

    def against_rest(self, label: str) -> "Answer":
        share = self.get(label, 0)
        return Answer({label: share, f"not {label}": 1 - share}) if self else self


def read_answers(answers: Any, count: int, columns: list[str]) -> list[Answer]:
    """The labels are the model's own. `columns` names those of an array."""
    if isinstance(answers, list) and answers and all(type(each) is Answer for each in answers):
        return answers
    answers = _plain(answers)
    if not isinstance(answers, list):
        raise HuaslimError(f"a {type(answers).__name__}, not a list. {_RETURN}")
    if len(answers) != count:
        raise HuaslimError(f"{len(answers):,} answers for {count:,} texts. {_RETURN}")
    answers = [each[0] if isinstance(each, list) and len(each) == 1 else each for each in answers]
    known = set(map(label_key, columns))
    if all(label_key(str(each)) in known for each in answers if each is not None):
        answers = [each if each is None else str(each) for each in answers]  # 2.0 is a label here
    return [Answer(_normalised(_scores(each, columns))) for each in answers]


def _plain(value: Any) -> Any:
    """Frames, arrays, tensors and NumPy's scalars as lists and Python's numbers."""
    if hasattr(value, "iloc") and list(getattr(value, "columns", "?"))[:1] == [0]:  # no names
        value = value.to_numpy()
    elif hasattr(value, "__arrow_c_stream__") and not hasattr(value, "tolist"):
        import pyarrow as pa

        value = pa.chunked_array(
            value.reset_index(drop=True) if hasattr(value, "iloc") else value
        ).to_pylist()
    value = value.toarray() if hasattr(value, "toarray") else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _scores(answer: Any, columns: list[str]) -> dict[Any, Any]:
    match answer:
        case None | "":
            return {}
        case {"labels": list(labels), "scores": list(scores)}:  # a zero-shot pipeline
            return dict(zip(labels, scores, strict=True))
        case {"label": label, **rest}:
            return {label: rest.get("score", 1)}
        case dict():
            return answer
        case [dict(), *_]:
            return {each.get("label"): each.get("score") for each in answer}
        case [str(label), float(score)]:
            return {label: score}
        case [str(), str(), *_]:
            raise HuaslimError("several labels for a text. If that is meant, pass --multi-label.")
        case list():
            names = columns or list(map(str, range(len(answer))))
            if len(answer) != len(names):
                raise HuaslimError(f"{len(answer)} numbers a text, for the labels {listed(names)}.")
            return dict(zip(names, answer, strict=True))
        case float() if len(columns) == 2 or not (columns or answer.is_integer()):
            if answer < 0 or answer > 1:
                raise HuaslimError(f"{answer:.3g}, which is no probability. {ONE_LOGIT}")
            return dict(zip(columns or "01", (1 - answer, answer), strict=True))
    if not isinstance(answer, str | int | float):  # such as a spaCy Doc, which prints as its text
        raise HuaslimError(f"a {type(answer).__name__} for each text. {_RETURN}")
    return {answer: 1}


def _normalised(scores: dict[Any, Any]) -> dict[str, float]:
    for score in scores.values():
        if not isinstance(score, int | float):
            raise HuaslimError(f"{quoted(score)} where a probability belongs. {_RETURN}")
        if math.isnan(score) or score == math.inf:
            raise HuaslimError(f"NaN or infinity. {_RETURN}")
    if len(scores) == 1:  # its probability or log probability; the other labels share the rest
        ((label, score),) = scores.items()
        if score > 1:
            raise HuaslimError(
                f"{score:.3g} for {quoted(label)}, which is no probability. {ONE_LOGIT}"
            )
        return {str(label): math.exp(score) if score < 0 else score}
    values = list(scores.values())
    if values and (min(values) < 0 or max(values) > 1):  # logits or log probabilities
        values = [math.exp(value - max(values)) for value in values]
    total = sum(values)
    return {str(k): v / total for k, v in zip(scores, values, strict=True)} if total > 0 else {}


def read_label_sets(answers: Any, count: int, columns: list[str]) -> list[dict[str, float] | None]:
    """From a model that gives several labels a text. None is a refusal."""
    answers = _plain(answers)
    match answers:
        case [[[float(), float()], *_], *_]:  # scikit-learn's array of no and yes for each label
            answers = [[yes for _, yes in row] for row in zip(*answers, strict=True)]
    if not isinstance(answers, list) or len(answers) != count:
        raise HuaslimError(f"no list of {count:,} answers. {_RETURN_SEVERAL}")
    rows = [each for each in answers if isinstance(each, list)]
    is_array = all(
        len(row) == len(columns) and all(v in (0, 1) or type(v) is float for v in row)
        for row in rows
    )
    return [
        None if each is None else _each_labels_score(each, columns, is_array) for each in answers
    ]


def _each_labels_score(answer: Any, columns: list[str], is_array: bool) -> dict[str, float]:
    match answer:
        case set() | frozenset() | [] | [str(), *_]:
            scores = dict.fromkeys(answer, 1)
        case [int(), *_] if not is_array and len({*answer}) == len(answer) and columns:
            scores = dict.fromkeys(answer, 1)  # labels that are numbers
        case _:
            scores = _scores(answer, columns)
    for label, share in scores.items():
        if not isinstance(share, int | float) or not 0 <= share <= 1:
            raise HuaslimError(f"{quoted(share)} for {quoted(label)}. {_RETURN_SEVERAL}")
    return {str(label): float(share) for label, share in scores.items()}


def as_matrix(answers: Sequence[Answer], classes: Sequence[str]) -> Array:
    """[rows, classes]. The labels that an answer leaves out share what it leaves of 1."""
    given = np.array([[each.get(label, np.nan) for label in classes] for each in answers])
    given = given.reshape(len(answers), len(classes))
    absent, is_answered = np.isnan(given), np.array(list(map(bool, answers)), bool)
    rest = (1 - np.nansum(given, axis=1)).clip(0) * is_answered / absent.sum(1).clip(1)
    return np.where(absent, rest[:, None], given)


def as_decided(answers: Sequence[Answer], classes: Sequence[str]) -> Array:
    """The same, but where a model chose another label than its likeliest, that one leads."""
    shares = as_matrix(answers, classes)
    chosen = np.array([[each.chosen == label for label in classes] for each in answers], bool)
    chosen = chosen.reshape(shares.shape)
    is_other = chosen.any(1) & (chosen.argmax(1) != shares.argmax(1))
    return np.where(is_other[:, None], (shares + 2 * chosen) / 3, shares)
