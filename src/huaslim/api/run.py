"""What `audit`, `train` and `benchmark` share once their input is read. It imports torch."""

from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api.encoders import default_encoder, encoder_to_freeze, training_settings
from huaslim.api.inputs import UserData
from huaslim.api.options import Options
from huaslim.attention.human import human_attention
from huaslim.core.messages import say
from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.methods.method import Needs, TrainingInputs
from huaslim.methods.timing import in_words, training_seconds
from huaslim.methods.training import training_inputs
from huaslim.models.classifier import Classifier
from huaslim.models.compute import choose_compute
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.finder.judge import WordRelevance, load_judge
from huaslim.shortcuts.finder.language_models import Embedder
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.report.advice import Commands
from huaslim.shortcuts.report.page import Page
from huaslim.shortcuts.stress.examination import Examination, Examiner


class Run:
    def __init__(self, data: UserData, options: Options, checkpoints: Path | None = None) -> None:
        self.data, self.options, self.checkpoints = data, options, checkpoints
        self.compute = choose_compute(options.compute)
        self.embed = Embedder(data.finder.encoder, self.compute)
        self.judge = load_judge(data.finder, self.compute, options.reader)
        relevance = WordRelevance(self.judge, data.train)
        self.human = human_attention(data.attention, options.gaze, relevance)

    def find(self, rows: Examples) -> pd.DataFrame:
        return find_shortcuts(rows, self.data.finder, self.embed, self.judge)

    def trainer(self, options: Options) -> Trainer:
        settings = training_settings(self.data.train, options, self.compute)
        return Trainer(settings, self.compute, options.seed, self.checkpoints)

    def inputs(self, rows: Examples, findings: pd.DataFrame, trainer: Trainer) -> TrainingInputs:
        return training_inputs(rows, findings, trainer, self.options.gaze, self.judge)

    def for_method(
        self, method: str, baseline: TrainingInputs, asked: Options
    ) -> tuple[TrainingInputs, MethodSettings]:
        """Unless the user names an encoder, `auto` takes a stronger one than the baseline model's,
        which a CPU can afford only frozen."""
        default = default_encoder(self.data.train, asked, self.compute)
        is_named = asked.model or baseline.trainer.settings.model != default
        if method != "auto" or is_named or self.data.train.paired:
            return baseline, MethodSettings()
        stronger = {"model": encoder_to_freeze(asked, self.compute), "seed": baseline.trainer.seed}
        trainer = self.trainer(asked.changed(stronger))
        settings = MethodSettings().changed({"auto.fine_tune": self.compute.device.type != "cpu"})
        return self.inputs(baseline.examples, baseline.findings, trainer), settings

    def examiner(self, findings: pd.DataFrame) -> Examiner:
        data, options = self.data, self.options
        limits = (options.top, options.max_drop / 100, options.stress_rows)
        return Examiner(data.train, data.held_out, findings, data.finder, self.human, *limits)

    def announce(self, inputs: TrainingInputs, students: list[Needs]) -> None:
        teacher, *others = training_seconds(inputs.trainer, inputs.tokens, students)
        seconds = sum(others) + (0 if inputs.teacher else teacher)
        settings, why = inputs.trainer.settings, " (--model takes another)"
        say(
            f"Encoder: {settings.model}{'' if self.options.model else why}. Epochs: "
            f"{settings.epochs:g}. Training takes {in_words(seconds)} ({self.compute})."
        )

    def save(self, folder: Path, inputs: TrainingInputs, model: Classifier, method: str) -> None:
        columns = self.data.layout.model_dump(include={"text", "label", "join"})
        about = {"method": method, "columns": columns, "trained_on": self.data.train.checksum}
        inputs.trainer.save(folder, model, inputs.tokens, **about)

    def page(self, examination: Examination, model: str, commands: Commands, **more: Any) -> Page:
        return Page(
            title=f"Shortcuts in {self.data.name}",
            facts=[self.data.describe(), f"Model: {model}."],
            columns=self.data.field_names,
            examination=examination,
            examples=self.options.examples,
            human_source=self.data.attention,
            commands=commands,
            repeats=self.data.repeats(examples=self.options.examples),
            warnings=self.data.warnings,
            **more,
        )


def described(trainer: Trainer, how: str) -> str:
    return f"{trainer.settings.model}, {how}, seed {trainer.seed}"
