"""`auto`: a model that does without the shortcuts that its control leans on.

For single texts it is a head on the frozen encoder, unless fine-tuning is tried and clearly wins.
Pairs are fine-tuned beside an expert that takes the credit for the shortcuts. Where the rows have
sources, those that are left out in turn decide what is removed.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.core.messages import listed
from huaslim.core.settings import MethodSettings
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.features import Features
from huaslim.data.splits import holdout_mask, related_groups, stratified_order
from huaslim.debiasing.frozen_head import first_within_error, fold_logits, row_weights
from huaslim.debiasing.inputs import WINDOW_BUDGET, AuditedInputs
from huaslim.debiasing.options import AutoSettings
from huaslim.debiasing.removal import Heads, Names, Shortcuts, removable
from huaslim.findings.families.parts import part_lift
from huaslim.findings.groups import Group, features_of, names_of, trained_against
from huaslim.findings.matching import presence
from huaslim.findings.removing import shortcut_editors, spread
from huaslim.findings.weights import is_edited
from huaslim.methods.linear import (
    WORDS_C,
    bias_conflicting,
    folds_of,
    out_of_fold_lift,
)
from huaslim.methods.method import Method, Needs, balanced
from huaslim.models.recipe import Recipe

_PAIR_STRENGTHS = (1.0, 0.5, 0.0)  # in order of preference
_HELD_OUT, _MOST_HELD_OUT = 0.1, 2_000
_CLEARLY = 2  # standard errors
_FOR_SAMPLES = 0.2  # of the tokens, to see what each shortcut does alone
_MOST_FOLDS = 8  # more sources than that are left out several at a time


def expert_lift(groups: list[Group], examples: Examples) -> Array:
    """ln p(label | the shortcuts that are not edited out) - ln p(label), out of fold."""
    shortcuts = removable(groups)
    known = trained_against(groups) + [group for group in shortcuts if group.kind == "overlap"]
    features = [presence(features_of(g for g in known if not is_edited(g, examples)), examples)]
    genuine = [f.name for f in features_of(g for g in groups if g.is_marked and g.is_genuine)]
    for alone in (group for group in shortcuts if group.kind == "alone"):  # all its other words
        words = Features.of(examples.texts[alone.side])
        features.append(words.presence[:, ~np.isin(words.names, genuine)])
    lift = out_of_fold_lift(sparse.hstack(features, format="csr"), examples, -1, C=WORDS_C)
    parts = [group.features[0].name for group in shortcuts if group.kind == "part"]
    return np.asarray(lift + sum(part_lift(part, groups, examples) for part in parts))


def _spread(groups: list[Group], rows: Examples, seed: int, share: float) -> Examples:
    """A share of the rows give up their shortcuts, and take those of a random row."""
    texts, random = rows.texts[0], np.random.default_rng(seed)
    edited = zip(texts, spread(texts, shortcut_editors(groups), seed), strict=True)
    mixed = [new.text or "." if random.random() < share else old for old, new in edited]
    return replace(rows, texts=(mixed,))


def tuning_recipe(inputs: AuditedInputs, rows: Array, strength: float, balance: bool) -> Recipe:
    examples, tokens = inputs.examples, inputs.tokens.take(rows)
    offsets = strength * expert_lift(inputs.groups, examples)[rows] if strength else None
    if not examples.paired:
        edited = _spread(inputs.groups, examples.take(rows), inputs.trainer.seed, strength)
        windows = inputs.tokenizer.windows(edited, tokens.classes)
        windows = windows.within(WINDOW_BUDGET * len(tokens.ids))
        tokens = windows.tokens
        offsets = None if offsets is None else offsets[windows.owners]
    recipe = Recipe(inputs=tokens, offsets=offsets, windows=not examples.paired)
    return balanced(recipe, tokens) if balance else recipe


def _trial_rows(inputs: AuditedInputs) -> tuple[Array, Array]:
    """The rows that a trial trains on, and those that judge it.

    The winner keeps to those rows, since a fresh run on all of them could fail to learn, unseen.
    """
    examples = inputs.examples
    share = min(_HELD_OUT, _MOST_HELD_OUT / len(examples))
    held = holdout_mask(examples.label_ids(), related_groups(examples), share, inputs.trainer.seed)
    if "source" in examples.extras:
        folds = folds_of(np.array(examples.extras["source"]), _MOST_FOLDS)
        held = folds == np.bincount(folds).argmin()
    return np.flatnonzero(~held), np.flatnonzero(held)


def _trial(inputs: AuditedInputs, strength: float, balance: bool, judges: Examples) -> Array:
    recipe = tuning_recipe(inputs, _trial_rows(inputs)[0], strength, balance)
    model = inputs.trainer.train(inputs.tokens, recipe, f"a trial at strength {strength:g}")
    logits = inputs.trainer.logits_on(model.classifier, inputs.tokenizer, judges)
    return np.asarray(logits.argmax(1) == judges.label_ids(inputs.examples.classes))


def heads_of(inputs: AuditedInputs, settings: MethodSettings) -> Heads:
    times = 1 if inputs.trainer.compute.device.type == "cpu" else 50
    return inputs.cached(_heads, times * AutoSettings.read(settings).tokens, _balances(settings))


def _heads(inputs: AuditedInputs, budget: int, balance: bool) -> Heads:
    """Where even one window of each row is too much, the commonest labels give up rows."""
    labels, seed = inputs.tokens.labels, inputs.trainer.seed
    order = stratified_order(labels if balance else 0 * labels, seed)
    affordable = order[np.cumsum(inputs.tokens.lengths[order]) <= budget]
    rows = inputs.examples.take(np.union1d(affordable, order[np.unique(labels[order], True)[1]]))
    windows = inputs.tokenizer.windows(rows, []).within(budget)
    sampled = int(_FOR_SAMPLES * budget * len(rows) / len(windows.tokens.ids))
    encode = partial(inputs.frozen, most=int(np.bincount(windows.owners).max()))
    return Heads(Shortcuts(inputs.groups, rows, sampled), encode, balance)


def _strength(settings: MethodSettings) -> float:
    strength = AutoSettings.read(settings).strength
    return 1.0 if strength is None else strength


def _balances(settings: MethodSettings) -> bool:
    return settings.balance or AutoSettings.read(settings).balance


class BySources(NamedTuple):
    names: Names
    accuracy: float  # balanced, on each source under the choice that the other sources make
    of_control: float


def by_sources(heads: Heads) -> BySources:
    """A removal has to win by a standard error, so a tie goes to the least change."""
    folds = folds_of(np.array(heads.shortcuts.examples.extras["source"]), _MOST_FOLDS)
    weights, merits = row_weights(heads.labels, True), {}
    for names, regression in ({(): heads.control} | (eligible := heads.candidates)).items():
        merits[names] = weights * (
            heads.held_out_logits(regression, folds).argmax(1) == heads.labels
        )

    def choice(rows: Array) -> Names:
        return first_within_error({names: merits[names][rows] for names in eligible}, 1)

    score = sum(merits[choice(folds != n)][folds == n].sum() for n in np.unique(folds))
    return BySources(choice(folds >= 0), float(score), float(merits[()].sum()))


def _for_single_texts(inputs: AuditedInputs, settings: MethodSettings) -> Recipe:
    examples, auto, strength = inputs.examples, AutoSettings.read(settings), _strength(settings)
    if not inputs.can_freeze:
        return _fine_tuned(inputs, settings, _leaned_on_by_teacher(inputs, settings))
    heads, evidence = heads_of(inputs, settings), ""
    if auto.strength is not None:
        names = heads.shortcuts.names if strength else ()
        regression = None
    elif len({*heads.shortcuts.examples.extras.get("source", ())}) > 1:
        names, accuracy, of_control = by_sources(heads)
        regression = heads.candidates[names]
        evidence = (
            f" On sources left out, its balanced accuracy is {100 * accuracy:.1f}, and the "
            f"control's {100 * of_control:.1f}."
        )
    else:
        names, regression = heads.leaned_on, None
    regression = regression or heads.without(names, strength)
    rows = heads.shortcuts.examples
    seen, held = _trial_rows(inputs) if auto.fine_tune else (None, np.arange(0))
    judges = np.isin(rows.ids, np.array(examples.ids)[held])
    if judges.sum() >= SMALLEST_GROUP:
        narrow, asked = _against(inputs, names), rows.take(np.flatnonzero(judges))
        asked = _spread(narrow.groups, asked, inputs.trainer.seed, strength)
        readouts = regression.without_each(heads.folds)
        weights = row_weights(heads.labels[judges], heads.balance)
        logits = fold_logits(readouts, heads.folds[judges], heads.encode(asked))
        tuned = _trial(narrow, strength, heads.balance, asked)
        merits = {
            False: weights * (logits.argmax(1) == heads.labels[judges]),
            True: weights * tuned,
        }
        if first_within_error(merits, _CLEARLY):
            return _fine_tuned(inputs, settings, names, seen)
    some = f" It read {len(rows):,} of the rows." if len(rows) < len(examples) else ""
    remark = f"{_remark(inputs, names, strength)}{evidence} The encoder is frozen.{some}"
    return Recipe(
        readout=heads.readout(regression),
        windows=True,
        remark=remark,
        removed=names,
        strength=strength,
    )


def _leaned_on_by_teacher(inputs: AuditedInputs, settings: MethodSettings) -> Names:
    rows = inputs.examples.sample(_MOST_HELD_OUT, 0)
    shortcuts = Shortcuts(inputs.groups, rows, len(rows))
    if not (inputs.teacher and shortcuts.names) or AutoSettings.read(settings).strength is not None:
        return shortcuts.names
    logits = partial(inputs.trainer.logits_on, inputs.teacher, inputs.tokenizer)
    return shortcuts.leaned_on(logits(rows), lambda name: logits(shortcuts.samples[name].without))


def _against(inputs: AuditedInputs, names: Names) -> AuditedInputs:
    spared = {*names_of(removable(inputs.groups))} - {*names}
    groups = [g.with_evidence(suspicion="") if g.name in spared else g for g in inputs.groups]
    return replace(inputs, groups=groups)


def _for_pairs(inputs: AuditedInputs, settings: MethodSettings) -> Recipe:
    examples, shortcuts = inputs.examples, removable(inputs.groups)
    names = names_of(shortcuts)
    seen, held = _trial_rows(inputs)
    is_open = AutoSettings.read(settings).strength is None and not any(
        g.is_marked for g in shortcuts
    )
    if not (names and is_open and len(held) >= SMALLEST_GROUP):
        return _fine_tuned(inputs, settings, names)
    labels, judges = examples.label_ids(), examples.take(held)
    if "source" in examples.extras:
        strengths, where = _PAIR_STRENGTHS[::-1], "rows of other sources"
    else:  # each label's bias-conflicting rows count as much as its other rows
        labels = 2 * labels + bias_conflicting(expert_lift(inputs.groups, examples), labels)
        strengths, where = _PAIR_STRENGTHS, "held-out training rows"
    weights, balance = row_weights(labels[held], True), _balances(settings)
    merits = {each: weights * _trial(inputs, each, balance, judges) for each in strengths}
    chosen = settings.changed({"auto.strength": first_within_error(merits, _CLEARLY)})
    return _fine_tuned(inputs, chosen, names, seen, f", as chosen on {len(held):,} {where}")


def _fine_tuned(
    inputs: AuditedInputs,
    settings: MethodSettings,
    names: Names,
    rows: Array | None = None,
    how: str = "",
) -> Recipe:
    examples = inputs.examples
    strength = _strength(settings) if names else 0
    remark = _remark(inputs, names if strength else (), strength, how)
    if not strength and (examples.paired or not inputs.tokens.truncated.any()):
        result = "corrected only for the class prior" if settings.balance else "the baseline model"
        return Recipe(remark=f"{remark} This is {result}.")
    balance = _balances(settings) and not settings.balance  # that is added to any method
    rows = np.arange(len(examples)) if rows is None else rows
    recipe = tuning_recipe(_against(inputs, names), rows, strength, balance)
    return replace(
        recipe, remark=f"{remark} The encoder is fine-tuned.", removed=names, strength=strength
    )


def as_chosen(inputs: AuditedInputs, settings: MethodSettings, chosen: Recipe) -> Recipe:
    """What was chosen on other rows, with no trial."""
    settings = settings.changed({"auto.strength": chosen.strength, "auto.fine_tune": False})
    if chosen.readout is None:
        return _fine_tuned(inputs, settings, chosen.removed)
    return _for_single_texts(_against(inputs, chosen.removed), settings)


def _remark(inputs: AuditedInputs, names: Names, strength: float, how: str = "") -> str:
    if not (known := names_of(removable(inputs.groups))):
        return "No shortcut is known, so nothing was removed."
    if not names:
        return f"Nothing was removed{how}."
    at = f" at strength {strength:g}" if how or strength != 1 else ""
    spared = [name for name in known if name not in names]
    left = f" It keeps {listed(spared, 10)}." if spared else ""
    return f"It was trained against {listed(names, 10)}{at}{how}.{left}"


def _build(inputs: AuditedInputs, settings: MethodSettings) -> Recipe:
    return (_for_pairs if inputs.examples.paired else _for_single_texts)(inputs, settings)


def _needs(settings: MethodSettings) -> Needs:
    return Needs(
        findings=True,
        passes=len(_PAIR_STRENGTHS) if AutoSettings.read(settings).strength is None else 1,
    )


AUTO = Method(_build, _needs, trains=True)
