"""A command's options as a piece of work, and what it tells the user about it."""

import sys
from pathlib import Path
from typing import Any

from huaslim.commands.encoder_choice import training_settings
from huaslim.commands.inputs import Inputs
from huaslim.commands.options import Options
from huaslim.core.messages import say
from huaslim.evidence.examination import Examination
from huaslim.methods.settings import MethodSettings
from huaslim.models.classifier import Classifier
from huaslim.report.page import Page
from huaslim.tokens.tokenizer import truncation_warnings
from huaslim.training.timing import in_words
from huaslim.workflow import given
from huaslim.workflow.estimate import estimate
from huaslim.workflow.find import FINDER, READER_FUNCTION
from huaslim.workflow.gaze import READERS, SOURCE
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.heads import SUPERVISION
from huaslim.workflow.rank import RANK
from huaslim.workflow.teacher import save_classifier
from huaslim.workflow.tokenize import ENCODER, TOKENIZER, TOKENS
from huaslim.workflow.work import Work

_EDITS_PER_FINDING, _SHADED_ROWS, _STRESSED_ROWS = 240, 1_500, 6_000  # as is usual


class Workbench:
    def __init__(
        self,
        inputs: Inputs,
        options: Options,
        checkpoints: Path | None,
        settings: MethodSettings | None = None,
        budget: int | None = None,
    ) -> None:
        self.budget = budget
        self.inputs, self.options, self.settings = inputs, options, settings or MethodSettings()
        self.work = Work(
            {
                given.TRAIN: inputs.train,
                given.SPLITS: {"dev": inputs.held_out},
                given.SEED: options.seed,
                given.CHECKPOINTS: checkpoints,
                given.HARDWARE: options.compute,
                FINDER: inputs.finder,
                READER_FUNCTION: options.reader,
                READERS: options.gaze,
                SOURCE: inputs.attention,
                RANK: self.settings.rank,
                SUPERVISION: self.settings.stacey,
            }
        )

    def choose_encoder(self) -> None:
        training = training_settings(self.inputs.train, self.options, self.work[COMPUTE])
        encoder = (training.model, training.max_tokens)
        self.work = self.work.with_given({given.TRAINING: training, ENCODER: encoder})
        self.inputs.warn(truncation_warnings(self.work[TOKENS], self.work[TOKENIZER].max_tokens))

    @property
    def examined_tokens(self) -> float:
        rows = len(self.inputs.held_out) + _EDITS_PER_FINDING * self.options.top + _SHADED_ROWS
        rows = min(rows + _STRESSED_ROWS, self.budget or sys.maxsize)
        return float(rows * self.work[TOKENS].lengths.mean())

    def announce(self, method: str | None = None, *, has_teacher: bool = False) -> None:
        training = self.work[given.TRAINING]
        cost = estimate(self.work, [(method, self.settings)] if method else [])
        predicted = (1 + cost.runs) * self.examined_tokens + cost.runs * len(self.work[TOKENS].ids)
        seconds = cost.teacher * (not has_teacher) + cost.students + cost.head_selection
        why = ", chosen for this data and hardware (--model takes another)"
        say(
            f"Encoder: {training.model}{'' if self.options.model else why}. "
            f"Epochs: {training.epochs:g}. Expected time: "
            f"{in_words(seconds + predicted * cost.per_token)} ({self.work[COMPUTE]})."
        )

    def save(self, folder: Path, classifier: Classifier, method: str) -> None:
        columns = self.inputs.layout.model_dump(include={"text", "label", "join"})
        save_classifier(self.work, folder, classifier, method, columns=columns)

    def page(self, examination: Examination, model: str, **more: Any) -> Page:
        return Page(
            title=f"Shortcuts in {self.inputs.name}",
            facts=[self.inputs.describe(), f"Model: {model}."],
            columns=self.inputs.field_names,
            examination=examination,
            examples=self.options.examples,
            human_source=self.inputs.attention,
            warnings=self.inputs.warnings,
            **more,
        )

    def describe(self, how: str) -> str:
        return f"{self.work[given.TRAINING].model}, {how}, seed {self.options.seed}"
