"""`auto`: make the suspects useless, and keep whichever candidate holds up best.

For single texts the first candidate is the frozen encoder, and the second is the encoder fine-tuned
on rows whose suspects were dealt out anew. Pairs need fine-tuning, beside an expert that takes the
credit for the suspects, and there the baseline model stands unless it is clearly beaten.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.files import digest, source_checksum
from huaslim.core.messages import listed, say
from huaslim.core.settings import MethodSettings
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.methods.frozen_head import FrozenCandidate
from huaslim.methods.method import WINDOW_BUDGET, Method, Needs, TrainingInputs, balanced
from huaslim.methods.validation import Validation, first_not_beaten, trial_rows
from huaslim.models.pretrained import MEAN_POOLED, load_config
from huaslim.models.recipe import Recipe
from huaslim.shortcuts.finder.neutralising import Editing, expert_offsets, is_edited
from huaslim.shortcuts.finder.table import group_order, trained_against

_PAIR_STRENGTHS = (0.0, 0.5, 1.0)
_FOR_VALIDATION = 0.2  # of the budget, for the rows as they are, and again for their edits


def trainings_to_search(paired: bool) -> float:
    """Beyond the final one, which for pairs is a trial."""
    return len(_PAIR_STRENGTHS) - 1 if paired else 1


def tuning_recipe(
    inputs: TrainingInputs, rows: Array, strength: float, *, balance: bool = False
) -> Recipe:
    examples, findings = inputs.examples.take(rows), inputs.findings
    suspects, tokens = trained_against(findings), inputs.tokens.take(rows)
    weighed = suspects[~is_edited(suspects, examples)]
    offsets = strength * expert_offsets(weighed, examples) if strength and len(weighed) else None
    if not examples.paired:
        edited = (
            Editing(suspects, findings, examples).spread(inputs.trainer.seed, strength).examples
        )
        windows = inputs.tokenizer.windows(edited, tokens.classes)
        windows = windows.within(WINDOW_BUDGET * len(tokens.ids))
        tokens, offsets = windows.tokens, None if offsets is None else offsets[windows.owners]
    recipe = Recipe(inputs=tokens, offsets=offsets, windows=not examples.paired)
    return balanced(recipe, tokens) if balance else recipe


def _validation(
    inputs: TrainingInputs, settings: MethodSettings
) -> tuple[Array, Validation | None]:
    examples, balance = inputs.examples, _balances(inputs, settings)
    fit_rows, held = trial_rows(examples, inputs.trainer.seed)
    if len(held) < SMALLEST_GROUP:
        return fit_rows, None
    rows = examples.take(held)
    length = inputs.tokenizer.windows(rows, []).tokens.lengths.sum() / len(rows)
    most = max(int(_FOR_VALIDATION * _budget(inputs, settings) / length), 2 * SMALLEST_GROUP)
    fit, rows = examples.take(fit_rows), rows.sample(2 * most, inputs.trainer.seed)
    return fit_rows, Validation.of(inputs.findings, fit, rows, most, balance=balance)


def _balances(inputs: TrainingInputs, settings: MethodSettings) -> bool:
    return settings.balance or (settings.auto.balance and not inputs.examples.paired)


def _budget(inputs: TrainingInputs, settings: MethodSettings) -> int:
    return settings.auto.tokens * (1 if inputs.trainer.compute.device.type == "cpu" else 50)


def _tuned_merits(
    inputs: TrainingInputs, rows: Array, strength: float, validation: Validation, balance: bool
) -> Array:
    recipe, trainer = tuning_recipe(inputs, rows, strength, balance=balance), inputs.trainer
    model = trainer.train(inputs.tokens, recipe, f"a trial at strength {strength:g}").classifier
    return validation.merits(partial(trainer.logits_on, model, inputs.tokenizer))


def choose(inputs: TrainingInputs, values: dict[str, Any], _key: str) -> dict[str, Any]:
    """`_key` makes a saved choice serve only the same findings and code."""
    settings, examples = MethodSettings.parse(values), inputs.examples
    (rows, validation), balance = _validation(inputs, settings), _balances(inputs, settings)
    how = (
        f"on {len(validation.rows):,} held-out training rows"
        if validation
        else "with too few rows to try"
    )
    if examples.paired:
        trial = partial(_tuned_merits, inputs, rows, balance=balance)
        merits = {each: trial(each, validation) for each in _PAIR_STRENGTHS} if validation else {}
        helps = merits and first_not_beaten(merits) > 0
        return {"strength": max(merits, key=lambda s: merits[s].sum()) if helps else 0, "how": how}
    strength, findings = _strength(settings), inputs.findings
    editing = Editing(trained_against(findings), findings, examples)
    say("Reading the rows, less their suspects, with the frozen encoder")
    removed, spread = (
        edit(inputs.trainer.seed, strength) for edit in (editing.removed, editing.spread)
    )
    frozen = FrozenCandidate(inputs, removed, spread, _budget(inputs, settings), balance)
    head, own = frozen.best(rows, validation)
    if settings.auto.fine_tune and validation:
        tuned = _tuned_merits(inputs, rows, strength, validation, balance)
        if first_not_beaten({"frozen": own, "tuned": tuned}) == "tuned":
            return {"strength": strength, "how": how}
    elif settings.auto.fine_tune:
        return {"strength": strength, "how": how}
    readout = np.column_stack([head.weights, head.bias]).tolist()
    return {"strength": strength, "how": how, "readout": readout, "rows": frozen.rows_read}


def _strength(settings: MethodSettings) -> float:
    return 1.0 if settings.auto.strength is None else settings.auto.strength


def _build(inputs: TrainingInputs, settings: MethodSettings) -> Recipe:
    examples, findings = inputs.examples, inputs.findings
    suspects, rows = trained_against(findings), np.arange(len(examples))
    is_idle, choice = suspects.empty or settings.auto.strength == 0, dict[str, Any]()
    can_freeze = load_config(inputs.trainer.settings.model).model_type in MEAN_POOLED
    if examples.paired:
        searches = not is_idle and settings.auto.strength is None and not suspects["by_user"].any()
    else:
        searches = can_freeze and not (is_idle and settings.auto.fine_tune)
    if searches:
        own = settings.model_dump(mode="json", include={"auto", "balance"})
        code = source_checksum("methods/validation.py", "methods/frozen_head.py")
        choice = inputs.once(choose, own, digest(findings.to_json(), code))
    strength = 0 if is_idle else choice.get("strength", _strength(settings))
    remark = _remark(suspects, settings, strength, choice.get("how") if examples.paired else None)
    if "readout" in choice:
        some = f" It read {choice['rows']:,} of the rows." if choice["rows"] < len(examples) else ""
        remark = f"{remark} The encoder is frozen, under a head chosen {choice['how']}.{some}"
        return Recipe(readout=np.array(choice["readout"]), windows=True, remark=remark)
    if not strength and (examples.paired or not inputs.tokens.truncated.any()):
        result = "corrected only for the class prior" if settings.balance else "the baseline model"
        return Recipe(remark=f"{remark} This is {result}.")
    # Beside an expert, a model can fail to start learning at all. A fresh run on every row could
    # do so unseen, so pairs keep the run that was checked.
    rows = trial_rows(examples, inputs.trainer.seed)[0] if searches and examples.paired else rows
    balance = _balances(inputs, settings) and not settings.balance  # that is added to any method
    recipe = tuning_recipe(inputs, rows, strength, balance=balance)
    return replace(recipe, remark=f"{remark} The encoder is fine-tuned.")


def _remark(
    suspects: pd.DataFrame, settings: MethodSettings, strength: float, how: str | None
) -> str:
    if suspects.empty:
        return "Trained against nothing: nothing looks spurious."
    if not strength:
        why = "you set it" if settings.auto.strength == 0 else f"no correction helped {how}"
        return f"Trained against nothing: {why}."
    why = f": chosen {how}" if how else ""
    why = ": you named spurious features" if suspects["by_user"].any() else why
    why = ": you set it" if settings.auto.strength else why
    return f"Trained against {listed(group_order(suspects), 6)} at strength {strength:g}{why}."


def _needs(settings: MethodSettings) -> Needs:
    return Needs(findings=True, trials=settings.auto.strength is None)


AUTO = Method(_build, _needs)
