"""Whatever the user passes as a classifier, with its labels matched to the data's by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy.special import softmax

from huaslim.api.audit_folder import model_folder
from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.core.settings import ComputeSettings
from huaslim.data.checks import check_matches
from huaslim.data.examples import Examples
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.table import cell_text, encodable
from huaslim.data.scores import constant_prediction_warnings
from huaslim.models.tokenizer import Tokenizer, truncation_warnings
from huaslim.shortcuts.stress.answers import OneLabel
from huaslim.shortcuts.stress.functions import function_under_test
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest

if TYPE_CHECKING:
    from huaslim.models.compute import Compute
    from huaslim.models.saving import Saved


def renamed(classes: Sequence[str], label_map: Mapping[str, str] | None) -> list[str]:
    """`label_map` goes from the model's names to the file's."""
    new_names = {label_key(str(old)): str(new) for old, new in (label_map or {}).items()}
    if strangers := new_names.keys() - set(map(label_key, classes)):
        raise HuaslimError(
            f"--label-map names {listed(sorted(strangers))}, but the model's labels are "
            f"{listed(classes)}. Write it as MODEL_LABEL=FILE_LABEL."
        )
    names = [new_names.get(label_key(name), name) for name in classes]
    if len(set(map(label_key, names))) < len(names):
        raise HuaslimError(
            f"the model's labels would be {listed(names)}. Give each its own name with --label-map."
        )
    return names


def spelled_as(classes: Sequence[str], labels: Sequence[str], name: str) -> list[str]:
    """The model's classes in the file's spelling. A label that it lacks is an error."""
    spellings = {label_key(label): label for label in labels}
    names = [spellings.get(label_key(each), each) for each in classes]
    if unknown := [label for label in labels if label not in names]:
        unnamed = all(re.fullmatch(r"LABEL_\d+", each) for each in classes)
        spare = [each for each in names if each not in labels]
        mend = (
            f"Say which is which, as in --label-map {spare[0]}=YOUR_LABEL"
            if spare
            else "Remove those rows"
        )
        problem = "the model's labels have no names" if unnamed else "the model does not know them"
        raise HuaslimError(
            f"{name} has the labels {listed(unknown)}, but {problem}: "
            f"it has {listed(classes)}. {mend}."
        )
    return names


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
        fields = tuple(
            [encodable(text) if isinstance(text, str) else cell_text(text) for text in field]
            for field in given
        )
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

        tokenizer, examples = self._tokenizer, replace(examples, texts=examples.as_saved, extras={})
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


def load_model(
    folder: str | Path,
    *,
    label_map: Mapping[str, str] | None = None,
    device: str = "auto",
    max_tokens: int | None = None,
) -> Model:
    """Load what `train` or `audit` wrote, whatever its head, or any fine-tuned classifier."""
    from huaslim.models.saving import load_saved

    return loaded(load_saved(model_folder(str(folder)), max_tokens), label_map, device)


def loaded(saved: "Saved", label_map: Mapping[str, str] | None, device: str) -> Model:
    from huaslim.models.compute import choose_compute

    # float32, so that predictions match those of `transformers.pipeline`.
    compute = choose_compute(ComputeSettings.parse({"device": device, "precision": "fp32"}))
    return Model(saved, renamed(saved.classifier.classes, label_map), compute)


@dataclass(frozen=True)
class GivenModel:
    name: str
    function: Any = None
    network: "Saved | None" = None
    labels: list[str] | None = None  # the network's, where `load_model` has renamed them
    version: str | None = None  # of what is behind a function, by the user's word
    one_label: OneLabel | None = None  # where it gives several labels a text

    def trained_on(self, rows: str) -> bool:
        """Whether huaslim trained it on the rows of this checksum, and so on no held-out row."""
        return self.network is not None and self.network.about.get("trained_on") == rows

    def own_part(self, label_map: Mapping[str, str]) -> dict[str, str]:
        """Of a map that serves two models."""
        own = self.network and set(map(label_key, self.labels or self.network.classifier.classes))
        return {old: new for old, new in label_map.items() if not own or label_key(str(old)) in own}

    def under_test(
        self,
        rows: Examples,
        classes: list[str],
        label_map: Mapping[str, str] | None,
        hardware: ComputeSettings,
        windows: bool,
        vectors: Path | None = None,
    ) -> ModelUnderTest:
        if self.network is None:
            if windows:
                warn(f"{self.name} gets whole texts, so --windows does nothing")
            own = (classes, label_map, self.version, self.one_label)
            return function_under_test(self.function, self.name, *own)
        from huaslim.models.compute import choose_compute
        from huaslim.shortcuts.stress.networks import network_under_test
        from huaslim.shortcuts.vectors import VectorStore

        classifier, tokenizer = self.network.classifier, self.network.tokenizer
        names = spelled_as(
            renamed(self.labels or classifier.classes, label_map), classes, "the data"
        )
        check_matches(rows, "the data", names, paired=self.network.about.get("paired", rows.paired))
        store = VectorStore.load(vectors) if vectors and classifier.is_mean_pooled else None
        compute = choose_compute(hardware)
        return network_under_test(
            classifier, tokenizer, names, compute, windows=windows, vectors=store
        )


def given_model(
    model: Any,
    max_tokens: int | None,
    version: str | None = None,
    one_label: OneLabel | None = None,
) -> GivenModel:
    is_named = isinstance(model, str | Path)
    name = str(model) if is_named else getattr(model, "__name__", f"the {type(model).__name__}")
    if is_named and name.endswith(".py"):
        raise HuaslimError(f"name the model in {name} too, as in {Path(name).stem}:FUNCTION.")
    if one_label and (scorer := _of_several_labels(model, name, max_tokens)):
        return GivenModel(name, function=scorer, version=version, one_label=one_label)
    if is_named and not names_a_function(name):
        from huaslim.models.saving import load_saved

        return GivenModel(name, network=load_saved(model_folder(name), max_tokens))
    model = function_named(name) if is_named else model
    if isinstance(model, Model):
        return GivenModel(name, network=model._saved, labels=model.labels)
    network = model if hasattr(model, "base_model") else getattr(model, "model", model)
    is_zero_shot = getattr(model, "task", "") == "zero-shot-classification"
    if type(network).__name__.endswith("ForSequenceClassification") and not is_zero_shot:
        from huaslim.models.saving import copy_of_network

        tokenizer = getattr(model, "tokenizer", None)  # a pipeline has one
        return GivenModel(name, network=copy_of_network(network, tokenizer, max_tokens))
    return GivenModel(name, function=model, version=version, one_label=one_label)


def _of_several_labels(model: Any, name: str, max_tokens: int | None) -> Any:
    """A multi-label Transformers folder or pipeline, as a function that scores every label."""
    if isinstance(model, str | Path) and not names_a_function(name):
        from huaslim.models.saving import multi_label_pipeline

        model = multi_label_pipeline(model_folder(name))
    config = getattr(getattr(model, "model", None), "config", None)
    if getattr(config, "problem_type", None) != "multi_label_classification":
        return None

    def scores(*fields: list[str]) -> Any:
        rows = [
            dict(zip(("text", "text_pair"), row, strict=False)) for row in zip(*fields, strict=True)
        ]
        return model(rows, top_k=None, truncation=True, max_length=max_tokens)

    return scores
