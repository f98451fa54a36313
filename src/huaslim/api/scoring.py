"""`huaslim evaluate`, `predict` and `load_model`: a trained model on new rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api.options import Keywords
from huaslim.core.messages import HuaslimError, warn
from huaslim.core.settings import ComputeSettings
from huaslim.data.frames import frame_of, with_added
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.reading import open_table, read
from huaslim.data.readers.sources import Source
from huaslim.data.scores import chosen_sets
from huaslim.gates.evaluation import (
    Evaluation,
    each_labels_probability,
    evaluation,
    layout_for,
    load_for_scoring,
    predictions,
)
from huaslim.predictors.labels import renamed
from huaslim.predictors.loading import Asking, Model, load_network
from huaslim.predictors.predictor import Predictor

_OF_LOADING = ("label_map", "device", "max_tokens", "model_version")


def load_model(
    folder: str | Path,
    *,
    label_map: Mapping[str, str] | None = None,
    device: str = "auto",
    max_tokens: int | None = None,
) -> Model:
    """Load what `train` or `audit` wrote, whatever its head, or any fine-tuned classifier."""
    hardware = ComputeSettings.parse({"device": device, "precision": "fp32"})
    predictor = load_network(str(folder), hardware, max_tokens)
    predictor.labels = renamed(predictor.labels, label_map)
    return Model(predictor)


def _loaded(model: Any, options: dict[str, Any]) -> tuple[Predictor, Mapping[str, str] | None]:
    """With its label map. It takes the options of loading out of `options`."""
    given = {name: options.pop(name) for name in _OF_LOADING if name in options}
    if isinstance(model, Model) and given:
        raise HuaslimError(
            f"pass {', '.join(given)} to load_model, since this model is already loaded."
        )
    device, asking = given.pop("device", "auto"), Asking.parse(given)
    return load_for_scoring(model, asking, device), asking.label_map


def evaluate(model: Any, data: Source, **options: Any) -> Evaluation:
    """Accuracy, F1, per-class scores and the confusion matrix on labelled rows.

    `model` is anything that `huaslim.audit` takes as a classifier.
    """
    return evaluate_each(model, [data], **options)[0]


def evaluate_each(model: Any, files: Sequence[Source], **options: Any) -> list[Evaluation]:
    predictor, label_map = _loaded(model, options)
    given = Keywords(options, Layout, Sampling)
    return [
        evaluation(predictor, label_map, data, given[Layout], given[Sampling]) for data in files
    ]


def predict(model: Any, data: Source, **options: Any) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `predicted_label` and the probabilities.

    `data` may also be a list of texts, or of pairs. Several labels are in `predicted_labels`.
    """
    predictor, label_map = _loaded(model, options)
    layout = Layout.parse(options)
    table = open_table(data, layout, labelled=False)
    layout = layout_for(predictor, label_map, table, layout)
    examples = read(table, layout, labelled=False).aloud().examples
    if empty := sum(not all(texts) for texts in zip(*examples.texts, strict=True)):
        warn(f"{table.name}: rows with an empty text, whose predictions mean little: {empty:,}")
    if layout.multi_label and not layout.one_label:
        shares = each_labels_probability(predictor, label_map, examples, table.name, [])
        added = {"predicted_labels": pd.Series(chosen_sets(shares))}
    else:
        shares, predicted = predictions(
            predictor, label_map, examples, table.name, layout.one_label, []
        )
        added = {"predicted_label": predicted}
    added |= {f"probability_{label}": column for label, column in shares.items()}
    return with_added(frame_of(data, table), added)
