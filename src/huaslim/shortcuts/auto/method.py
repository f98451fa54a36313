"""`auto`: a model for which the shortcuts that were found are of no use.

For single texts it is a head on the frozen encoder, unless fine-tuning is tried and clearly wins.
Pairs are fine-tuned beside an expert that takes the credit for the shortcuts.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.core.messages import listed
from huaslim.core.settings import MethodSettings
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.features import Features
from huaslim.data.splits import first_alike, holdout_mask, related_groups
from huaslim.methods.linear import bias_conflicting, class_prior, out_of_fold
from huaslim.methods.method import Method, Needs, balanced
from huaslim.models.pretrained import MEAN_POOLED, load_config
from huaslim.models.recipe import Recipe
from huaslim.shortcuts.auto.frozen_head import first_not_beaten, frozen_head, shares
from huaslim.shortcuts.auto.inputs import WINDOW_BUDGET, AuditedInputs
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.families.parts import part_lift
from huaslim.shortcuts.finder.neutralising import Editing, is_edited
from huaslim.shortcuts.finder.table import group_order, presence, trained_against
from huaslim.shortcuts.settings import AutoSettings

_PAIR_STRENGTHS = (1.0, 0.5, 0.0)  # in order of preference
_HELD_OUT, _MOST_HELD_OUT = 0.1, 2_000
_CLEARLY = 2  # standard errors


def _shortcuts(findings: pd.DataFrame) -> pd.DataFrame:
    return findings[(findings["verdict"] == SPURIOUS) & (findings["kind"] != "column")]


def expert_lift(findings: pd.DataFrame, examples: Examples) -> Array:
    """ln p(label | the shortcuts that are not edited out) - ln p(label), out of fold."""
    shortcuts, labels, classes = _shortcuts(findings), examples.label_ids(), len(examples.classes)
    known = pd.concat([trained_against(findings), shortcuts[shortcuts["kind"] == "overlap"]])
    features = [presence(known[~is_edited(known, examples)], examples)]
    alone = shortcuts[shortcuts["kind"] == "alone"]
    for side in map(FIELDS.index, alone["field"].unique()):  # all its words, less the genuine ones
        words = Features.of(examples.texts[side])
        genuine = findings["feature"][findings["by_user"] & (findings["verdict"] != SPURIOUS)]
        features.append(words.presence[:, ~np.isin(words.names, list(genuine))])
    every, groups = sparse.hstack(features, format="csr"), first_alike(examples.texts[-1])
    lift = out_of_fold(every, labels, groups, classes, C=0.3) - np.log(class_prior(labels, classes))
    parts = shortcuts["feature"][shortcuts["kind"] == "part"]
    return np.asarray(lift + sum(part_lift(part, findings, examples) for part in parts))


def _spread(inputs: AuditedInputs, rows: Array, strength: float) -> Examples:
    editing = Editing(trained_against(inputs.findings), inputs.findings, inputs.examples.take(rows))
    return editing.spread(inputs.trainer.seed, strength)


def tuning_recipe(inputs: AuditedInputs, rows: Array, strength: float, balance: bool) -> Recipe:
    examples, tokens = inputs.examples, inputs.tokens.take(rows)
    offsets = strength * expert_lift(inputs.findings, examples)[rows] if strength else None
    if not examples.paired:
        windows = inputs.tokenizer.windows(_spread(inputs, rows, strength), tokens.classes)
        windows = windows.within(WINDOW_BUDGET * len(tokens.ids))
        tokens, offsets = windows.tokens, None if offsets is None else offsets[windows.owners]
    recipe = Recipe(inputs=tokens, offsets=offsets, windows=not examples.paired)
    return balanced(recipe, tokens) if balance else recipe


def _trial_rows(inputs: AuditedInputs) -> tuple[Array, Array]:
    """The rows that a trial trains on, and those that judge it."""
    examples = inputs.examples
    share = min(_HELD_OUT, _MOST_HELD_OUT / len(examples))
    held = holdout_mask(examples.label_ids(), related_groups(examples), share, inputs.trainer.seed)
    return np.flatnonzero(~held), np.flatnonzero(held)


def _trial(inputs: AuditedInputs, strength: float, balance: bool, judges: Examples) -> Array:
    recipe = tuning_recipe(inputs, _trial_rows(inputs)[0], strength, balance)
    model = inputs.trainer.train(inputs.tokens, recipe, f"a trial at strength {strength:g}")
    logits = inputs.trainer.logits_on(model.classifier, inputs.tokenizer, judges)
    return np.asarray(logits.argmax(1) == judges.label_ids(inputs.examples.classes))


def token_budget(inputs: AuditedInputs, settings: MethodSettings) -> int:
    return AutoSettings.read(settings).tokens * (
        1 if inputs.trainer.compute.device.type == "cpu" else 50
    )


def _strength(settings: MethodSettings) -> float:
    strength = AutoSettings.read(settings).strength
    return 1.0 if strength is None else strength


def _balances(settings: MethodSettings) -> bool:
    return settings.balance or AutoSettings.read(settings).balance


def choose(inputs: AuditedInputs, settings: MethodSettings) -> dict[str, Any]:
    examples = inputs.examples
    strength, balance, held = _strength(settings), _balances(settings), _trial_rows(inputs)[1]
    labels, can_judge = examples.label_ids(), len(held) >= SMALLEST_GROUP
    if examples.paired:
        if not can_judge:
            return {}
        # Each label's bias-conflicting rows count as much as its other rows.
        against = bias_conflicting(expert_lift(inputs.findings, examples), labels)
        weights, judges = shares((2 * labels + against)[held], True), examples.take(held)
        merits = {each: weights * _trial(inputs, each, balance, judges) for each in _PAIR_STRENGTHS}
        return {"strength": first_not_beaten(merits, _CLEARLY), "judges": len(held)}
    head = frozen_head(inputs, inputs.findings, strength, token_budget(inputs, settings), balance)
    held = np.intersect1d(held, head.rows)
    if AutoSettings.read(settings).fine_tune and len(held) >= SMALLEST_GROUP:
        tuned = _trial(inputs, strength, balance, _spread(inputs, held, strength))
        weights = shares(labels[held], balance)
        merits = {False: weights * head.right[np.isin(head.rows, held)], True: weights * tuned}
        if first_not_beaten(merits, _CLEARLY):
            return {}
    return {"readout": head.readout, "rows": len(head.rows)}


def _build(inputs: AuditedInputs, settings: MethodSettings) -> Recipe:
    examples, shortcuts = inputs.examples, _shortcuts(inputs.findings)
    if examples.paired:
        searches = len(shortcuts) > 0 and AutoSettings.read(settings).strength is None
        searches &= not shortcuts["by_user"].any()
    else:
        searches = load_config(inputs.trainer.settings.model).model_type in MEAN_POOLED
    choice = choose(inputs, settings) if searches else {}
    strength = choice.get("strength", _strength(settings)) if len(shortcuts) else 0
    remark = _remark(shortcuts, strength, choice.get("judges"))
    if "readout" in choice:
        some = f" It read {choice['rows']:,} of the rows." if choice["rows"] < len(examples) else ""
        remark = f"{remark} The encoder is frozen.{some}"
        return Recipe(readout=choice["readout"], windows=True, remark=remark)
    if not strength and (examples.paired or not inputs.tokens.truncated.any()):
        result = "corrected only for the class prior" if settings.balance else "the baseline model"
        return Recipe(remark=f"{remark} This is {result}.")
    # Beside an expert, a model can fail to start learning at all. A fresh run on every row could
    # do so unseen, so pairs keep the run that was checked.
    rows = _trial_rows(inputs)[0] if "judges" in choice else np.arange(len(examples))
    balance = _balances(settings) and not settings.balance  # that is added to any method
    recipe = tuning_recipe(inputs, rows, strength, balance)
    return replace(recipe, remark=f"{remark} The encoder is fine-tuned.")


def _remark(shortcuts: pd.DataFrame, strength: float, judges: int | None) -> str:
    how = f", as chosen on {judges:,} held-out training rows" if judges else ""
    if shortcuts.empty:
        return "No shortcut is known, so nothing was removed."
    if not strength:
        return f"Nothing was removed{how}."
    at = f" at strength {strength:g}" if judges or strength != 1 else ""
    return f"It was trained against {listed(group_order(shortcuts), 10)}{at}{how}."


def _needs(settings: MethodSettings) -> Needs:
    return Needs(
        findings=True,
        passes=len(_PAIR_STRENGTHS) if AutoSettings.read(settings).strength is None else 1,
    )


AUTO = Method(_build, _needs, trains=AutoSettings)
