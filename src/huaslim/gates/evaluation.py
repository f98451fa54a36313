"""A model on a file's rows: its answers, and its scores if the rows have labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from huaslim.core.messages import HuaslimError, warn
from huaslim.core.settings import ComputeSettings
from huaslim.data.examples import Examples
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.label_sets import labels_in
from huaslim.data.readers.reading import open_table, read_label_sets
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.scores import Predictions, chosen_labels, chosen_sets, label_mix_up
from huaslim.data.task import with_columns
from huaslim.predictors.answers import as_decided, as_matrix
from huaslim.predictors.labels import spelled_as
from huaslim.predictors.loading import Asking, load_predictor, warn_of_answers
from huaslim.predictors.predictor import Predictor
from huaslim.report.result import Block, Result

Keep = Callable[[Examples, str], Examples]  # the rows that count, of a file with that name
LabelMap = Mapping[Any, Any] | None
_MOST_CLASSES_IN_MATRIX = 12


def load_for_scoring(model: Any, asking: Asking, device: str) -> Predictor:
    """In float32, so that its answers match those of `transformers.pipeline`."""
    return load_predictor(
        model, asking, ComputeSettings.parse({"device": device, "precision": "fp32"})
    )


def layout_for(model: Predictor, label_map: LabelMap, table: Table, given: Layout) -> Layout:
    """With the columns that the model was trained on, and its labels taken for classes."""
    layout = with_columns(given, table, Layout.parse(model.about.get("columns", {})))
    labels = [*given.keep_labels, *model.labels, *map(str, (label_map or {}).values())]
    return layout.changed(
        {"keep_labels": labels, "multi_label": given.multi_label or model.is_multi_label}
    )


def each_labels_probability(
    model: Predictor, label_map: LabelMap, examples: Examples, name: str, labels: Sequence[str]
) -> pd.DataFrame:
    """Of a model that gives several labels a text."""
    model.check_fields(examples, name)
    view = model.matched(labels, label_map, data=name, several=True, closed=False)
    answers = view.answers(examples.rows)
    shares = pd.DataFrame(answers, dtype=float).reindex(columns=view.columns_for(answers)).fillna(0)
    warn_of_answers(view, examples, shares, name)
    return shares


def predictions(
    model: Predictor,
    label_map: LabelMap,
    examples: Examples,
    name: str,
    one_label: str | None,
    all_labels: Sequence[str],
) -> tuple[pd.DataFrame, pd.Series]:
    """A probability for each of the model's labels and the rows', and the model's decision.

    A refusal is a row of zeros and no label.
    """
    model.check_fields(examples, name)
    labels = list(filter(None, examples.classes))
    (view,) = model.for_each(
        [(labels, one_label)], all_labels, label_map, None, data=name, closed=False
    )
    answers = view.answers(examples.rows)
    said = {label for answer in answers for label in answer}
    columns = view.columns_for(answers)
    shares, decided = (
        pd.DataFrame(f(answers, columns), columns=columns) for f in (as_matrix, as_decided)
    )
    warn_of_answers(view, examples, shares, name)
    if labels and not said & {*labels}:
        spelled_as(sorted(said), labels, name)  # says which labels do not match
    if len(columns) == 1 and min(answer.get(columns[0], 1) for answer in answers) < 0.5:
        raise HuaslimError(
            f"{model.name} scores only {columns[0]!r}. Return the other label's score too."
        )
    return shares, chosen_labels(decided)


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    name: str
    scores: dict[str, Any]
    _examples: Examples
    _predictions: Predictions

    @property
    def accuracy(self) -> float:
        return float(self.scores["accuracy"])

    def _blocks(self) -> list[Block]:
        scores, classes = self.scores, list(self.scores["per_class"])
        matrix = scores.get("confusion_matrix", {}).get("rows_are_gold")
        shown = classes if matrix and len(classes) <= _MOST_CLASSES_IN_MATRIX else []
        rows = [["label", "rows", "precision", "recall", "F1", *(f"as {name}" for name in shown)]]
        for place, (name, figures) in enumerate(scores["per_class"].items()):
            rates = (
                "-" if figures[key] is None else f"{figures[key]:.1%}"
                for key in ("precision", "recall", "f1")
            )
            rows.append([name, figures["rows"], *rates, *(matrix[place] if shown else [])])
        micro = "" if matrix else f" (all labels right), micro-F1 {scores['micro_f1']:.1%}"
        return [
            f"{self.name}: accuracy {self.accuracy:.1%}{micro}, "
            f"macro-F1 {scores['macro_f1']:.1%}, {scores['rows']:,} rows",
            rows,
        ]


def evaluation(
    model: Predictor,
    label_map: LabelMap,
    data: Source,
    layout: Layout,
    sampling: Sampling,
    keep: Keep = lambda rows, _: rows,
) -> Evaluation:
    table = open_table(data, layout, labelled=True)
    reading, sets = read_label_sets(table, layout_for(model, label_map, table, layout))
    name, layout = table.name, reading.aloud().layout
    examples = sampling.sample(keep(reading.examples, name))
    every = labels_in(table, layout) if layout.one_label else []
    if sets is None:
        shares, said = predictions(model, label_map, examples, name, layout.one_label, every)
        if mix_up := label_mix_up(said.to_numpy(), examples.labels):
            warn(f"{name}: unless these rows were made to mislead, {mix_up}")
        found = Predictions.of(examples.labels, list(said), list(shares))
    else:
        examples = replace(examples, labels=[""] * len(examples))
        shares = each_labels_probability(model, label_map, examples, name, every)
        found = Predictions.of_sets([sets[int(row)] for row in examples.ids], chosen_sets(shares))
    return Evaluation(name, found.scores(several=sets is not None), examples, found)
