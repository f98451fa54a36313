"""A trained network that can be called with texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from scipy.special import softmax

from huaslim.commands.audit_folder import model_folder
from huaslim.commands.class_names import renamed
from huaslim.core.errors import HuaslimError
from huaslim.core.messages import warn
from huaslim.data.checks import check_matches
from huaslim.data.examples import Examples
from huaslim.evaluation.scores import constant_prediction_warnings
from huaslim.models.settings import ComputeSettings
from huaslim.readers.table import cell_text
from huaslim.tokens.tokenizer import Tokenizer, truncation_warnings

if TYPE_CHECKING:
    from huaslim.models.compute import Compute
    from huaslim.models.saving import Saved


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
