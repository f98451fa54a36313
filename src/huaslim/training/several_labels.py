"""Rows with several labels: a head for each on one frozen encoder, saved as one model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import logit, softmax

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.data.examples import Examples
from huaslim.models.classifier import Classifier, readout_of, with_last_layer
from huaslim.training.choice import Choice

# The best threshold for F1 is half of the best F1 (Lipton et al. 2014), which is seldom near 1.
_THRESHOLD = 0.3


def for_f1(choice: Choice, label: str, rows: Examples) -> Choice:
    """The heads were fitted as if half the `rows` had the label, and would give it too often."""
    if not choice.model.is_mean_pooled:
        raise HuaslimError(
            "one model for several labels takes single texts, and a BERT, RoBERTa, XLM-R or "
            "DistilBERT encoder. Train a model for each with --one-label."
        )
    share, classes = (rows.labels.count(label) + 1) / (len(rows) + 2), choice.model.classes
    shift = min(logit(share) - logit(_THRESHOLD), 0) * (np.array(classes) == label)

    def shifted(model: Classifier) -> Classifier:
        readout = readout_of(model)
        readout[:, -1] += shift
        return with_last_layer(model, classes, readout)

    model, learned = shifted(choice.model), choice.learned
    control = model if choice.model is choice.control else shifted(choice.control)
    if learned:
        logits = np.log(learned.probabilities.clip(1e-12)) + shift
        learned = replace(learned, probabilities=softmax(logits, 1))
    return replace(choice, model=model, control=control, learned=learned)


def head_of(model: Classifier, label: str) -> Array:
    """The weights that give the label's log odds."""
    readout, place = readout_of(model), model.classes.index(label)
    return np.asarray(readout[place] - readout[1 - place])


def joined(encoder: Classifier, heads: Mapping[str, Array]) -> Classifier:
    model = with_last_layer(encoder, list(heads), np.array(list(heads.values())))
    model.config.problem_type = "multi_label_classification"
    return model
