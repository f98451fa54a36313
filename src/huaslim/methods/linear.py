"""Small linear models that see only part of the input."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from huaslim.core.arrays import Array

_FLOOR = 1e-6


def class_prior(labels: Array, classes: int, weights: Array | None = None) -> Array:
    mass = np.bincount(labels, weights, classes) + _FLOOR
    return mass / mass.sum()


def fit_predict(features: Any, labels: Array, asked: Any, classes: int, **options: Any) -> Array:
    """Log probabilities [asked, classes] from a logistic regression."""
    probabilities = np.tile(class_prior(labels, classes), (asked.shape[0], 1))
    if features.shape[1] and len(np.unique(labels)) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            model = LogisticRegression(max_iter=200, **options).fit(features, labels)
        probabilities[:, model.classes_] = model.predict_proba(asked)
    return np.log(probabilities.clip(_FLOOR))


def out_of_fold(
    features: Any,
    labels: Array,
    groups: Array,
    classes: int,
    folds: int = 5,
    **options: Any,
) -> Array:
    """Each row's log probabilities from a model that saw no row of its group."""
    folds = min(folds, len(np.unique(groups)))
    result = np.tile(np.log(class_prior(labels, classes)), (len(labels), 1))
    if folds == 1:  # nothing is left to learn from
        return result
    for seen, held in GroupKFold(folds, shuffle=True, random_state=0).split(labels, groups=groups):
        result[held] = fit_predict(features[seen], labels[seen], features[held], classes, **options)
    return result


def skill(log_probabilities: Array, labels: Array) -> float:
    """Balanced accuracy once the prior is taken out, from 0 at chance to 1."""
    classes = log_probabilities.shape[1]
    right = guesses(log_probabilities, labels) == labels
    balanced = np.mean([right[labels == label].mean() for label in np.unique(labels)])
    return float((balanced - 1 / classes) / (1 - 1 / classes))


def bias_lift(log_probabilities: Array) -> Array:
    """How much likelier the bias makes each label than it is on average, as a logarithm."""
    return np.asarray(log_probabilities - np.log(np.exp(log_probabilities).mean(0)))


def bias_conflicting(log_probabilities: Array, labels: Array) -> Array:
    """The rows whose bias speaks for another label. The class prior has no say."""
    lift = bias_lift(log_probabilities)
    return np.asarray(lift[np.arange(len(labels)), labels] < lift.max(1))


def guesses(log_probabilities: Array, labels: Array) -> Array:
    """Each row's likeliest label, once the class prior is taken out."""
    prior = class_prior(labels, log_probabilities.shape[1])
    return np.asarray((log_probabilities - np.log(prior)).argmax(1))
