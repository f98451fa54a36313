"""An encoder and settings that suit the data and the hardware, and how long they will take."""

import math
import time
from typing import Any

import torch

from huaslim.commands.options import MULTILINGUAL, Options
from huaslim.data.examples import Examples
from huaslim.models.compute import Compute
from huaslim.tokens.pretrained import load_config, position_limit
from huaslim.training.settings import TrainSettings

_SMALL_CORPUS = 60_000  # words that MiniLM trains on in a few minutes on a CPU
_FEWEST_STEPS, _MOST_EPOCHS = 300, 8
_USEFUL_SHARE, _STEP_OVERHEAD = 0.5, 0.012  # of the matrix-product rate; seconds


def default_encoder(train: Examples, options: Options, compute: Compute) -> str:
    if compute.device.type != "cpu":
        return "google-bert/bert-base-uncased" if options.english else "FacebookAI/xlm-roberta-base"
    if not options.english:
        return MULTILINGUAL
    words = sum(min(text.count(" ") + 1, 100) for texts in train.texts for text in texts)
    if words <= _SMALL_CORPUS:
        return "sentence-transformers/all-MiniLM-L6-v2"
    return "google/bert_uncased_L-2_H-128_A-2"


def training_settings(train: Examples, options: Options, compute: Compute) -> TrainSettings:
    """Narrow encoders take higher learning rates, and few rows take more epochs."""
    model = options.model or default_encoder(train, options, compute)
    config = load_config(model)
    rate = 2e-4 if config.hidden_size <= 256 else 1e-4 if config.hidden_size <= 512 else 3e-5
    enough = math.ceil(_FEWEST_STEPS * options.batch_size / len(train))
    return TrainSettings(
        model=model,
        epochs=options.epochs or min(max(enough, 2), _MOST_EPOCHS),
        learning_rate=options.learning_rate or rate,
        batch_size=options.batch_size,
        max_tokens=options.max_tokens or min(128, position_limit(config)),
    )


def seconds_for(config: Any, compute: Compute, tokens: float, steps: int = 0) -> float:
    """A rough time for training on so many tokens or, with no steps, for predicting."""
    size = config.hidden_size
    inputs = torch.ones(1_024, size, device=compute.device)
    weights = torch.ones(4 * size, size, device=compute.device)
    timings = []
    with compute.running():
        for _ in range(5):
            start = time.perf_counter()
            float(torch.nn.functional.linear(inputs, weights)[0, 0])
            timings.append(time.perf_counter() - start)
    products = 3 * config.num_hidden_layers * (3 if steps else 1) * tokens / 1_024  # of that size
    return float(products * min(timings) / _USEFUL_SHARE + steps * _STEP_OVERHEAD)


def in_words(seconds: float) -> str:
    if seconds < 50:
        return "under a minute"
    if seconds < 5_400:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds / 3_600:.1f} hours"
