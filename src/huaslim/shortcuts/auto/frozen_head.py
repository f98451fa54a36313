"""A linear head on a frozen encoder: `auto`'s, which is blind to the shortcuts, and its control."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.splits import related_groups
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.families.form import PUNCTUATION
from huaslim.shortcuts.finder.families.parts import STYLE, part_lift
from huaslim.shortcuts.finder.neutralising import Editing, without_boilerplate
from huaslim.shortcuts.finder.table import presence, trained_against
from huaslim.shortcuts.stress.edits import in_turns

# In order of preference. A head is made as blind to boilerplate as it can afford to be. Words
# have a meaning, part of which would go with them, so there the lighter penalty is preferred.
_CS, _FOR_BOILERPLATE, _FOR_WORDS = (0.3, 1.0, 3.0, 10.0, 30.0), (30.0, 3.0), (1.0, 10.0)
_DECORRELATION = 10.0  # beyond this it makes no further difference
_FOLDS = 4
Key = TypeVar("Key")


def fit_readout(vectors: Array, labels: Array, penalty: Array, C: float, balance: bool) -> Array:
    """[classes, hidden + 1]: a logistic regression in which each row also pays w' penalty w / 2.

    That cost is a ridge penalty in a space that is shrunk along the penalty's axes. `C` is the
    usual C, for vectors whose variances add up to 1.
    """
    centre, scale = vectors.mean(0), np.sqrt(vectors.var(0).sum()) or 1
    spread, axes = np.linalg.eigh(penalty / scale**2)
    space = axes / np.sqrt(1 + C * len(vectors) * spread.clip(0)) / scale
    model = LogisticRegression(C=C, class_weight="balanced" if balance else None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        model.fit(((vectors - centre) @ space).astype(np.float32), labels)
    weights, bias = model.coef_ @ space.T, model.intercept_.astype(float)
    if len(weights) == 1:
        weights, bias = np.concatenate([-weights, weights]) / 2, np.concatenate([-bias, bias]) / 2
    return np.column_stack([weights, bias - weights @ centre])


def second_moment(shifts: Array) -> Array:
    """As a penalty, it charges the mean square of what these shifts do to a logit."""
    return np.asarray(shifts.T @ shifts / max(len(shifts), 1))


def explained_within_labels(vectors: Array, scores: Array, labels: Array) -> Array:
    """The part of each vector that `scores` explain among the rows of its own label.

    A head that is blind to it answers alike for formal and casual texts of one label, say.
    """
    own, scores = (
        pd.DataFrame(each).sub(pd.DataFrame(each).groupby(labels).transform("mean")).to_numpy()
        for each in (vectors, scores)
    )
    scores = scores / scores.std(0).clip(1e-9)
    return np.asarray(Ridge(fit_intercept=False).fit(scores, own).predict(scores))


def sharpness(logits: Array, labels: Array, weights: Array) -> float:
    """The factor that calibrates held-out logits, which a strong penalty leaves too timid."""
    # One row in all is taken to be wrong, or rows that are all right would ask for certainty.
    doubt, rows = 1 / (len(labels) + 1), np.arange(len(labels))

    def loss(exponent: float) -> float:
        scores = log_softmax(np.exp(exponent) * logits, 1)
        return -float(weights @ ((1 - doubt) * scores[rows, labels] + doubt * scores.mean(1)))

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))


def first_not_beaten(merits: dict[Key, Array], errors: float) -> Key:
    """The first candidate that the best does not lead by that many paired standard errors.
    `merits` are each row's share of a candidate's score."""
    best = max(merits.values(), key=np.sum)

    def is_beaten(own: Array) -> bool:
        gains = best - own
        return bool(gains.sum() > errors * gains.std() * np.sqrt(len(gains)))

    return next(key for key, own in merits.items() if not is_beaten(own))


def shares(labels: Array, balance: bool) -> Array:
    """Each row's share of accuracy, or of balanced accuracy."""
    weights = 1 / np.bincount(labels)[labels] if balance else np.ones(len(labels))
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class FrozenHead:
    readout: Array
    rows: Array  # those that it was fitted to
    right: Array  # for each of those, in cross-validation


