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
from huaslim.core.files import digest, source_checksum
from huaslim.core.messages import listed
from huaslim.core.settings import MethodSettings
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.splits import first_alike, holdout_mask, related_groups
from huaslim.methods.frozen_head import first_not_beaten, frozen_head, shares
from huaslim.methods.method import WINDOW_BUDGET, Method, Needs, TrainingInputs, balanced
from huaslim.models.pretrained import MEAN_POOLED, load_config
from huaslim.models.recipe import Recipe
from huaslim.shortcuts.finder.association import Features
from huaslim.shortcuts.finder.experts import bias_conflicting, class_prior, out_of_fold
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.families.parts import part_lift
from huaslim.shortcuts.finder.neutralising import Editing, is_edited
from huaslim.shortcuts.finder.table import group_order, presence, trained_against

_PAIR_STRENGTHS = (1.0, 0.5, 0.0)  # in order of preference
_HELD_OUT, _MOST_HELD_OUT = 0.1, 2_000
_CLEARLY = 2  # standard errors


def trainings_to_search(paired: bool) -> float:
    """Beyond the final one, which for pairs is a trial."""
    return len(_PAIR_STRENGTHS) - 1 if paired else 1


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


def _spread(inputs: TrainingInputs, rows: Array, strength: float) -> Examples:
    editing = Editing(trained_against(inputs.findings), inputs.findings, inputs.examples.take(rows))
    return editing.spread(inputs.trainer.seed, strength)


def tuning_recipe(inputs: TrainingInputs, rows: Array, strength: float, balance: bool) -> Recipe:
    examples, tokens = inputs.examples, inputs.tokens.take(rows)
    offsets = strength * expert_lift(inputs.findings, examples)[rows] if strength else None
    if not examples.paired:
        windows = inputs.tokenizer.windows(_spread(inputs, rows, strength), tokens.classes)
        windows = windows.within(WINDOW_BUDGET * len(tokens.ids))
        tokens, offsets = windows.tokens, None if offsets is None else offsets[windows.owners]
    recipe = Recipe(inputs=tokens, offsets=offsets, windows=not examples.paired)
    return balanced(recipe, tokens) if balance else recipe


def _trial_rows(inputs: TrainingInputs) -> tuple[Array, Array]:
    """The rows that a trial trains on, and those that judge it."""
    examples = inputs.examples
    share = min(_HELD_OUT, _MOST_HELD_OUT / len(examples))
    held = holdout_mask(examples.label_ids(), related_groups(examples), share, inputs.trainer.seed)
    return np.flatnonzero(~held), np.flatnonzero(held)


def _trial(inputs: TrainingInputs, strength: float, balance: bool, judges: Examples) -> Array:
    recipe = tuning_recipe(inputs, _trial_rows(inputs)[0], strength, balance)
    model = inputs.trainer.train(inputs.tokens, recipe, f"a trial at strength {strength:g}")
    logits = inputs.trainer.logits_on(model.classifier, inputs.tokenizer, judges)
    return np.asarray(logits.argmax(1) == judges.label_ids(inputs.examples.classes))


def token_budget(inputs: TrainingInputs, settings: MethodSettings) -> int:
    return settings.auto.tokens * (1 if inputs.trainer.compute.device.type == "cpu" else 50)


def _strength(settings: MethodSettings) -> float:
    return 1.0 if settings.auto.strength is None else settings.auto.strength


def _balances(settings: MethodSettings) -> bool:
    return settings.balance or settings.auto.balance


def choose(inputs: TrainingInputs, values: dict[str, Any], _key: str) -> dict[str, Any]:
    """`_key` makes a saved choice serve only the same findings and code."""
    settings, examples = MethodSettings.parse(values), inputs.examples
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
    if settings.auto.fine_tune and len(held) >= SMALLEST_GROUP:
        tuned = _trial(inputs, strength, balance, _spread(inputs, held, strength))
        weights = shares(labels[held], balance)
        merits = {False: weights * head.right[np.isin(head.rows, held)], True: weights * tuned}
        if first_not_beaten(merits, _CLEARLY):
            return {}
    return {"readout": head.readout.tolist(), "rows": len(head.rows)}


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    examples, shortcuts = inputs.examples, _shortcuts(inputs.findings)
    if examples.paired:
        searches = len(shortcuts) > 0 and settings.auto.strength is None
        searches &= not shortcuts["by_user"].any()
    else:
        searches = load_config(inputs.trainer.settings.model).model_type in MEAN_POOLED
    choice = dict[str, Any]()
    if searches:
        own = settings.model_dump(mode="json", include={"auto", "balance"})
        key = digest(inputs.findings.to_json(), source_checksum("methods/frozen_head.py"))
        choice = inputs.once(choose, own, key)
    strength = choice.get("strength", _strength(settings)) if len(shortcuts) else 0
    remark = _remark(shortcuts, strength, choice.get("judges"))
    if "readout" in choice:
        some = f" It read {choice['rows']:,} of the rows." if choice["rows"] < len(examples) else ""
        remark = f"{remark} The encoder is frozen.{some}"
        return Recipe(readout=np.array(choice["readout"]), windows=True, remark=remark)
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
    return Needs(findings=True, trials=settings.auto.strength is None)


AUTO = Method(_build, _needs)
