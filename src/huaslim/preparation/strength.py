"""How hard `auto` should push, chosen on rows held out of training."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.methods.auto import correction
from huaslim.methods.method import balanced
from huaslim.models.embeddings import Embedder
from huaslim.models.inference import predict_logits
from huaslim.shortcuts.finder import find_shortcuts
from huaslim.shortcuts.findings import WORDED, trained_against
from huaslim.shortcuts.neutral import held_out_weights
from huaslim.shortcuts.settings import FinderSettings
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from huaslim.training.trainer import Trainer

_HELD_OUT = 0.2


@dataclass(frozen=True)
class Choice:
    strength: float
    reason: str
    trials: list[dict[str, float]] = field(default_factory=list)
    recipe: Recipe | None = None  # the winning trial's own, where it must be kept as it is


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


def choose_strength(
    examples: Examples,
    tokens: Tokens,
    tokenizer: Tokenizer,
    findings: pd.DataFrame,
    trainer: Trainer,
    finder: FinderSettings,
    *,
    balance: bool,
) -> Choice:
    suspects = trained_against(findings)
    if suspects.empty:
        return Choice(0.0, "nothing looks spurious")
    if suspects["by_user"].any():
        return Choice(1.0, "you named spurious features")
    held = holdout_mask(tokens.labels, related_groups(examples), _HELD_OUT, trainer.seed)
    if held.sum() < SMALLEST_GROUP:
        return Choice(0.0, "too few rows could be held out to try a correction")

    # The trials find their own shortcuts, so that the held-out rows have chosen nothing yet.
    fit_rows, tune_rows = np.flatnonzero(~held), np.flatnonzero(held)
    fit, fit_tokens = examples.take(fit_rows), tokens.take(fit_rows)
    tune, tune_tokens = examples.take(tune_rows), tokens.take(tune_rows)
    found = find_shortcuts(fit, finder, Embedder(finder.encoder, trainer.compute))
    if trained_against(found).empty:
        return Choice(0.0, "the suspects did not stand out again once rows were held out")
    weighted = found
    # Where words can be moved, every held-out row tests them, and not only the rare exceptions.
    if not examples.paired:
        moved = correction(found, tune, tune_tokens, tokenizer, 1.0, trainer.seed).inputs
        tune_tokens, weighted = moved or tune_tokens, found[~found["kind"].isin(WORDED)]
    weights = held_out_weights(weighted, fit, tune, tokens.classes, balance=balance)

    right, recipes = {}, {}
    # Moving words has no overshoot for a half strength to guard against.
    for strength in (0.0, 0.5, 1.0) if examples.paired else (0.0, 1.0):
        recipe = correction(found, fit, fit_tokens, tokenizer, strength, trainer.seed)
        recipe = balanced(recipe, fit_tokens) if balance else recipe
        recipes[strength] = replace(recipe, inputs=recipe.inputs or fit_tokens)
        model = trainer.train(fit_tokens, recipe, f"a trial at strength {strength:g}").classifier
        logits = predict_logits(model, tune_tokens, trainer.compute)
        right[strength] = logits.argmax(1) == tune_tokens.labels
    trials = [
        {
            "strength": strength,
            "accuracy": float(hits.mean()),
            "neutral_accuracy": float(weights @ hits),
        }
        for strength, hits in right.items()
    ]
    best = best_strength(right, weights)
    outcome = "correcting helped" if best else "no correction helped"
    # Beside an expert, a model can fail to start learning at all. A fresh run on every row could
    # do so unseen, so pairs keep the run that was checked.
    kept = recipes[best] if best and examples.paired else None
    return Choice(best, f"{outcome} on {len(tune_rows):,} held-out training rows", trials, kept)
