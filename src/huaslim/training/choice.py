"""A model for one task, its control, and the labelled new rows that may choose between them."""

from dataclasses import dataclass, replace

from huaslim.core.messages import listed, say, warn
from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.fitting.auto import as_chosen
from huaslim.fitting.baselines import (
    announce,
    fine_tune,
    frozen_control,
    single_model,
    train_method,
    train_recipe,
)
from huaslim.fitting.inputs import AuditedInputs
from huaslim.fitting.new_rows import Learned
from huaslim.fitting.options import AutoSettings
from huaslim.fitting.refitting import refitted, refitted_as
from huaslim.models.classifier import Classifier
from huaslim.models.pretrained import MEAN_POOLED, load_config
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
    trainer, paired = inputs.trainer, inputs.examples.paired
    encoder = trainer.settings.model
    if method == "auto" and not paired and load_config(encoder).model_type in MEAN_POOLED:
        if AutoSettings.read(settings).fine_tune:
            announce(inputs, [])
        else:
            say(f"Encoder: {encoder}, frozen ({trainer.compute})")
    else:
        if method != "finetune" and (method != "auto" or paired):
            for warning in truncation_warnings(inputs.tokens, trainer.settings.max_tokens):
                warn(warning)
        if method != "finetune" or not inputs.teacher:
            announce(
                inputs, [] if method == "finetune" else [single_model(method).needs_under(settings)]
            )
        inputs.teacher = inputs.teacher or fine_tune(inputs, whole_texts=True)
    model, recipe = train_method(inputs, method, settings)
    if model.is_mean_pooled:
        return model, frozen_control(inputs, settings) if recipe.removed else model, recipe
    if not inputs.teacher:
        inputs.teacher = model if recipe.is_plain else fine_tune(inputs, whole_texts=True)
    return model, inputs.teacher, recipe
