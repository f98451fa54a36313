"""Small linear models that see only part of the input."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.data.splits import first_alike

_FLOOR = 1e-6
WORDS_C = 0.3  # the inverse penalty of every logistic regression on words


def class_prior(labels: Array, classes: int, weights: Array | None = None) -> Array:
    mass = np.bincount(labels, weights, classes) + _FLOOR
    return mass / mass.sum()


def fit_logistic(features: Any, labels: Array, **options: Any) -> Any:
    """Without scikit-learn's advice, which a user could not follow."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return LogisticRegression(**options).fit(features, labels)


def fit_predict(features: Any, labels: Array, asked: Any, classes: int, **options: Any) -> Array:
    """Log probabilities [asked, classes] from a logistic regression."""
    probabilities = np.tile(class_prior(labels, classes), (asked.shape[0], 1))
    if features.shape[1] and len(np.unique(labels)) > 1:
        model = fit_logistic(features, labels, max_iter=200, **options)
        probabilities[:, model.classes_] = model.predict_proba(asked)
    return np.log(probabilities.clip(_FLOOR))


def folds_of(groups: Array, most: int) -> Array:
    """Each row's fold. A group stays whole."""
    folds, count = np.zeros(len(groups), dtype=int), min(most, len(np.unique(groups)))
    if count > 1:
        splits = GroupKFold(count, shuffle=True, random_state=0).split(folds, groups=groups)
        for fold, (_, held) in enumerate(splits):
            folds[held] = fold
    return folds


def out_of_fold(
    features: Any, labels: Array, groups: Array, classes: int, folds: int = 5, **options: Any
) -> Array:
    """Each row's log probabilities from a model that saw no row of its group."""
    result = np.tile(np.log(class_prior(labels, classes)), (len(labels), 1))
    fold_of = folds_of(groups, folds)
    for fold in np.unique(fold_of) if fold_of.any() else ():  # else nothing is left to learn from
        seen, held = fold_of != fold, fold_of == fold
        result[held] = fit_predict(features[seen], labels[seen], features[held], classes, **options)
    return result


def without_prior(log_probabilities: Array, labels: Array) -> Array:
    """ln p(label | features) - ln p(label), with the prior of these `labels`."""
    return np.asarray(log_probabilities - np.log(class_prior(labels, log_probabilities.shape[1])))


def out_of_fold_lift(features: Any, examples: Examples, side: int = 0, **options: Any) -> Array:
    """The same, from models that saw no row with the same text on that side."""
    labels, copies = examples.label_ids(), first_alike(examples.texts[side])
    scores = out_of_fold(features, labels, copies, len(examples.classes), **options)
    return without_prior(scores, labels)


def bias_lift(log_probabilities: Array) -> Array:
    """How much likelier the bias makes each label than it is on average, as a logarithm."""
    return np.asarray(log_probabilities - np.log(np.exp(log_probabilities).mean(0)))


def bias_conflicting(log_probabilities: Array, labels: Array) -> Array:
    """The rows whose bias speaks for another label. The class prior has no say."""
    lift = bias_lift(log_probabilities)
    return np.asarray(lift[np.arange(len(labels)), labels] < lift.max(1))
