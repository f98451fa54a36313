"""The one way to call a model: texts in, scores out.

A subclass says how its kind of model answers a batch. The budget, refusals, kept answers and the
matching of labels are the same for all, and are here.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, progress
from huaslim.data.checks import check_matches
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.models.tokens import Tokens
from huaslim.predictors.answer_store import AnswerStore
from huaslim.predictors.answers import Answer, as_decided
from huaslim.predictors.labels import renamed, spelled_as

_FEW_REFUSALS, _REFUSED_SHARE = 5, 0.02
_FOR_ACCURACY = 0.25  # of a budget


class BatchFailed(Exception):
    """The model raised an error, perhaps for one text alone. The message says what it did."""


class OverBudget(HuaslimError):
    pass


class Predictor:
    """It is never asked about a text twice, nor about more than `budget` texts."""

    batch_size: int | None = None  # with none, it gets all the texts at once and batches them
    has_attention = False
    _tells_its_kind = True  # whether it is known to give one label a text, or several

    def __init__(
        self,
        name: str,
        labels: Sequence[str] = (),
        *,
        is_multi_label: bool = False,
        max_tokens: int | None = None,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        self.name, self.max_tokens = name, max_tokens
        self.labels = list(labels)  # its own, as far as it tells them
        self.is_multi_label = is_multi_label  # likewise
        self.about = dict(about or {})  # what huaslim saved with it
        self.classes = list(labels)  # those that its scores have a column for
        self._columns = list(labels)  # the data's name for each of its own labels
        self.budget: int | None = None
        self._against_rest: str | None = None
        self._store: AnswerStore | None = None
        self._forget()

    def _forget(self) -> None:
        self._answers, self._refusals = dict[Row, Answer](), list[str]()
        self._scores, self._asked_before = dict[Row, Array](), 0

    # What a kind of model must, or may, supply.

    def _answer(self, rows: list[Row]) -> list[Answer]:
        """Under the data's names for the labels. A refusal is empty, and has its `problem`."""
        raise NotImplementedError

    def _match(
        self,
        labels: Sequence[str],
        label_map: Mapping[str, str],
        data: str,
        several: bool,
        closed: bool,
    ) -> None:
        if several and not self.is_multi_label:
            raise HuaslimError(
                f"{self.name} gives one label a text, and {data} has several. Set one against the "
                "rest with --one-label."
            )
        if self.is_multi_label and not several:
            raise HuaslimError(
                f"{self.name} gives several labels a text, and {data} has one a row. Audit with "
                "--multi-label."
            )
        self.classes = self._columns = spelled_as(renamed(self.labels, label_map), labels, data)

    def columns_for(self, answers: Sequence[Answer]) -> list[str]:
        """Its classes, and any other labels that it was free to give."""
        return self.classes

    def reach(self, examples: Examples) -> dict[int, list[int]]:
        """For each row that it cuts, how many characters it reads of each text."""
        return {}

    def attention(self, examples: Examples) -> tuple[Tokens, Array]:
        """Each token's share of the attention."""
        raise HuaslimError(
            f"the degree needs attention, which {self.name} lacks. Leave out --ranking."
        )

    def reading_warnings(self, examples: Examples) -> list[str]:
        return []

    def reading_windows(self) -> Self:
        """A view that reads a long text piece by piece, if it cuts texts."""
        return self

    def with_vectors(self, paths: Iterable[Path]) -> Self:
        """A view that takes the texts' vectors from these files, if its encoder is frozen."""
        return self

    # Views of it, for some data.

    def matched(
        self,
        labels: Sequence[str],
        label_map: Mapping[str, str] | None = None,
        *,
        data: str = "the data",
        several: bool = False,
        closed: bool = True,
    ) -> Self:
        """For data with these labels, of which a row may have `several`. If it is `closed`, a
        function that gives another label has refused the text."""
        view = copy(self)
        view._forget()
        view._match(labels, label_map or {}, data, several, closed)
        return view

    def against_rest(self, label: str) -> Self:
        """Of a model with several labels a text. The view shares its answers and its refusals."""
        view = copy(self)
        view.classes = sorted([label, f"not {label}"])
        view._against_rest = label
        view._scores = {}
        return view

    def with_budget(self, budget: int | None) -> Self:
        """For that many texts beyond those that it has been asked about."""
        view = copy(self)
        view.budget, view._asked_before = budget, len(self._answers)
        return view

    def with_share(self, share: float) -> Self:
        """Of what is left of its budget."""
        return self if self.budget is None else self.with_budget(int(share * self._left))

    @property
    def _left(self) -> int:
        return (self.budget or 0) - (len(self._answers) - self._asked_before)

    def for_each(
        self,
        tasks: Sequence[tuple[Sequence[str], str | None]],
        labels: Sequence[str],
        label_map: Mapping[str, str] | None,
        budget: int | None,
        **how: Any,
    ) -> Iterator[Self]:
        """A view for each task, which is its classes and perhaps the one of `labels` that it sets
        against the rest. Each has an equal share of what the earlier ones left of the budget."""
        classes, first = tasks[0]
        several = bool(first) and (
            self.is_multi_label or not self._tells_its_kind or len(tasks) > 1
        )
        needed = [label for _, label in tasks if label] if self.labels else labels
        whole = self.matched(needed if several else classes, label_map, several=several, **how)
        for done, (_, label) in enumerate(tasks):
            share = budget and max((budget - len(whole._answers)) // (len(tasks) - done), 1)
            yield (whole.against_rest(label) if several and label else whole).with_budget(share)

    # Asking it.

    def affords(self, rows: Iterable[Row], share: float = 1) -> bool:
        """Whether these fit in that share of what is left."""
        if self.budget is None:
            return True
        return len({row for row in rows if row not in self._answers}) <= share * self._left

    def to_score(self, held_out: Examples) -> Examples:
        """The rows that its accuracy is measured on."""
        return held_out.sample(self.budget and max(int(_FOR_ACCURACY * self.budget), 1), 0)

    def answers(self, rows: list[Row]) -> list[Answer]:
        if not self.affords(rows):
            raise OverBudget(f"a budget of {self.budget:,} texts is too small. Raise --budget.")
        new = [row for row in dict.fromkeys(rows) if row not in self._answers]
        if self._store:
            self._answers.update(self._store.answers_to(new))
            new = [row for row in new if row not in self._answers]
        size = self.batch_size or max(len(new), 1)
        with progress(f"asking {self.name}", len(new), show=size < len(new)) as bar:
            for start in range(0, len(new), size):
                self._ask(batch := new[start : start + size])
                bar.update(len(batch))
        if not (label := self._against_rest):
            return [self._answers[row] for row in rows]
        return [self._answers[row].against_rest(label) for row in rows]

    def _ask(self, batch: list[Row]) -> None:
        """A batch that fails is asked again in halves, which gets past one bad text or moment."""
        try:
            answers = self._answer(batch)
        except BatchFailed as failure:
            if len(batch) > 1:
                self._ask(batch[: len(batch) // 2])
                self._ask(batch[len(batch) // 2 :])
                return
            answers = [Answer.refusal(str(failure))]
        self._answers.update(zip(batch, answers, strict=True))
        if self._store:
            self._store.save({row: self._answers[row] for row in batch if self._answers[row]})
        self._refusals.extend(answer.problem for answer in answers if not answer)
        if len(self._refusals) > max(_FEW_REFUSALS, _REFUSED_SHARE * len(self._answers)):
            kept = " With --model-version NAME, a run that is cut off keeps its answers."
            if len(self._answers) == len(self._refusals):
                kept = ""
            elif self._store:
                kept = " Its answers so far are kept: the same command asks only the rest."
            raise HuaslimError(f"{self.name} {self._refusals[-1]}{kept}") from None

    def refusal_warnings(self) -> list[str]:
        """To be called once it has been asked all."""
        if not self._refusals:
            return []
        if len(self._refusals) == len(self._answers):
            raise HuaslimError(f"{self.name} {self._refusals[0]}")
        return [
            f"{self.name} gave no answer to {len(self._refusals):,} of {len(self._answers):,} "
            f"texts, which count as wrong. The first time, it {self._refusals[0].rstrip('.')}"
        ]

    def __call__(self, rows: list[Row]) -> Array:
        """[rows, classes]. The label that it decides on has the highest score."""
        if new := [row for row in dict.fromkeys(rows) if row not in self._scores]:
            self._scores.update(zip(new, as_decided(self.answers(new), self.classes), strict=True))
        return np.array([self._scores[row] for row in rows]).reshape(len(rows), len(self.classes))

    def probabilities(self, examples: Examples) -> pd.DataFrame:
        return pd.DataFrame(self(examples.rows), columns=self.classes)

    def predict(self, rows: list[Row]) -> Array:
        """A text that the model refused gets no label, and so counts as a wrong answer."""
        scores = self(rows)
        return np.where(scores.any(1), np.array(self.classes)[scores.argmax(1)], "")

    def is_right(self, examples: Examples) -> Array:
        return np.asarray(self.predict(examples.rows) == np.array(examples.labels))

    # What huaslim saved with it.

    def check_fields(self, examples: Examples, name: str) -> None:
        paired = self.about.get("paired", examples.paired)
        check_matches(examples, name, examples.classes, paired=paired)

    def was_trained_on(self, rows: str) -> bool:
        """Whether huaslim trained it on the rows of this checksum, and so on no held-out row."""
        checksums = self.about.get("trained_on", [])  # a list has one for each label
        return rows in (checksums if isinstance(checksums, list) else [checksums])
