"""A model's last layer, chosen and fitted anew with labelled rows from where it will run."""

from collections.abc import Mapping

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.data.splits import related_groups, stratified_order
from huaslim.debiasing.auto import heads_of
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.debiasing.new_rows import BaseHead, Candidate, Learned, calibrated, learn
from huaslim.debiasing.removal import Names
from huaslim.models.classifier import Classifier, readout_of, with_last_layer
from huaslim.models.frozen import with_readout

_MOST_OLD = 2_000  # rows, which count for fewer new ones in any case


def refitted(
    inputs: AuditedInputs,
    settings: MethodSettings,
    models: Mapping[Names, Classifier],
    new: Examples,
) -> tuple[Classifier, Learned]:
    """`models` go by what they were trained against. On a frozen encoder, the removal of each
    shortcut is tried in their place."""
    classes = _classes(inputs, new)
    if all(model.is_mean_pooled for model in models.values()):
        starts = frozen_starts(inputs, settings, new)
    else:
        starts = {names: _tuned(inputs, model, new) for names, model in models.items()}
    learned = learn(starts, new.label_ids(classes), related_groups(new), len(classes))
    removed, weight = learned.candidate
    if weight is None and removed in models:
        return models[removed], learned
    model = models.get(removed) or next(iter(models.values()))
    return _with_head(inputs, model, classes, learned.readout), learned


def refitted_as(
    inputs: AuditedInputs,
    settings: MethodSettings,
    model: Classifier,
    new: Examples,
    chosen: Candidate,
) -> Classifier:
    """As it was chosen on other old rows."""
    if chosen.weight is None:
        return model
    classes = _classes(inputs, new)
    if model.is_mean_pooled:
        start = frozen_starts(inputs, settings, new, chosen.removed)[chosen.removed]
    else:
        start = _tuned(inputs, model, new)
    labels, every = new.label_ids(classes), np.arange(len(new))
    readout, _ = calibrated(start, chosen.weight, labels, every, len(classes))
    return _with_head(inputs, model, classes, readout)


def _with_head(
    inputs: AuditedInputs, model: Classifier, classes: list[str], readout: Array
) -> Classifier:
    if not model.is_mean_pooled:
        return with_last_layer(model, classes, readout)
    model = with_readout(inputs.trainer.settings.model, classes, readout)
    model.reads_windows = True
    return model


def _classes(inputs: AuditedInputs, new: Examples) -> list[str]:
    known = inputs.examples.classes
    return known + [label for label in new.classes if label not in known]


def frozen_starts(
    inputs: AuditedInputs, settings: MethodSettings, new: Examples, only: Names | None = None
) -> dict[Names, BaseHead]:
    heads = heads_of(inputs, settings)
    vectors = (
        inputs.frozen(new),
        inputs.frozen(heads.shortcuts.without(heads.shortcuts.marked, new)),
    )
    regressions = heads.candidates if only is None else {only: heads.without(only)}
    readouts = heads.readouts if only is None else {only: heads.readout(regressions[only])}
    return {
        names: BaseHead(
            regression.vectors,
            regression.labels,
            regression.penalty,
            readouts[names],
            heads.plain,
            *vectors,
        )
        for names, regression in regressions.items()
    }


def _tuned(inputs: AuditedInputs, model: Classifier, new: Examples) -> BaseHead:
    old = inputs.examples.take(stratified_order(inputs.tokens.labels)[:_MOST_OLD])
    readout = readout_of(model)
    size = readout.shape[1] - 1
    passing = with_last_layer(model, list(map(str, range(size))), np.eye(size, size + 1))
    before, after = (
        inputs.trainer.logits_on(passing, inputs.tokenizer, each) for each in (old, new)
    )
    return BaseHead(before, old.label_ids(), np.zeros((size, size)), readout, before, after, after)
