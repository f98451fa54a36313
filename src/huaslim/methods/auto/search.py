"""How hard `auto` should push, chosen on rows held out of training."""

from dataclasses import replace
from typing import Any

import numpy as np

from huaslim.core.files import digest
from huaslim.core.messages import listed
from huaslim.core.ragged import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.evidence.neutral import held_out_weights
from huaslim.finder.groups import group_order
from huaslim.finder.table import trained_against
from huaslim.methods.auto.correction import correction, is_moved
from huaslim.methods.method import Materials, Method, Needs, balanced
from huaslim.methods.settings import MethodSettings
from huaslim.training.recipe import Recipe

_HELD_OUT = 0.2


def _strengths(paired: bool) -> tuple[float, ...]:
    """Moving words has no overshoot for a half strength to guard against."""
    return (0.0, 0.5, 1.0) if paired else (0.0, 1.0)


def trainings_to_search(paired: bool) -> float:
    """Beyond the final one, which for pairs is a trial."""
    return len(_strengths(paired)) * (1 - _HELD_OUT) - paired


def best_strength(right: dict[float, Array], weights: Array) -> float:
    """The strongest correction that is not clearly worse than the best, if any correction helps.

    Weighted accuracy is flat near its peak while reliance keeps falling, so a tie goes to the
    stronger one.
    """

    def leads(first: float, second: float, standard_errors: float) -> bool:
        gains = right[first].astype(float) - right[second]
        gain = weights @ gains
        return bool(gain > standard_errors * np.sqrt(weights**2 @ (gains - gain) ** 2))

    best = max(right, key=lambda strength: weights @ right[strength])
    if not leads(best, 0.0, 1):
        return 0.0
    return max(strength for strength in right if not leads(best, strength, 2))


def trial_rows(examples: Examples, seed: int) -> tuple[Array, Array]:
    """The rows that trials train on, and those that judge them."""
    held = holdout_mask(examples.label_ids(), related_groups(examples), _HELD_OUT, seed)
    return np.flatnonzero(~held), np.flatnonzero(held)


def _trial(materials: Materials, rows: Array, strength: float) -> Recipe:
    """A trial finds its own shortcuts, so that the held-out rows have chosen nothing yet."""
    fit, tokens = materials.examples.take(rows), materials.tokens.take(rows)
    found = materials.findings(fit)
    recipe = correction(found, fit, tokens, materials.tokenizer, strength, materials.seed)
    return replace(recipe, inputs=recipe.inputs or tokens)


def choose_strength(materials: Materials, balance: bool, _findings: str) -> dict[str, Any]:
    """The findings' checksum is an argument so that a choice is reused only for the same."""
    examples, tokens, trainer = materials.examples, materials.tokens, materials.trainer
    fit_rows, tune_rows = trial_rows(examples, materials.seed)
    if len(tune_rows) < SMALLEST_GROUP:
        return {"strength": 0.0, "reason": "too few rows could be held out to try a correction"}
    fit, tune, tune_tokens = *map(examples.take, (fit_rows, tune_rows)), tokens.take(tune_rows)
    weighted = found = materials.findings(fit)
    if trained_against(found).empty:
        return {"strength": 0.0, "reason": "the suspects did not stand out again in fewer rows"}
    # Where words can be moved, every held-out row tests them, and not only the rare exceptions.
    if not examples.paired:
        moved = correction(found, tune, tune_tokens, materials.tokenizer, 1.0, materials.seed)
        tune_tokens, weighted = moved.inputs or tune_tokens, found[~is_moved(found, fit)]
    weights = held_out_weights(weighted, fit, tune, tokens.classes, balance=balance)

    right = {}
    for strength in _strengths(examples.paired):
        recipe = _trial(materials, fit_rows, strength)
        recipe = balanced(recipe, tokens) if balance else recipe
        model = trainer.train(tokens, recipe, f"a trial at strength {strength:g}").classifier
        right[strength] = trainer.logits(model, tune_tokens).argmax(1) == tune_tokens.labels
    best = best_strength(right, weights)
    outcome = "correcting helped" if best else "no correction helped"
    return {
        "strength": best,
        "reason": f"{outcome} on {len(tune_rows):,} held-out training rows",
        "neutral_accuracies": [float(weights @ hits) for hits in right.values()],
    }


def _build(materials: Materials, settings: MethodSettings) -> Recipe:
    examples, findings = materials.examples, materials.findings()
    suspects, searched = trained_against(findings), False
    if suspects.empty:
        strength, reason = 0.0, "nothing looks spurious"
    elif settings.auto.strength is not None:
        strength, reason = settings.auto.strength, "you set it"
    elif suspects["by_user"].any():
        strength, reason = 1.0, "you named spurious features"
    else:
        rows = trial_rows(examples, materials.seed)[0]
        found = digest(materials.findings(examples.take(rows)).to_json())
        choice = materials.once(choose_strength, settings.balance, found)
        strength, reason, searched = choice["strength"], choice["reason"], True
    if not strength:
        result = "corrected only for the class prior" if settings.balance else "the plain model"
        return Recipe(remark=f"Trained against nothing: {reason}. This is {result}.")
    # Beside an expert, a model can fail to start learning at all. A fresh run on every row could
    # do so unseen, so pairs keep the run that was checked.
    if searched and examples.paired:
        recipe = _trial(materials, rows, strength)
    else:
        tokens, tokenizer = materials.tokens, materials.tokenizer
        recipe = correction(findings, examples, tokens, tokenizer, strength, materials.seed)
    named = listed(group_order(suspects), 12)
    return replace(recipe, remark=f"Trained against {named} at strength {strength:g}: {reason}.")


AUTO = Method(_build, lambda s: Needs(findings=True, trials=s.auto.strength is None))
