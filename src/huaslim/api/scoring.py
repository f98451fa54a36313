"""`huaslim evaluate` and `huaslim predict`: a trained model on new rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from huaslim.api.classifiers import Model, given_model, loaded, spelled_as
from huaslim.api.display import Block, Result
from huaslim.api.frames import frame_of, with_added
from huaslim.api.inputs import with_columns
from huaslim.api.options import LOADING, SampleOptions
from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError, warn
from huaslim.data.examples import Examples
from huaslim.data.layout import Layout
from huaslim.data.readers.label_sets import SeveralLabels, labels_in
from huaslim.data.readers.labels import column_order
from huaslim.data.readers.reading import open_table, read, read_label_sets
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.scores import (
    chosen_labels,
    chosen_sets,
    classification_scores,
    label_mix_up,
    label_set_scores,
)
from huaslim.shortcuts.stress.answers import Answer, OneLabel
from huaslim.shortcuts.stress.functions import NO_LABEL, Asker, as_decided, as_matrix
from huaslim.shortcuts.stress.model_under_test import rows_in

Keep = Callable[[Examples, str], Examples]  # the rows that count, of a file with that name
_MOST_CLASSES_IN_MATRIX = 12


class Scorer:
    """Any classifier that `check` takes, loaded once for any number of files."""

    def __init__(self, model: Any, options: dict[str, Any], *, shares_map: bool = False) -> None:
        """It takes the options of loading out of `options`. A label map may serve two models."""
        own = {name: options.pop(name) for name in LOADING if name in options}
        if isinstance(model, Model) and own:
            raise HuaslimError(
                f"pass {', '.join(own)} to load_model, since this model is already loaded."
            )
        one = (str(label), ()) if (label := options.get("one_label")) else None
        self._given = given_model(model, own.get("max_tokens"), own.get("model_version"), one)
        self._label_map, self._network = own.get("label_map"), None
        if shares_map:
            self._label_map = self._given.own_part(self._label_map or {})
        self.about = self._given.network.about if self._given.network else {}
        if isinstance(model, Model):
            self._network = model
        elif saved := self._given.network:
            self._network = loaded(saved, self._label_map, own.get("device", "auto"))

    def layout(self, table: Table, given: Layout) -> Layout:
        layout = with_columns(given, table, Layout.parse(self.about.get("columns", {})))
        labels = self._network.labels if self._network else []
        several = given.multi_label or self._given.is_multi_label
        return layout.changed(
            {"keep_labels": [*given.keep_labels, *labels], "multi_label": several}
        )

    def each_label(self, examples: Examples, name: str, every: Sequence[str]) -> pd.DataFrame:
        """Of a model that gives several labels a text: a probability for each."""
        if model := self._network:
            if not self._given.is_multi_label:
                raise HuaslimError(
                    f"{self._given.name} gives one label a text, and {name} has several. Set one "
                    "against the rest with --one-label."
                )
            shares = model._probabilities(examples, name)
            return shares.set_axis(spelled_as(model.labels, every, name), axis=1)
        shares = pd.DataFrame(self._asked(examples, [], (NO_LABEL, every))).fillna(0)
        return shares.reindex(columns=column_order([*{*shares, *every} - {NO_LABEL}]), fill_value=0)

    def _asked(self, examples: Examples, labels: list[str], one: OneLabel | None) -> list[Answer]:
        given = self._given
        own = (given.function, given.name, labels, self._label_map, given.version)
        answers = (ask := Asker(*own, closed=False, one_label=one))(rows_in(examples))
        for warning in ask.finish():
            warn(warning)
        return answers

    def answers(
        self, examples: Examples, name: str, every: Sequence[str]
    ) -> tuple[pd.DataFrame, pd.Series]:
        """A probability for each of the model's labels and the rows', and the model's decision.

        A refusal is a row of zeros and no label. `every` label of a file with several is named.
        """
        labels, given = list(filter(None, examples.classes)), self._given
        if given.one_label and given.is_multi_label:
            label = given.one_label[0]
            own = self.each_label(examples, name, [label])[label]
            shares = pd.DataFrame({label: own, f"not {label}": 1 - own})
            return shares, chosen_labels(shares)
        if model := self._network:
            columns = spelled_as(model.labels, labels, name)
            shares = model._probabilities(examples, name).set_axis(columns, axis=1)
            return shares, chosen_labels(shares)
        answers = self._asked(examples, labels, given.one_label and (given.one_label[0], every))
        said = {label for answer in answers for label in answer}
        if labels and not said & {*labels}:
            spelled_as(sorted(said), labels, name)  # says which labels do not match
        columns = column_order(list(said | {*labels, *(self._label_map or {}).values()}))
        if len(columns) == 1 and min(answer.get(columns[0], 1) for answer in answers) < 0.5:
            raise HuaslimError(
                f"{given.name} scores only {columns[0]!r}. Return the other label's score too."
            )
        shares, decided = (
            pd.DataFrame(f(answers, columns), columns=columns) for f in (as_matrix, as_decided)
        )
        return shares, chosen_labels(decided)


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    name: str
    scores: dict[str, Any]
    _examples: Examples
    _gold: pd.DataFrame  # whether each row has each label
    _said: pd.DataFrame  # and whether the model gave it

    @property
    def _right(self) -> Array:
        return (self._gold == self._said).all(axis=1).to_numpy()

    @property
    def accuracy(self) -> float:
        return float(self.scores["accuracy"])

    def _blocks(self) -> list[Block]:
        scores, classes = self.scores, list(self.scores["per_class"])
        matrix = scores.get("confusion_matrix", {}).get("rows_are_gold")
        shown = classes if matrix and len(classes) <= _MOST_CLASSES_IN_MATRIX else []
        rows = [["label", "rows", "precision", "recall", "F1", *(f"as {name}" for name in shown)]]
        for place, (name, own) in enumerate(scores["per_class"].items()):
            rates = (
                "-" if own[key] is None else f"{own[key]:.1%}"
                for key in ("precision", "recall", "f1")
            )
            rows.append([name, own["rows"], *rates, *(matrix[place] if shown else [])])
        micro = "" if matrix else f" (all labels right), micro-F1 {scores['micro_f1']:.1%}"
        return [
            f"{self.name}: accuracy {self.accuracy:.1%}{micro}, "
            f"macro-F1 {scores['macro_f1']:.1%}, {scores['rows']:,} rows",
            rows,
        ]


def evaluate(model: Any, data: Source, **options: Any) -> Evaluation:
    """Accuracy, F1, per-class scores and the confusion matrix on labelled rows.

    `model` is anything that `huaslim.audit` takes as a classifier.
    """
    scorer = model if isinstance(model, Scorer) else Scorer(model, options)
    return evaluation(scorer, data, SampleOptions.parse(options), lambda rows, name: rows)


def evaluation(scorer: Scorer, data: Source, chosen: SampleOptions, keep: Keep) -> Evaluation:
    table = open_table(data, chosen.layout, labelled=True)
    layout = scorer.layout(table, chosen.layout)
    try:
        reading = read(table, layout).aloud()
    except SeveralLabels:
        return _of_several_labels(
            scorer, table, layout.changed({"multi_label": True}), chosen, keep
        )
    examples = keep(reading.examples, table.name).sample(chosen.max_rows, chosen.seed)
    every = labels_in(table, reading.layout) if reading.layout.one_label else []
    probabilities, predicted = scorer.answers(examples, table.name, every)
    classes = list(probabilities)
    if mix_up := label_mix_up(predicted.to_numpy(), examples.labels):
        warn(f"{table.name}: unless these rows were made to mislead, {mix_up}")
    places, gold = pd.Index(classes).get_indexer(pd.Index(predicted)), examples.label_ids(classes)
    flags = (
        pd.DataFrame(each[:, None] == range(len(classes)), columns=classes)
        for each in (gold, places)
    )
    return Evaluation(table.name, classification_scores(places, gold, classes), examples, *flags)


def _of_several_labels(
    scorer: Scorer, table: Table, layout: Layout, chosen: SampleOptions, keep: Keep
) -> Evaluation:
    (reading, sets), every = read_label_sets(table, layout), labels_in(table, layout)
    examples = keep(reading.aloud().examples, table.name).sample(chosen.max_rows, chosen.seed)
    examples, gold = (
        replace(examples, labels=[""] * len(examples)),
        [sets[int(row)] for row in examples.ids],
    )
    predicted = list(map(set, chosen_sets(scorer.each_label(examples, table.name, every))))
    labels = sorted(set().union(*gold, *predicted))
    flags = (
        pd.DataFrame({label: [label in row for row in sets] for label in labels}, range(len(sets)))
        for sets in (gold, predicted)
    )
    return Evaluation(table.name, label_set_scores(predicted, gold), examples, *flags)


def predict(model: Any, data: Source, **options: Any) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `predicted_label` and the probabilities.

    `data` may also be a list of texts, or of pairs. Several labels are in `predicted_labels`.
    """
    scorer, layout = Scorer(model, options), Layout.parse(options)
    table = open_table(data, layout, labelled=False)
    examples = read(table, layout := scorer.layout(table, layout), labelled=False).aloud().examples
    if empty := sum(not all(texts) for texts in zip(*examples.texts, strict=True)):
        warn(f"{table.name}: rows with an empty text, whose predictions mean little: {empty:,}")
    if layout.multi_label and not layout.one_label:
        probabilities = scorer.each_label(examples, table.name, [])
        added = {"predicted_labels": pd.Series(chosen_sets(probabilities))}
    else:
        probabilities, predicted = scorer.answers(examples, table.name, [])
        added = {"predicted_label": predicted}
    added |= {f"probability_{label}": own for label, own in probabilities.items()}
    return with_added(frame_of(data, table), added)
