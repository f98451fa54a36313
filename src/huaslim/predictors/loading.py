"""Whatever a user passes as a classifier, as a `Predictor`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import HuaslimError, warn
from huaslim.core.settings import ComputeSettings, Settings, Text
from huaslim.data.examples import Examples
from huaslim.data.readers.table import cell_text, encodable
from huaslim.data.scores import constant_prediction_warnings
from huaslim.output.folders import read_manifest
from huaslim.predictors.functions import FunctionPredictor
from huaslim.predictors.predictor import Predictor


class Asking(Settings):
    """How a user's classifier is asked."""

    label_map: Mapping[Any, Any] | None = None  # from its names to the data's
    max_tokens: int | None = Field(default=None, ge=8)
    windows: bool = False  # a long text is read piece by piece
    model_version: Text | None = None  # of what is behind a function, whose answers are then kept
    budget: int | None = Field(default=None, ge=1)
    unseen: bool = False  # it was not trained on the held-out rows


@dataclass(frozen=True)
class Model:
    """A trained classifier. Call it with texts, or with two lists for pairs, for probabilities."""

    _predictor: Predictor

    @property
    def labels(self) -> list[str]:
        return list(self._predictor.labels)

    def __call__(
        self, texts: str | Sequence[str], second: str | Sequence[str] | None = None
    ) -> pd.DataFrame:
        given = (
            [each] if isinstance(each, str) else each
            for each in (texts, second)
            if each is not None
        )
        fields = tuple(
            [encodable(text) if isinstance(text, str) else cell_text(text) for text in field]
            for field in given
        )
        if len(fields[0]) != len(fields[-1]):
            raise HuaslimError(
                "the two lists of texts differ in length. Give one of each for each pair."
            )
        examples = Examples.of_texts(fields)
        # A fresh view keeps no answers, so that a server's memory does not grow.
        predictor = self._predictor.matched((), several=self._predictor.is_multi_label)
        predictor.check_fields(examples, "the input")
        probabilities = predictor.probabilities(examples)
        warn_of_answers(predictor, examples, probabilities, "the input")
        return probabilities

    def __repr__(self) -> str:
        return f"<huaslim model with the labels {self.labels}>"


def warn_of_answers(
    predictor: Predictor, examples: Examples, probabilities: pd.DataFrame, name: str
) -> None:
    warnings = [f"{name}: {warning}" for warning in predictor.reading_warnings(examples)]
    if predictor.labels and not predictor.is_multi_label:
        predicted = probabilities.to_numpy().argmax(1)
        warnings += constant_prediction_warnings(predicted, list(probabilities), name)
    for warning in warnings + predictor.refusal_warnings():
        warn(warning)


def load_predictor(model: Any, asking: Asking, hardware: ComputeSettings) -> Predictor:
    max_tokens, windows = asking.max_tokens, asking.windows
    is_named, tokenizer = isinstance(model, str | Path), None
    name = str(model) if is_named else getattr(model, "__name__", f"the {type(model).__name__}")
    if is_named and name.endswith(".py"):
        raise HuaslimError(f"name the model in {name} too, as in {Path(name).stem}:FUNCTION.")
    if is_named and not names_a_function(name):
        from huaslim.models.saving import load_adapter

        if not (adapted := load_adapter(name)):
            return load_network(name, hardware, max_tokens, windows)
        model, tokenizer = adapted
    elif is_named:
        model = function_named(name)
    if isinstance(model, Model):
        return model._predictor.reading_windows() if windows else model._predictor
    is_pipeline = getattr(model, "task", "") in ("text-classification", "sentiment-analysis")
    if is_pipeline or type(model).__name__.endswith("ForSequenceClassification"):
        from huaslim.predictors.pipelines import PipelinePredictor

        return PipelinePredictor(name, model, tokenizer, max_tokens, windows)
    if windows:
        warn(f"{name} gets whole texts, so --windows does nothing")
    return FunctionPredictor(name, model, asking.model_version)


def load_network(
    name: str, hardware: ComputeSettings, max_tokens: int | None, windows: bool = False
) -> Predictor:
    """An audit's folder stands for the model in it."""
    from huaslim.models.compute import choose_compute
    from huaslim.models.saving import load_saved
    from huaslim.predictors.networks import NetworkPredictor

    folder = name
    if read_manifest(Path(name)).get("kind") == "audit":
        folder = str(Path(name, "model"))
        if not Path(folder, "config.json").exists():
            raise HuaslimError(f"the audit in {name} trained no model. Name the classifier itself.")
    saved, compute = load_saved(folder, max_tokens), choose_compute(hardware)
    predictor = NetworkPredictor(
        name, saved.classifier, saved.tokenizer, compute, about=saved.about
    )
    return predictor.reading_windows() if windows else predictor
