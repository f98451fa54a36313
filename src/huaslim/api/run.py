"""What `audit`, `train` and `benchmark` share once their input is read. It imports torch."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api.encoders import encoder_to_freeze, training_settings
from huaslim.api.inputs import UserData
from huaslim.api.options import Options
from huaslim.attention.frequencies import language_warnings
from huaslim.attention.human import human_attention
from huaslim.attention.judge import WordRelevance
from huaslim.core.messages import say
from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.methods.method import Needs
from huaslim.methods.timing import in_words, training_seconds
from huaslim.models.classifier import Classifier
from huaslim.models.compute import choose_compute
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.finder.holding import with_holding
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.report.advice import NextStep
from huaslim.shortcuts.report.page import Page
from huaslim.shortcuts.report.privacy import with_private_names
from huaslim.shortcuts.stress.examination import Examination, Examiner
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.training import training_inputs
from huaslim.shortcuts.vectors import Embedder, VectorStore

_STRESS_TOKENS = 400_000  # the most that a CPU's frozen encoder reads in the stress tests


class Run:
    def __init__(
        self,
        data: UserData,
        options: Options,
        checkpoints: Path | None = None,
        vectors: VectorStore | None = None,
    ) -> None:
        self.data, self.options, self.checkpoints = data, options, checkpoints
        self.compute, self.vectors = choose_compute(options.compute), vectors or VectorStore()
        self.embed = Embedder(data.finder.encoder, self.compute, self.vectors)
        self.relevance = WordRelevance(data.train, data.finder, self.compute, options.reader)
        self.human = human_attention(data.attention, options.gaze, self.relevance)

    def find(self, rows: Examples, new: Examples | None = None) -> pd.DataFrame:
        """`new` has the labelled new rows."""
        findings = with_holding(find_shortcuts(rows, self.data.finder, self.embed), rows, new)
        return (
            findings
            if self.options.examples
            else with_private_names(findings, self.options.language)
        )

    def freezes(self, method: str) -> bool:
        """Whether `method` starts from a frozen encoder. Pairs need a fine-tuned one."""
        return method == "auto" and not (self.data.train.paired or self.options.fine_tunes)

    def trainer(self, options: Options, *, frozen: bool = False) -> Trainer:
        """A frozen encoder can be stronger than one that a CPU has to fine-tune."""
        if frozen:
            options = options.changed({"model": encoder_to_freeze(options, self.compute)})
        settings = training_settings(self.data.train, options, self.compute)
        return Trainer(settings, self.compute, options.seed, self.checkpoints)

    def inputs(self, rows: Examples, findings: pd.DataFrame, trainer: Trainer) -> AuditedInputs:
        inputs = training_inputs(rows, findings, trainer, self.options.gaze, self.relevance)
        return replace(inputs, vectors=self.vectors)

    def settings(self, *, frozen: bool) -> MethodSettings:
        tries_tuning = not frozen or self.compute.device.type != "cpu"
        return MethodSettings().changed({"auto.fine_tune": tries_tuning})

    def stress_tokens(self) -> int | None:
        return (
            _STRESS_TOKENS
            if self.compute.device.type == "cpu" and not self.options.stress_rows
            else None
        )

    def examiner(self, findings: pd.DataFrame, first: ModelUnderTest | None) -> Examiner:
        data, options = self.data, self.options
        if first and first.attend and "gaze" in options.attention:
            data.warn(language_warnings(data.train.texts[0], options.language))
        limits = (options.top, options.max_drop / 100, options.stress_rows)
        return Examiner(
            data.train, data.held_out, findings, data.finder, self.human, first, *limits
        )

    def announce(self, inputs: AuditedInputs, students: list[Needs]) -> None:
        teacher, others = training_seconds(inputs.trainer, inputs.tokens, students)
        seconds = others + (0 if inputs.teacher else teacher)
        settings, why = inputs.trainer.settings, " (--model takes another)"
        say(
            f"Encoder: {settings.model}{'' if self.options.model else why}. Epochs: "
            f"{settings.epochs:g}. Training takes {in_words(seconds)} ({self.compute})."
        )

    def about(self, method: str) -> dict[str, Any]:
        """What a saved model remembers."""
        names = {"text", "label", "label_columns", "join", "one_label"}
        columns = self.data.layout.model_dump(include=names, exclude_defaults=True)
        return {"method": method, "columns": columns, "trained_on": self.data.train.checksum}

    def page(
        self, examination: Examination, model: str, steps: list[NextStep], **more: Any
    ) -> Page:
        return Page(
            title=f"Shortcuts in {self.data.name}",
            facts=[self.data.describe(), f"Model: {model}."],
            columns=self.data.field_names,
            examination=examination,
            examples=self.options.examples,
            language=self.options.language,
            human_source=self.data.attention,
            steps=steps,
            repeats=self.data.repeats(examples=self.options.examples),
            warnings=self.data.warnings,
            source_column=self.options.source,
            **more,
        )


def described(trainer: Trainer, model: Classifier) -> str:
    how = "frozen, under a linear head" if model.is_mean_pooled else "fine-tuned"
    return f"{trainer.settings.model}, {how}, seed {trainer.seed}"
