"""A model's last layer, chosen and fitted anew with labelled rows from where it will run."""

from collections.abc import Mapping

import numpy as np

from huaslim.core.settings import MethodSettings
from huaslim.data.examples import Examples
from huaslim.data.splits import related_groups, stratified_order
from huaslim.fitting.auto import heads_of
from huaslim.fitting.inputs import AuditedInputs
from huaslim.fitting.new_rows import Learned, Start, learn
from huaslim.fitting.removal import Names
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
    known = inputs.examples.classes
    classes = known + [label for label in new.classes if label not in known]
    is_frozen = all(model.is_mean_pooled for model in models.values())
    starts = frozen_starts(inputs, settings, new) if is_frozen else _tuned(inputs, models, new)
    learned = learn(starts, new.label_ids(classes), related_groups(new), len(classes))
    removed = learned.candidate.removed
    if learned.candidate.weight is None and removed in models:
        model = models[removed]
    elif is_frozen:
        model = with_readout(inputs.trainer.settings.model, classes, learned.readout)
        model.reads_windows = True
    else:
        model = with_last_layer(models[removed], classes, learned.readout)
    return model, learned


def frozen_starts(
    inputs: AuditedInputs, settings: MethodSettings, new: Examples
) -> dict[Names, Start]:
    heads = heads_of(inputs, settings)
    vectors = (
        inputs.frozen(new),
        inputs.frozen(heads.shortcuts.without(heads.shortcuts.marked, new)),
    )
    return {
        names: Start(own.vectors, own.labels, own.penalty, heads.readouts[names], *vectors)
        for names, own in heads.candidates.items()
    }


def _tuned(
    inputs: AuditedInputs, models: Mapping[Names, Classifier], new: Examples
) -> dict[Names, Start]:
    old, starts = inputs.examples.take(stratified_order(inputs.tokens.labels)[:_MOST_OLD]), {}
    for names, model in models.items():
        readout = readout_of(model)
        size = readout.shape[1] - 1
        passing = with_last_layer(model, list(map(str, range(size))), np.eye(size, size + 1))
        before, after = (
            inputs.trainer.logits_on(passing, inputs.tokenizer, each) for each in (old, new)
        )
        starts[names] = Start(
            before, old.label_ids(), np.zeros((size, size)), readout, after, after
        )
    return starts
