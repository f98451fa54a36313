"""`huaslim evaluate` and `huaslim predict`: a trained model on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from huaslim.api.classifiers import Model, given_model, loaded, spelled_as
from huaslim.api.display import Block, Result
from huaslim.api.frames import frame_of, with_added
from huaslim.api.inputs import labels_in, with_columns
from huaslim.api.options import LOADING, SampleOptions
from huaslim.core.messages import HuaslimError, warn
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import open_table, read
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.scores import classification_scores, label_mix_up
from huaslim.shortcuts.stress.answers import column_order
from huaslim.shortcuts.stress.functions import Asker, as_decided, as_matrix
from huaslim.shortcuts.stress.model_under_test import rows_in

_MOST_CLASSES_IN_MATRIX = 12


class Scorer:
    """Any classifier that `check` takes, loaded once for any number of files."""

    def __init__(self, model: Any, options: dict[str, Any]) -> None:
        """It takes the options of loading out of `options`."""
        own = {name: options.pop(name) for name in LOADING if name in options}
        if isinstance(model, Model) and own:
            raise HuaslimError(
                f"pass {', '.join(own)} to load_model, since this model is already loaded."
            )
        one = (str(label), ()) if (label := options.get("one_label")) else None
        self._given = given_model(model, own.get("max_tokens"), own.get("model_version"), one)
        self._label_map, self._network = own.get("label_map"), None
        if isinstance(model, Model):
            self._network = model
        elif saved := self._given.network:
            self._network = loaded(saved, self._label_map, own.get("device", "auto"))

    def layout(self, table: Table, given: Layout) -> Layout:
        if not (model := self._network):
            return given
        layout = with_columns(given, table, Layout.parse(model._saved.about.get("columns", {})))
        return layout.changed({"keep_labels": [*given.keep_labels, *model.labels]})

    def answers(
        self, examples: Examples, name: str, every: Sequence[str]
    ) -> tuple[pd.DataFrame, pd.Series]:
        """A probability for each of the model's labels and the rows', and the model's decision.

        A refusal is a row of zeros and no label. `every` label of a file with several is named.
        """
        labels, given = list(filter(None, examples.classes)), self._given
        if model := self._network:
            columns = spelled_as(model.labels, labels, name)
            shares = model._probabilities(examples, name).set_axis(columns, axis=1)
            return shares, _predicted(shares)
        one = given.one_label and (given.one_label[0], every)
        own = (given.function, given.name, labels, self._label_map, given.version)
        ask = Asker(*own, closed=False, one_label=one)
        answers = ask(rows_in(examples))
        for warning in ask.finish():
            warn(warning)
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
        return shares, _predicted(decided)


def _predicted(probabilities: pd.DataFrame) -> pd.Series:
    return probabilities.idxmax(axis=1).where(probabilities.any(axis=1), "")


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    name: str
    scores: dict[str, Any]

    @property
    def accuracy(self) -> float:
        return float(self.scores["accuracy"])

    def _blocks(self) -> list[Block]:
        scores, classes = self.scores, list(self.scores["per_class"])
        shown = classes if len(classes) <= _MOST_CLASSES_IN_MATRIX else []
        rows = [["label", "rows", "precision", "recall", "F1", *(f"as {name}" for name in shown)]]
        for (name, own), counts in zip(
            scores["per_class"].items(), scores["confusion_matrix"]["rows_are_gold"], strict=True
        ):
            rates = (
                "-" if own[key] is None else f"{own[key]:.1%}"
                for key in ("precision", "recall", "f1")
            )
            rows.append([name, own["rows"], *rates, *counts[: len(shown)]])
        return [
            f"{self.name}: accuracy {self.accuracy:.1%}, "
            f"macro-F1 {scores['macro_f1']:.1%}, {scores['rows']:,} rows",
            rows,
        ]


def evaluate(model: Any, data: Source, **options: Any) -> Evaluation:
    """Accuracy, macro-F1, per-class scores and the confusion matrix on labelled rows.

    `model` is anything that `huaslim.audit` takes as a classifier.
    """
    scorer = model if isinstance(model, Scorer) else Scorer(model, options)
    chosen = SampleOptions.parse(options)
    table = open_table(data, chosen.layout, labelled=True)
    reading = read(table, scorer.layout(table, chosen.layout)).aloud()
    examples = reading.examples.sample(chosen.max_rows, chosen.seed)
    every = labels_in(table, reading.layout) if reading.layout.one_label else []
    probabilities, predicted = scorer.answers(examples, table.name, every)
    classes = list(probabilities)
    if mix_up := label_mix_up(predicted.to_numpy(), examples.labels):
        warn(f"{table.name}: unless these rows were made to mislead, {mix_up}")
    places = pd.Index(classes).get_indexer(pd.Index(predicted))
    return Evaluation(
        table.name, classification_scores(places, examples.label_ids(classes), classes)
    )


def predict(model: Any, data: Source, **options: Any) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `predicted_label` and the probabilities.

    `data` may also be a list of texts, or of pairs of texts.
    """
    scorer, layout = Scorer(model, options), Layout.parse(options)
    data = _as_frame(data) if isinstance(data, list | tuple | pd.Series) else data
    table = open_table(data, layout, labelled=False)
    examples = read(table, scorer.layout(table, layout), labelled=False).aloud().examples
    if empty := sum(not all(texts) for texts in zip(*examples.texts, strict=True)):
        warn(f"{table.name}: rows with an empty text, whose predictions mean little: {empty:,}")
    probabilities, predicted = scorer.answers(examples, table.name, [])
    added = {"predicted_label": predicted}
    return with_added(
        frame_of(data, table), added | dict(probabilities.add_prefix("probability_").items())
    )


def _as_frame(texts: Sequence[Any] | pd.Series) -> pd.DataFrame:
    rows = [each if isinstance(each, list | tuple) else (each,) for each in texts]
    sizes = set(map(len, rows))
    if sizes not in ({1}, {2}) or any(isinstance(cell, Mapping) for row in rows for cell in row):
        raise HuaslimError("pass a list with a text for each row, or one with a pair for each.")
    index = texts.index if isinstance(texts, pd.Series) else None
    return pd.DataFrame(rows, index, ["text"] if sizes == {1} else list(FIELDS), dtype=object)
