"""A command's options as a piece of work, and what it tells the user about it."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.commands.encoder_choice import default_encoder, encoder_to_freeze, training_settings
from huaslim.commands.inputs import Inputs
from huaslim.commands.options import Options
from huaslim.core.messages import say
from huaslim.evidence.examination import WORDS_TESTED, Examination, Examiner
from huaslim.finder.marks import Marks
from huaslim.methods.settings import MethodSettings
from huaslim.models.classifier import Classifier
from huaslim.models.saving import Saved
from huaslim.report.advice import Commands
from huaslim.report.page import Page
from huaslim.tokens.tokenizer import truncation_warnings
from huaslim.training.timing import in_words, seconds_per_token
from huaslim.training.trainer import Trained
from huaslim.workflow import given
from huaslim.workflow.estimate import estimate
from huaslim.workflow.examine import examiner
from huaslim.workflow.find import FINDER, FINDINGS, READER_FUNCTION
from huaslim.workflow.gaze import READERS, SOURCE
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.heads import SUPERVISION
from huaslim.workflow.rank import RANK
from huaslim.workflow.teacher import TEACHER, save_classifier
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
                given.WHOLE_TEXTS: True,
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

    def choose_encoder(self, *, warns: bool = False) -> None:
        self.work = self._with_encoder(self.options, self.work)
        if warns:
            self.inputs.warn(
                truncation_warnings(self.work[TOKENS], self.work[TOKENIZER].max_tokens)
            )

    def _with_encoder(self, options: Options, work: Work) -> Work:
        training = training_settings(self.inputs.train, options, work[COMPUTE])
        encoder = (training.model, training.max_tokens)
        return work.with_given({given.TRAINING: training, ENCODER: encoder})

    def for_method(
        self, method: str, asked: Options, plain: Work | None = None
    ) -> tuple[Work, MethodSettings]:
        """Unless the user names an encoder, `auto` takes a stronger one than the plain model's,
        which a CPU can afford only frozen."""
        plain = plain or self.work
        compute, train = plain[COMPUTE], self.inputs.train
        is_named = plain[given.TRAINING].model != default_encoder(train, asked, compute)
        if method != "auto" or asked.model or is_named or train.paired:
            return plain, self.settings
        stronger = asked.changed({"model": encoder_to_freeze(asked, compute)})
        work = self._with_encoder(stronger, plain)
        work[FINDINGS] = plain[FINDINGS]
        return work, self.settings.changed({"auto.fine_tune": compute.device.type != "cpu"})

    def examiner(self) -> Examiner:
        own = {"max_drop": self.options.max_drop / 100, "stress_rows": self.options.stress_rows}
        return examiner(self.work, self.options.top, **own)

    @property
    def examined_tokens(self) -> float:
        words = WORDS_TESTED if self.options.top is None else self.options.top
        rows = len(self.inputs.held_out) + _EDITS_PER_FINDING * words + _SHADED_ROWS
        rows = min(rows + _STRESSED_ROWS, self.budget or sys.maxsize)
        return float(rows * self.work[TOKENS].lengths.mean())

    def announce(self, method: str | None = None, *, has_teacher: bool = False) -> None:
        training = self.work[given.TRAINING]
        cost = estimate(self.work, [(method, self.settings)] if method else [])
        predicted = (1 + cost.runs) * self.examined_tokens + cost.runs * len(self.work[TOKENS].ids)
        seconds = cost.teacher * (not has_teacher) + cost.students + cost.head_selection
        whose = "Encoder" if method else "The plain model"
        why = ", chosen for this data and hardware (--model takes another)"
        say(
            f"{whose}: {training.model}{'' if self.options.model else why}. "
            f"Epochs: {training.epochs:g}. Expected time: "
            f"{in_words(seconds + predicted * cost.per_token)} ({self.work[COMPUTE]})."
        )

    def adopt(self, saved: Saved, name: str) -> None:
        """The user's network takes the place of the plain model."""
        work, compute = self.work, self.work[COMPUTE]
        work[TEACHER], work[TOKENIZER] = Trained(saved.classifier, []), saved.tokenizer
        seconds = self.examined_tokens * seconds_per_token(saved.classifier, work[TOKENS], compute)
        say(f"Examining {name}. Expected time: {in_words(seconds)} ({compute}).")

    def obey(self, marks: Marks) -> pd.DataFrame:
        self.work[FINDINGS] = marks.applied(self.work[FINDINGS])
        return self.work[FINDINGS]

    def save(
        self, folder: Path, classifier: Classifier, method: str, work: Work | None = None
    ) -> None:
        columns = self.inputs.layout.model_dump(include={"text", "label", "join"})
        about = {"columns": columns, "trained_on": self.inputs.train.checksum}
        save_classifier(work or self.work, folder, classifier, method, **about)

    def page(self, examination: Examination, model: str, commands: Commands, **more: Any) -> Page:
        return Page(
            title=f"Shortcuts in {self.inputs.name}",
            facts=[self.inputs.describe(), f"Model: {model}."],
            columns=self.inputs.field_names,
            examination=examination,
            examples=self.options.examples,
            human_source=self.inputs.attention,
            commands=commands,
            repeats=self.inputs.repeats(examples=self.options.examples),
            warnings=self.inputs.warnings,
            **more,
        )

    def describe(self, how: str, work: Work | None = None) -> str:
        return f"{(work or self.work)[given.TRAINING].model}, {how}, seed {self.options.seed}"
