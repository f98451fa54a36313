"""Bias-only models: how well each training row can be answered the wrong way."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import log_softmax

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS, Features
from huaslim.data.splits import first_alike
from huaslim.data.words import split_words
from huaslim.methods.linear import WORDS_C, fit_predict, out_of_fold
from huaslim.methods.method import TrainingInputs
from huaslim.models.classifier import new_classifier
from huaslim.models.recipe import Recipe
from huaslim.models.tokenizer import Tokenizer

_SHALLOW_ROWS, _SHALLOW_EPOCHS, _SHALLOW_BATCH = 2_000, 3, 32  # as in Utama et al.


def shallow_trainings(rows: int, epochs: float) -> float:
    return 2 * min(_SHALLOW_ROWS, rows // 2) * _SHALLOW_EPOCHS / (rows * epochs)


def bias_log_probabilities(inputs: TrainingInputs, model: str) -> Array:
    """[rows, classes]. No row is predicted by a model that trained on it."""
    if (inputs.known_bias if model == "task" else model) == "shallow":
        return inputs.cached(shallow_bias)
    if not inputs.examples.paired:
        raise HuaslimError(f"bias.model is {model}, which needs pairs of texts. Choose shallow.")
    return linear_bias_of(inputs, model)


def linear_bias_of(inputs: TrainingInputs, model: str) -> Array:
    """It needs no training, so the words of the last text stand in for a shallow model."""
    return inputs.cached(
        out_of_fold_bias, (inputs.known_bias if model == "task" else model) == "overlap"
    )


def out_of_fold_bias(inputs: TrainingInputs, overlap: bool) -> Array:
    return linear_bias(overlap, inputs.examples, inputs.tokenizer, inputs.trainer.settings.model)[0]


def linear_bias(
    overlap: bool,
    train: Examples,
    tokenizer: Tokenizer,
    encoder: str,
    asked: Examples | None = None,
) -> list[Array]:
    """Log probabilities: out of fold for the training rows, and then for any `asked` rows.

    It reads the overlap of a pair, or else the words of the last text alone.
    """
    rows = train + asked if asked else train
    labels = train.label_ids()
    classes = train.classes

    def predicted(
        features: Any, labels: Array, count: int, side: int, **options: Any
    ) -> list[Array]:
        seen, unseen = features[: len(train)], features[len(train) :]
        found = [out_of_fold(seen, labels, first_alike(train.texts[side]), count, **options)]
        return [*found, fit_predict(seen, labels, unseen, count, **options)] if asked else found

    if not overlap:
        words = Features.of(rows.texts[-1]).presence
        words = words[:, words[: len(train)].sum(axis=0) >= MIN_ROWS]
        return predicted(words, labels, len(classes), -1, C=WORDS_C)
    table = new_classifier(encoder, classes, "standard", 0).network.get_input_embeddings().weight
    features = overlap_features(rows, tokenizer, table.detach().numpy())
    options: dict[str, Any] = {"C": 100, "class_weight": "balanced"}
    if "entailment" not in classes:
        return predicted(features, labels, len(classes), 0, **options)
    # For inference: entailment against the rest, with the rest split evenly.
    entails = np.array(classes) == "entailment"
    return [
        np.where(entails, binary[:, 1:], binary[:, :1] - math.log(len(classes) - 1))
        for binary in predicted(features, entails[labels].astype(int), 2, 0, **options)
    ]


def overlap_features(examples: Examples, tokenizer: Tokenizer, table: Array) -> Array:
    """The seven features of Clark et al. (2019), with an encoder's input embeddings as vectors."""
    vectors: dict[str, Array] = {}

    def embedded(words: list[str]) -> Array:
        for word in (word for word in words if word not in vectors):
            pieces = tokenizer.backend.encode(f" {word}", add_special_tokens=False).ids
            summed = table[pieces].sum(0)
            vectors[word] = summed / max(np.linalg.norm(summed), 1e-12)
        return np.stack([vectors[word] for word in words])

    features = np.empty((len(examples), 7))
    for row, texts in enumerate(zip(*examples.texts, strict=True)):
        first, second = (
            [w for w in split_words(text) if w[0].isalnum()] or ["."] for text in texts
        )
        shared = np.mean([word in first for word in second])
        best = np.sort((embedded(second) @ embedded(first).T).max(1))
        features[row] = (
            f" {' '.join(second)} " in f" {' '.join(first)} ",
            shared == 1,
            shared,
            math.log(max(len(first) - len(second), 1)),
            *(best.mean(), best[0], best[:2][-1]),
        )
    return features


def shallow_bias(inputs: TrainingInputs) -> Array:
    """The encoder after a little training (Utama et al. 2020). A second one covers its rows."""
    tokens, trainer = inputs.tokens, inputs.trainer
    order = np.random.default_rng(trainer.seed).permutation(len(tokens))
    size = min(_SHALLOW_ROWS, len(tokens) // 2)
    brief = {
        "epochs": _SHALLOW_EPOCHS,
        "batch_size": min(trainer.settings.batch_size, _SHALLOW_BATCH),
    }
    trainer = replace(trainer, settings=trainer.settings.changed(brief))
    result = np.empty((len(tokens), len(tokens.classes)))
    for seen, asked in ((order[:size], order[size:]), (order[size : 2 * size], order[:size])):
        model = trainer.train(tokens.take(seen), Recipe(), "a bias-only model").classifier
        result[asked] = log_softmax(trainer.logits(model, tokens.take(asked)), 1)
    return result
