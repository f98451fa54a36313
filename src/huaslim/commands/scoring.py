"""`huaslim evaluate` and `huaslim predict`: a trained model on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy.special import softmax

from huaslim.commands.audit_folder import model_folder
from huaslim.commands.class_names import renamed, spelled_as
from huaslim.commands.display import Block, Result
from huaslim.commands.frames import frame_of, with_added
from huaslim.commands.inputs import with_columns
from huaslim.commands.options import LOADING, SampleOptions
from huaslim.core.errors import HuaslimError
from huaslim.core.messages import warn
from huaslim.data.checks import check_matches
from huaslim.data.examples import FIELDS, Examples
from huaslim.evaluation.scores import classification_scores, constant_prediction_warnings
from huaslim.models.settings import ComputeSettings
from huaslim.readers.layout import Layout
from huaslim.readers.reading import open_table, read
from huaslim.readers.sources import Source
from huaslim.readers.table import Table, cell_text
from huaslim.tokens.tokenizer import Tokenizer, truncation_warnings

if TYPE_CHECKING:
    from huaslim.models.compute import Compute
    from huaslim.models.saving import Saved

_MOST_CLASSES_IN_MATRIX = 12


@dataclass(frozen=True)
class Model:
    """A trained classifier. Call it with texts, or with two lists for pairs, for probabilities."""

    _saved: "Saved"
    _classes: list[str]
    _compute: "Compute"

    @property
    def labels(self) -> list[str]:
        return list(self._classes)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return self._saved.tokenizer

    def __call__(
        self, texts: str | Sequence[str], second: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        given = [
            [each] if isinstance(each, str) else each
            for each in (texts, second)
            if each is not None
        ]
        fields = tuple([cell_text(text) for text in field] for field in given)
        if len(fields[0]) != len(fields[-1]):
            raise HuaslimError(
                "the two lists of texts differ in length. Give one of each for each pair."
            )
        blank = [""] * len(fields[0])
        return self._probabilities(Examples(blank, fields, blank), "the input")

    def __repr__(self) -> str:
        return f"<huaslim model with the labels {self.labels}>"

    def _probabilities(self, examples: Examples, name: str) -> pd.DataFrame:
        from huaslim.models.inference import logits_on

        tokenizer = self._tokenizer
        paired = self._saved.about.get("paired", examples.paired)
        check_matches(examples, name, examples.classes, paired=paired)
        classifier = self._saved.classifier
        logits = logits_on(classifier, tokenizer, examples, self._compute).astype(float)
        probabilities = pd.DataFrame(softmax(logits, axis=1), columns=self._classes)
        if not classifier.reads_windows:
            for warning in truncation_warnings(
                tokenizer.tokenize(examples, []), tokenizer.max_tokens
            ):
                warn(f"{name}: {warning}")
        predicted = probabilities.to_numpy().argmax(1)
        for warning in constant_prediction_warnings(predicted, self.labels, name):
            warn(warning)
        return probabilities

    def _layout(self, table: Table, given: Layout) -> Layout:
        layout = with_columns(given, table, Layout.parse(self._saved.about.get("columns", {})))
        return layout.changed({"keep_labels": [*given.keep_labels, *self.labels]})


def load_model(
    folder: str | Path,
    *,
    label_map: Mapping[str, str] | None = None,
    device: str = "auto",
    max_tokens: int | None = None,
) -> Model:
    """Load what `train` or `audit` wrote, whatever its head, or any fine-tuned classifier."""
    name = model_folder(str(folder))
    # float32, so that predictions match those of `transformers.pipeline`.
    settings = ComputeSettings.parse({"device": device, "precision": "fp32"})
    from huaslim.models.compute import choose_compute
    from huaslim.models.saving import load_saved

    compute, saved = choose_compute(settings), load_saved(name, max_tokens)
    classes = renamed(saved.classifier.classes, label_map)
    return Model(saved, classes, compute)


def _loading(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in LOADING if name in options}


def _loaded(model: Model | str | Path, own: dict[str, Any]) -> Model:
    if isinstance(model, Model) and own:
        raise HuaslimError(
            f"pass {', '.join(own)} to load_model, since this model is already loaded."
        )
    return model if isinstance(model, Model) else load_model(model, **own)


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


def evaluate(model: Model | str | Path, data: Source, **options: Any) -> Evaluation:
    """Accuracy, macro-F1, per-class scores and the confusion matrix on labelled rows."""
    own, chosen = _loading(options), SampleOptions.parse(options)
    table = open_table(data, chosen.layout, labelled=True)
    model = _loaded(model, own)
    reading = read(table, model._layout(table, chosen.layout)).aloud()
    examples = reading.examples.sample(chosen.max_rows, chosen.seed)
    classes = spelled_as(model.labels, examples.classes, table.name)
    predicted = model._probabilities(examples, table.name).to_numpy().argmax(1)
    return Evaluation(
        table.name, classification_scores(predicted, examples.label_ids(classes), classes)
    )


def predict(model: Model | str | Path, data: Source, **options: Any) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `predicted_label` and the probabilities.

    `data` may also be a list of texts, or of pairs of texts.
    """
    own, layout = _loading(options), Layout.parse(options)
    data = _as_frame(data) if isinstance(data, list | tuple | pd.Series) else data
    table = open_table(data, layout, labelled=False)
    model = _loaded(model, own)
    examples = read(table, model._layout(table, layout), labelled=False).aloud().examples
    if empty := sum(not all(texts) for texts in zip(*examples.texts, strict=True)):
        warn(f"{table.name}: rows with an empty text, whose predictions mean little: {empty:,}")
    probabilities = model._probabilities(examples, table.name)
    added = {"predicted_label": probabilities.idxmax(axis=1)}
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
