"""Whatever the user passes as a classifier, with its labels matched to the data's by name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy.special import expit, softmax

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
        shares = expit(logits) if classifier.is_multi_label else softmax(logits, axis=1)
        probabilities = pd.DataFrame(shares, columns=self._classes)
        if not classifier.reads_windows:
            for warning in truncation_warnings(
                tokenizer.tokenize(examples, []), tokenizer.max_tokens
            ):
                warn(f"{name}: {warning}")
        predicted = probabilities.to_numpy().argmax(1)
        if not classifier.is_multi_label:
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
    labels: list[str] | None = None  # a pipeline's, or as `load_model` has renamed them
    version: str | None = None  # of what is behind a function, by the user's word
    one_label: OneLabel | None = None  # where it gives several labels a text

    is_multi_label: bool = False  # as far as it says so itself

    def trained_on(self, rows: str) -> bool:
        """Whether huaslim trained it on the rows of this checksum, and so on no held-out row."""
        own = self.network.about.get("trained_on", []) if self.network else []
        return rows in (own if isinstance(own, list) else [own])  # a list has one for each label

    def own_part(self, label_map: Mapping[str, str]) -> dict[str, str]:
        """Of a map that serves two models."""
        names = self.labels or (self.network.classifier.classes if self.network else [])
        own = set(map(label_key, names))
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
            return self._as_function(classes, label_map, windows)
        from huaslim.models.compute import choose_compute
        from huaslim.shortcuts.stress.networks import network_under_test
        from huaslim.shortcuts.vectors import VectorStore

        classifier, tokenizer, label = self.network.classifier, self.network.tokenizer, None
        if self.is_multi_label:
            if not self.one_label:
                raise HuaslimError(
                    f"{self.name} gives several labels a text, and the audit has one a row. Audit "
                    "with --multi-label."
                )
            classes = [label := self.one_label[0]]
        names = spelled_as(
            renamed(self.labels or classifier.classes, label_map), classes, "the data"
        )
        paired = self.network.about.get("paired", rows.paired)
        check_matches(rows, "the data", rows.classes, paired=paired)
        store = VectorStore.load(vectors) if vectors and classifier.is_mean_pooled else None
        own = (classifier, tokenizer, names, choose_compute(hardware))
        return network_under_test(*own, windows=windows, vectors=store, one_label=label)

    def _as_function(
        self, classes: list[str], label_map: Mapping[str, str] | None, windows: bool
    ) -> ModelUnderTest:
        function, own = self.function, (classes, label_map, self.version, self.one_label)
        if self.labels is None:
            if windows:
                warn(f"{self.name} gets whole texts, so --windows does nothing")
            return function_under_test(function, self.name, *own)
        from huaslim.shortcuts.stress.networks import reach_of

        tested = function_under_test(replace(function, windows=windows), self.name, *own)
        reach = None if windows else reach_of(function.tokenizer)
        return replace(tested, max_tokens=function.max_tokens, reach=reach)


def given_model(
    model: Any,
    max_tokens: int | None,
    version: str | None = None,
    one_label: OneLabel | None = None,
) -> GivenModel:
    is_named, tokenizer = isinstance(model, str | Path), None
    name = str(model) if is_named else getattr(model, "__name__", f"the {type(model).__name__}")
    if is_named and name.endswith(".py"):
        raise HuaslimError(f"name the model in {name} too, as in {Path(name).stem}:FUNCTION.")
    if is_named and not names_a_function(name):
        from huaslim.models.saving import load_adapter, load_saved

        if not (adapted := load_adapter(name)):
            return _of_network(name, load_saved(model_folder(name), max_tokens), None, one_label)
        model, tokenizer = adapted
    elif is_named:
        model = function_named(name)
    if isinstance(model, Model):
        return _of_network(name, model._saved, model.labels, one_label)
    is_pipeline = getattr(model, "task", "") in ("text-classification", "sentiment-analysis")
    if not (is_pipeline or type(model).__name__.endswith("ForSequenceClassification")):
        return GivenModel(name, function=model, version=version, one_label=one_label)
    from huaslim.shortcuts.stress.pipelines import Pipeline

    function = Pipeline.of(model, max_tokens, tokenizer)
    config = function.pipe.model.config
    is_multi_label = config.problem_type == "multi_label_classification"
    return GivenModel(
        name, function, None, [*config.id2label.values()], None, one_label, is_multi_label
    )


def _of_network(
    name: str, saved: "Saved", labels: list[str] | None, one_label: OneLabel | None
) -> GivenModel:
    return GivenModel(name, None, saved, labels, None, one_label, saved.classifier.is_multi_label)
