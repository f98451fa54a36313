"""How long training and predicting take here, from a few real steps."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np

from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.inference import predict_logits
from huaslim.models.settings import Head
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Objective, Recipe
from huaslim.training.trainer import Trainer

_QUANTILES = (1 / 6, 3 / 6, 5 / 6)  # of length: a short, a usual and a long batch
_SHORTEST = 0.3  # seconds, under which a timing is mostly noise


def _seconds(work: Callable[[], object], compute: Compute) -> float:
    work()  # the first time builds kernels and the optimiser's state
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
    chosen = [int(share * len(batches)) for share in _QUANTILES]
    with trainer.optimising(model, tokens, Recipe(Objective(head=head))) as optimiser:
        taken = _seconds(
            lambda: [optimiser.update(batches[n], 0) for n in chosen][-1].tolist(), compute
        )
    return float(taken * padded.mean() / padded[chosen].sum() * optimiser.steps)


def seconds_per_token(model: Classifier, tokens: Tokens, compute: Compute) -> float:
    """For predicting, on as many rows as fill a batch or two."""
    most = 4_000 if compute.device.type == "cpu" else 64_000
    count = min(max(int(most / tokens.lengths.mean()), 1), len(tokens))
    sample = tokens.take(np.random.default_rng(0).permutation(len(tokens))[:count])
    return _seconds(lambda: predict_logits(model, sample, compute), compute) / len(sample.ids)


def in_words(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 5_400:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds / 3_600:.1f} hours"
