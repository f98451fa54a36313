"""From rows to a trained model in one process: what the stages do, without their files."""

import pandas as pd

from huaslim.attention.human import HumanAttention
from huaslim.attention.judge import WordRelevance
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import GazeSettings, MethodSettings
from huaslim.data.examples import Examples
from huaslim.methods.method import Method
from huaslim.methods.registry import METHODS, method_named
from huaslim.models.classifier import Classifier
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.auto.inputs import WINDOW_BUDGET, AuditedInputs
from huaslim.shortcuts.auto.method import AUTO
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.stress.networks import network_under_test


def single_model(name: str) -> Method:
    """For the commands, which train and examine one classifier."""
    if (method := method_named(name, {"auto": AUTO} | METHODS)).system:
        raise HuaslimError(f"{name} is several models. Run it in the pipeline: docs/reproduce.md.")
    return method


def training_inputs(
    train: Examples,
    findings: pd.DataFrame,
    trainer: Trainer,
    gaze: GazeSettings,
    relevance: WordRelevance | None = None,
) -> AuditedInputs:
    tokenizer = Tokenizer.pretrained(trainer.settings.model, trainer.settings.max_tokens)
    tokens = tokenizer.tokenize(train, train.classes)
    people = HumanAttention(train, tokens, gaze, relevance)
    return AuditedInputs(train, tokenizer, tokens, trainer, people, findings=findings)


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
    """A recipe that changes nothing would only repeat the teacher."""
    recipe = single_model(method).recipe(inputs, settings)
    if recipe.is_plain:
        return inputs.teacher or fine_tune(inputs, whole_texts=True), recipe
    return inputs.trainer.train(inputs.tokens, recipe, method).classifier, recipe


def under_test(
    inputs: AuditedInputs, model: Classifier, windows: bool = False, tokens: int | None = None
) -> ModelUnderTest:
    own = (model, inputs.tokenizer, model.classes, inputs.trainer.compute)
    return network_under_test(*own, windows=windows, vectors=inputs.vectors, tokens=tokens)
