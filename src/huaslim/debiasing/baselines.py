"""From rows to a trained model in one process: what the stages do, without their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huaslim.attention.frequencies import language_warnings
from huaslim.attention.human import Human, HumanAttention
from huaslim.attention.judge import WordRelevance
from huaslim.attention.options import AttentionOptions
from huaslim.core.messages import HuaslimError, say, warn
from huaslim.core.settings import GazeSettings, JudgeSettings, MethodSettings
from huaslim.data.examples import Examples
from huaslim.data.task import Task
from huaslim.debiasing.auto import AUTO
from huaslim.debiasing.encoders import trainer_for
from huaslim.debiasing.inputs import WINDOW_BUDGET, AuditedInputs
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.groups import Group
from huaslim.methods.method import Method, Needs
from huaslim.methods.registry import METHODS, method_named
from huaslim.methods.timing import in_words, training_seconds
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.trainer import Trainer
from huaslim.models.vectors import VectorStore
from huaslim.predictors.networks import NetworkPredictor
from huaslim.predictors.predictor import Predictor


def single_model(name: str) -> Method:
    """For the commands, which train and examine one classifier."""
    if (method := method_named(name, {"auto": AUTO} | METHODS)).system:
        raise HuaslimError(f"{name} is several models. Run it in the pipeline: docs/reproduce.md.")
    return method


def training_inputs(
    train: Examples,
    groups: list[Group],
    trainer: Trainer,
    gaze: GazeSettings,
    judge: JudgeSettings | None = None,
    vectors: VectorStore | None = None,
) -> AuditedInputs:
    tokenizer = Tokenizer.pretrained(trainer.settings.model, trainer.settings.max_tokens)
    tokens = tokenizer.tokenize(train, train.classes)
    relevance = WordRelevance(train, judge or JudgeSettings(), trainer.compute)
    people = HumanAttention(train, tokens, gaze, relevance)
    return AuditedInputs(
        train, tokenizer, tokens, trainer, people, groups=groups, vectors=vectors or VectorStore()
    )


def frozen_control(inputs: AuditedInputs, settings: MethodSettings) -> Classifier:
    """`auto`'s encoder, rows and tokens under its kind of head, with nothing removed."""
    idle = settings.changed({"auto.strength": 0, "auto.fine_tune": False})
    return train_method(inputs, "auto", idle)[0]


def fine_tune(inputs: AuditedInputs, *, whole_texts: bool) -> Classifier:
    """The baseline model, which is also every method's teacher."""
    tokens, recipe = inputs.tokens, Recipe()
    if whole_texts and tokens.truncated.any():
        windows = inputs.tokenizer.windows(inputs.examples, tokens.classes)
        windows = windows.within(WINDOW_BUDGET * len(tokens.ids), staggered=True)
        recipe = Recipe(inputs=windows.tokens, windows=True)
    return inputs.trainer.train(tokens, recipe, "the baseline model").classifier


def train_method(
    inputs: AuditedInputs, method: str, settings: MethodSettings
) -> tuple[Classifier, Recipe]:
    recipe = single_model(method).recipe(inputs, settings)
    return train_recipe(inputs, recipe, method), recipe


def train_recipe(inputs: AuditedInputs, recipe: Recipe, method: str) -> Classifier:
    """One that changes nothing would only repeat the teacher."""
    if recipe.is_plain:
        return inputs.teacher or fine_tune(inputs, whole_texts=True)
    return inputs.trainer.train(inputs.tokens, recipe, method).classifier


def auto_settings(compute: Compute, *, frozen: bool) -> MethodSettings:
    """A CPU does not try fine-tuning beside a frozen encoder that the user has not named."""
    return MethodSettings().changed({"auto.fine_tune": not frozen or compute.device.type != "cpu"})


def announce(inputs: AuditedInputs, students: list[Needs]) -> None:
    teacher, others = training_seconds(inputs.trainer, inputs.tokens, students)
    seconds = others + (0 if inputs.teacher else teacher)
    settings = inputs.trainer.settings
    say(
        f"Encoder: {settings.model} (--model takes another). Epochs: {settings.epochs:g}. "
        f"Training takes {in_words(seconds)} ({inputs.trainer.compute})."
    )


def predictor_of(inputs: AuditedInputs, model: Classifier) -> Predictor:
    trainer = inputs.trainer
    how = "frozen, under a linear head" if model.is_mean_pooled else "fine-tuned"
    return NetworkPredictor(
        f"{trainer.settings.model}, {how}, seed {trainer.seed}",
        model,
        inputs.tokenizer,
        trainer.compute,
        about={"trained_on": inputs.examples.checksum},
        vectors=inputs.vectors,
    )


def about_model(tasks: Sequence[Task], method: str) -> dict[str, Any]:
    """What a saved model remembers."""
    names = {"text", "label", "label_columns", "join", *([] if tasks[1:] else ["one_label"])}
    columns = tasks[0].layout.model_dump(include=names, exclude_defaults=True)
    rows = [task.train.checksum for task in tasks]
    return {"method": method, "columns": columns, "trained_on": rows if tasks[1:] else rows[0]}


def train_baseline(
    task: Task,
    encoder: EncoderOptions,
    compute: Compute,
    vectors: VectorStore,
    checkpoints: Path | None,
    folder: Path | None,
    *,
    needs_attention: bool,
) -> Predictor:
    """The model that `train` will have as its control. It is saved in `folder`."""
    frozen = encoder.freezes(task.train) and not needs_attention
    trainer = trainer_for(task.train, encoder, compute, checkpoints, frozen=frozen)
    inputs = training_inputs(task.train, [], trainer, GazeSettings(), vectors=vectors)
    if frozen:
        say(f"Reading the texts with {trainer.settings.model} ({compute})")
        model = frozen_control(inputs, auto_settings(compute, frozen=True))
    else:
        announce(inputs, [])
        model = fine_tune(inputs, whole_texts=True)
    predictor = predictor_of(inputs, model)
    if folder:
        trainer.save(
            folder, model, inputs.tokens, **about_model([task], "control" if frozen else "finetune")
        )
        predictor.about["fine_tuned_here"] = None if frozen else trainer.settings.model_dump()
    return predictor


def human_for(
    train: Examples, options: AttentionOptions, compute: Compute, model: Predictor | None
) -> Human:
    """The human attention to set beside the model's."""
    if model and model.has_attention and "gaze" in options.attention:
        for warning in language_warnings(train.texts[0], options.language):
            warn(warning)
    return Human(options.source, options.gaze, WordRelevance(train, options, compute))