def frozen_head(
    inputs: AuditedInputs, findings: pd.DataFrame, strength: float, tokens: int, balance: bool
) -> FrozenHead:
    """At strength 0, this is the control."""
    rows = _affordable(inputs, tokens, balance)
    examples, labels = inputs.examples.take(rows), inputs.tokens.labels[rows]
    vectors = plain = inputs.frozen(examples, tokens)
    pairs = fixed = second_moment(plain[:0])
    shortcuts = findings[findings["verdict"] == SPURIOUS] if strength else findings[:0]
    edited = trained_against(shortcuts)
    if (shortcuts["feature"] == STYLE).any():  # marks are part of it, and an edit only distorts it
        edited = edited[edited["by_user"] | (edited["group"] != PUNCTUATION)]
    if len(edited):
        spread = Editing(edited, findings, examples).spread(inputs.trainer.seed, strength)
        vectors = inputs.frozen(spread, tokens)
        pairs = second_moment((vectors - plain)[(vectors != plain).any(1)])
    if len(scores := _unedited(shortcuts.drop(edited.index), findings, examples)):
        explained = explained_within_labels(vectors, np.hstack(scores), labels)
        fixed = strength * _DECORRELATION * second_moment(explained)
    pairings = _FOR_BOILERPLATE if (edited["family"] == "boilerplate").all() else _FOR_WORDS
    penalties = [fixed + each * pairs for each in (pairings if pairs.any() else (0,))]
    folds = examples.extras["source"] if strength and "source" in examples.extras else None
    groups = related_groups(examples) if folds is None else np.array(folds)
    readout, right = _cross_validated(vectors, plain, labels, groups, penalties, balance)
    return FrozenHead(readout, rows, right)


def _affordable(inputs: AuditedInputs, budget: int, balance: bool) -> Array:
    """Where even one window of each row is too much, the commonest labels give up rows."""
    tokens, seed = inputs.tokens, inputs.trainer.seed
    if balance:
        order = in_turns(tokens.labels, seed)
    else:
        order = np.random.default_rng(seed).permutation(len(tokens))
    affordable = np.cumsum(tokens.lengths[order]) <= budget
    return np.union1d(order[affordable], order[np.unique(tokens.labels[order], True)[1]])


def _unedited(shortcuts: pd.DataFrame, findings: pd.DataFrame, examples: Examples) -> list[Array]:
    """Each row's scores on the shortcuts that stay in the text: style, names and length."""
    scores = []
    if len(parts := shortcuts["feature"][shortcuts["kind"] == "part"]):
        rest = without_boilerplate(findings, examples)
        scores += [part_lift(part, findings, rest) for part in parts]
    if len(lengths := shortcuts[shortcuts["kind"] == "length"]):
        scores.append(presence(lengths, examples).toarray())
    return scores


def _cross_validated(
    vectors: Array,
    plain: Array,
    labels: Array,
    groups: Array,
    penalties: Sequence[Array],
    balance: bool,
) -> tuple[Array, Array]:
    """The head of the chosen settings, fitted to every row, and its out-of-fold hits. A row
    is a hit if it is answered rightly both with a random row's shortcuts and with its own."""
    if (folds := min(_FOLDS, len(set(groups)))) < 2:
        return fit_readout(vectors, labels, penalties[0], 1.0, balance), np.zeros(len(labels), bool)
    splits = GroupKFold(folds, shuffle=True, random_state=0).split(labels, groups=groups)
    logits = {
        each: np.zeros((2, len(labels), labels.max() + 1))
        for each in product(_CS, range(len(penalties)))
    }
    for seen, held in splits:
        seen = np.union1d(seen, np.flatnonzero(~np.isin(labels, labels[seen])))  # every label
        for (C, place), own in logits.items():
            readout = fit_readout(vectors[seen], labels[seen], penalties[place], C, balance)
            own[:, held] = (
                np.stack([vectors[held], plain[held]]) @ readout[:, :-1].T + readout[:, -1]
            )
    weights = shares(labels, balance)
    right = {each: (own.argmax(2) == labels).all(0) for each, own in logits.items()}
    C, place = chosen = first_not_beaten({each: weights * own for each, own in right.items()}, 1)
    readout = fit_readout(vectors, labels, penalties[place], C, balance)
    return sharpness(logits[chosen][0], labels, weights) * readout, right[chosen]
