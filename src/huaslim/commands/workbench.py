"""The steps that commands share, each done at most once."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.commands.encoder_choice import in_words, seconds_for, training_settings
from huaslim.commands.inputs import Inputs
from huaslim.commands.options import Options
from huaslim.core.messages import say
from huaslim.core.ragged import Array
from huaslim.human.reading_times import attention_from
from huaslim.human.sources import HumanAttention
from huaslim.methods.method import Materials
from huaslim.methods.registry import METHODS
from huaslim.methods.settings import MethodSettings
from huaslim.models.classifier import Classifier
from huaslim.models.compute import choose_compute
from huaslim.models.embeddings import Embedder
from huaslim.models.inference import logits_and_attention
from huaslim.models.saving import Saved, save_model
from huaslim.preparation.bias import bias_log_probabilities
from huaslim.preparation.heads import head_accuracies, top_heads
from huaslim.preparation.strength import Choice, choose_strength
from huaslim.report.page import Page
from huaslim.shortcuts.examination import Examination, Examiner, Subject
from huaslim.shortcuts.finder import find_shortcuts
from huaslim.tokens.pretrained import load_config, load_tokenizer
from huaslim.tokens.tokenizer import Tokenizer, truncation_warnings
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from huaslim.training.schedule import total_steps
from huaslim.training.trainer import Trainer

_OTHER_WORK_SECONDS = 30  # finding, simulating and reporting


class Workbench:
    """Assigning to `trainer`, `teacher`, `tokenizer` or `findings` supplies earlier work."""

    def __init__(self, inputs: Inputs, options: Options, checkpoints: Path | None) -> None:
        self.inputs, self.options, self.checkpoints = inputs, options, checkpoints
        self.compute = choose_compute(options.compute)
        self.examiner = Examiner(
            inputs.train, inputs.held_out, inputs.attention, options.gaze, options.top
        )
        self.choice: Choice | None = None
        self._biases: dict[str, Array] = {}

    @cached_property
    def trainer(self) -> Trainer:
        settings = training_settings(self.inputs.train, self.options, self.compute)
        return Trainer(settings, self.compute, self.options.seed, self.checkpoints)

    @cached_property
    def pretrained_tokenizer(self) -> Any:
        return load_tokenizer(self.trainer.settings.model, self.trainer.settings.max_tokens)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.wrap(self.pretrained_tokenizer, self.trainer.settings.max_tokens)

    @cached_property
    def tokens(self) -> Tokens:
        tokens = self.tokenizer.tokenize(self.inputs.train, self.inputs.train.classes)
        self.inputs.warn(truncation_warnings(tokens, self.tokenizer.max_tokens))
        return tokens

    @cached_property
    def findings(self) -> pd.DataFrame:
        say("Looking for shortcuts in the data")
        finder = self.inputs.finder
        return find_shortcuts(self.inputs.train, finder, Embedder(finder.encoder, self.compute))

    @cached_property
    def teacher(self) -> Classifier:
        return self.trainer.train(self.tokens, Recipe(), "the plain model").classifier

    @cached_property
    def teacher_outputs(self) -> tuple[Array, Array]:
        return logits_and_attention(self.teacher, self.tokens, self.compute)

    def announce(self, trainings: float) -> None:
        settings, tokens = self.trainer.settings, self.tokens
        steps = total_steps(len(tokens), settings)
        each = seconds_for(
            load_config(settings.model), self.compute, len(tokens.ids) * settings.epochs, steps
        )
        why = (
            ""
            if self.options.model
            else ", chosen for this data and hardware (--model takes another)"
        )
        say(
            f"Encoder: {settings.model}{why}. Epochs: {settings.epochs:g}. "
            f"Expected time: {in_words(trainings * each + _OTHER_WORK_SECONDS)} ({self.compute})."
        )

    def human(self, sources: set[str]) -> HumanAttention:
        return attention_from(self.inputs.train, self.tokens, sources, self.options.gaze)

    def materials(self, needs: set[str], settings: MethodSettings) -> Materials:
        train, tokens, human = self.inputs.train, self.tokens, self.human(needs)
        materials = Materials(train, tokens, self.tokenizer, self.options.seed, human)
        if "teacher" in needs:
            materials.teacher_logits, materials.teacher_attention = self.teacher_outputs
        if "bias" in needs:
            if (model := settings.bias.model) not in self._biases:
                self._biases[model] = bias_log_probabilities(
                    model, train, tokens, self.tokenizer, self.trainer
                )
            materials.bias = self._biases[model]
        if "findings" in needs:
            materials.findings = self.findings
        if "strength" in needs:
            self.choice = choose_strength(
                train,
                tokens,
                self.tokenizer,
                self.findings,
                self.trainer,
                self.inputs.finder,
                balance=settings.balance,
            )
            materials.strength, materials.tried = self.choice.strength, self.choice.recipe
        if "heads" in needs:
            target = human.weights(settings.stacey.source)
            materials.heads = top_heads(
                head_accuracies(train, tokens, target, None, self.trainer, settings.stacey)
            )
        return materials

    def train(self, name: str, settings: MethodSettings) -> Classifier:
        method = METHODS[name]
        recipe = method.recipe(self.materials(method.needs_under(settings), settings), settings)
        return (
            self.teacher
            if recipe.is_plain
            else self.trainer.train(self.tokens, recipe, name).classifier
        )

    def subject(self, classifier: Classifier) -> Subject:
        return Subject(classifier, self.tokenizer, self.inputs.train.classes, self.compute)

    def save(self, folder: Path, classifier: Classifier, method: str) -> None:
        about = {
            "method": method,
            "encoder": self.trainer.settings.model,
            "rows": len(self.inputs.train),
            "seed": self.options.seed,
            "paired": self.inputs.train.paired,
            "columns": self.inputs.layout.model_dump(include={"text", "label", "join"}),
        }
        save_model(folder, Saved(classifier, self.pretrained_tokenizer, about))

    def page(self, examination: Examination, model: str, **more: Any) -> Page:
        return Page(
            title=f"Shortcuts in {self.inputs.name}",
            facts=[self.inputs.describe(), f"Model: {model}."],
            columns=self.inputs.field_names,
            table=examination.table,
            robustness=examination.robustness,
            specimens=examination.specimens if self.options.examples else {},
            human_source=self.inputs.attention,
            warnings=self.inputs.warnings,
            **more,
        )

    def describe(self, how: str) -> str:
        return f"{self.trainer.settings.model}, {how}, seed {self.options.seed}"
