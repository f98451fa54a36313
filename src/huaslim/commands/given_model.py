"""Whatever the user passes as a classifier, as a subject to examine. A function needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huaslim.commands.audit_folder import model_folder
from huaslim.commands.class_names import renamed, spelled_as
from huaslim.commands.loaded_model import Model
from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import warn
from huaslim.data.checks import check_matches
from huaslim.data.examples import Examples
from huaslim.evidence.functions import function_subject
from huaslim.evidence.subject import Subject
from huaslim.models.settings import ComputeSettings
from huaslim.readers.labels import label_key

if TYPE_CHECKING:
    from huaslim.models.saving import Saved


@dataclass(frozen=True)
class GivenModel:
    name: str
    function: Any = None
    network: "Saved | None" = None
    labels: list[str] | None = None  # the network's, where `load_model` has renamed them
    version: str | None = None  # of what is behind a function, by the user's word

    def trained_on(self, rows: str) -> bool:
        """Whether huaslim trained it on the rows of this checksum, and so on no held-out row."""
        return self.network is not None and self.network.about.get("trained_on") == rows

    def own_part(self, label_map: Mapping[str, str]) -> dict[str, str]:
        """Of a map that serves two models."""
        own = self.network and set(map(label_key, self.labels or self.network.classifier.classes))
        return {old: new for old, new in label_map.items() if not own or label_key(str(old)) in own}

    def subject(
        self,
        rows: Examples,
        classes: list[str],
        label_map: Mapping[str, str] | None,
        hardware: ComputeSettings,
        *,
        windows: bool,
    ) -> Subject:
        if self.network is None:
            if windows:
                warn(f"{self.name} gets whole texts, so --windows does nothing")
            return function_subject(self.function, self.name, classes, label_map, self.version)
        from huaslim.evidence.networks import network_subject
        from huaslim.models.compute import choose_compute

        classifier, tokenizer = self.network.classifier, self.network.tokenizer
        own = spelled_as(renamed(self.labels or classifier.classes, label_map), classes, "the data")
        check_matches(rows, "the data", own, paired=self.network.about.get("paired", rows.paired))
        return network_subject(
            classifier, tokenizer, own, choose_compute(hardware), windows=windows
        )


def given_model(model: Any, max_tokens: int | None, version: str | None = None) -> GivenModel:
    is_named = isinstance(model, str | Path)
    name = str(model) if is_named else getattr(model, "__name__", f"the {type(model).__name__}")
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
    return GivenModel(name, function=model, version=version)
