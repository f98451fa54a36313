"""A model for one task, its control, and the labelled new rows that may choose between them."""

from dataclasses import dataclass, replace

from huaslim.core.messages import listed, say, warn
from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.debiasing.auto import as_chosen
from huaslim.debiasing.baselines import (
    announce,
    fine_tune,
    frozen_control,
    single_model,
    train_method,
    train_recipe,
)
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.debiasing.new_rows import Learned
from huaslim.debiasing.options import AutoSettings
from huaslim.debiasing.refitting import refitted, refitted_as
from huaslim.models.classifier import Classifier
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import truncation_warnings


@dataclass(frozen=True)
class Choice:
    model: Classifier
    control: Classifier
    recipe: Recipe  # with what was removed in the end, and a remark on that
    learned: Learned | None = None  # from the labelled new rows


def choose_model(
    inputs: AuditedInputs, method: str, settings: MethodSettings, new: Examples | None
) -> Choice:
    model, control, recipe = _trained(inputs, method, settings)
    if not new:
        return Choice(model, control, recipe)
    say(f"Choosing a model by cross-validation on {len(new):,} labelled new rows")
    is_open = method == "auto" and not any(g.is_marked and g.is_shortcut for g in inputs.groups)
    models = ({(): control} if is_open else {}) | {recipe.removed: model}
    model, learned = refitted(inputs, settings, models, new)
    removed = learned.candidate.removed
    remark = f"It was trained against {listed(removed, 10)}." if removed else "Nothing was removed."
    if removed != recipe.removed:
        recipe = replace(recipe, removed=removed, strength=1)
    recipe = replace(recipe, remark=remark) if method == "auto" else recipe
    return Choice(model, control, recipe, learned)


def on_more_rows(
    choice: Choice,
    inputs: AuditedInputs,
    method: str,
    settings: MethodSettings,
    new: Examples | None,
) -> Choice:
    """The same choice, trained on the rows of `inputs`."""
    if choice.model is choice.control and not choice.model.is_mean_pooled:
        model = fine_tune(inputs, whole_texts=True)
    elif method == "auto":
        recipe = as_chosen(inputs, settings, choice.recipe)
        model = train_recipe(inputs, recipe, method)
    else:
        model = _trained(inputs, method, settings)[0]
    if new and choice.learned:
        model = refitted_as(inputs, settings, model, new, choice.learned.candidate)
    return replace(choice, model=model)


def _trained(
    inputs: AuditedInputs, method: str, settings: MethodSettings
) -> tuple[Classifier, Classifier, Recipe]:
    """The new model, its control, and what the method decided."""
    trainer = inputs.trainer
    if method != "auto" or not inputs.can_freeze:
        _announce(inputs, method, settings)
        inputs.teacher = inputs.teacher or fine_tune(inputs, whole_texts=True)
    elif AutoSettings.read(settings).fine_tune:
        announce(inputs, [])
    else:
        say(f"Encoder: {trainer.settings.model}, frozen ({trainer.compute})")
    model, recipe = train_method(inputs, method, settings)
    if model.is_mean_pooled:
        return model, frozen_control(inputs, settings) if recipe.removed else model, recipe
    if not inputs.teacher:
        inputs.teacher = model if recipe.is_plain else fine_tune(inputs, whole_texts=True)
    return model, inputs.teacher, recipe


def _announce(inputs: AuditedInputs, method: str, settings: MethodSettings) -> None:
    """What fine-tuning will take, and what it will not read."""
    if method == "finetune":
        if not inputs.teacher:
            announce(inputs, [])
        return
    if method != "auto" or inputs.examples.paired:
        for warning in truncation_warnings(inputs.tokens, inputs.trainer.settings.max_tokens):
            warn(warning)
    announce(inputs, [single_model(method).needs_under(settings)])
