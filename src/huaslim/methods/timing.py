"""How long training and predicting take here, from a few real steps."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from huaslim.core.settings import Head
from huaslim.methods.bias_models import shallow_trainings
from huaslim.methods.method import Needs
from huaslim.methods.stacey import trainings_to_select
from huaslim.models.compute import Compute
from huaslim.models.pretrained import load_config
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trainer

_QUANTILES = (1 / 6, 3 / 6, 5 / 6)  # of length: a short, a usual and a long batch
_SHORTEST = 0.3  # seconds, under which a timing is mostly noise


def _seconds(work: Callable[[], object], compute: Compute) -> float:
    work()  # the first time builds kernels and the optimizer's state
    if compute.device.type == "cuda":
        work()  # and the second records graphs
    start, rounds = time.perf_counter(), 0
    while not rounds or time.perf_counter() - start < _SHORTEST:
        work()
        rounds += 1
    return (time.perf_counter() - start) / rounds


def seconds_to_train(trainer: Trainer, tokens: Tokens, head: Head = "standard") -> float:
    """One whole run. Compiling is left out, since it would take longer than the timing."""
    compute = trainer.compute
    trainer = replace(
        trainer, compute=replace(compute, settings=compute.settings.changed({"compile": False}))
    )
    lengths, model = tokens.lengths, trainer.untrained(tokens, head)
    batches = sorted(islice(trainer.batches(tokens), 500), key=lambda rows: lengths[rows].max())
    padded = np.array([lengths[rows].max() * len(rows) for rows in batches])
    chosen = sorted({int(share * len(batches)) for share in _QUANTILES})
    with trainer.optimizing(model, tokens, Recipe(Objective(head=head))) as optimizer:
        taken = _seconds(
            lambda: [optimizer.update(batches[n], 0) for n in chosen][-1].tolist(), compute
        )
    return float(taken * padded.mean() / padded[chosen].sum() * optimizer.steps)


def seconds_per_token(trainer: Trainer, tokens: Tokens) -> float:
    """For predicting, on as many rows as fill a batch or two."""
    most = 4_000 if trainer.compute.device.type == "cpu" else 64_000
    model = trainer.untrained(tokens)
    count = min(max(int(most / tokens.lengths.mean()), 1), len(tokens))
    sample = tokens.take(np.random.default_rng(0).permutation(len(tokens))[:count])
    return _seconds(lambda: trainer.logits(model, sample), trainer.compute) / len(sample.ids)


def training_seconds(
    trainer: Trainer, tokens: Tokens, students: Sequence[Needs], known_bias: str = "shallow"
) -> tuple[float, float]:
    """For the teacher, and for the students with all that they train on their way."""
    teacher = seconds_to_train(trainer, tokens)
    layered = sum(s.attention_layer for s in students)
    trainings = sum(each.passes for each in students) - layered
    for each in students:
        if each.is_shallow(known_bias):
            trainings += shallow_trainings(len(tokens), trainer.settings.epochs)
        if each.heads:
            trainings += trainings_to_select(load_config(trainer.settings.model))
    with_layer = seconds_to_train(trainer, tokens, "softmax-layer") if layered else 0
    return teacher, trainings * teacher + layered * with_layer


def in_words(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 5_400:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds / 3_600:.1f} hours"
