"""An encoder and settings that suit the data and the hardware."""

import math
from pathlib import Path
from typing import Any

from huaslim.core.settings import TrainSettings
from huaslim.data.examples import Examples
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.settings import MULTILINGUAL, is_english
from huaslim.models.compute import Compute
from huaslim.models.pretrained import load_config, position_limit
from huaslim.models.trainer import Trainer

_SMALL_CORPUS = 60_000  # words that MiniLM trains on in a few minutes on a CPU
_FEWEST_STEPS, _MOST_EPOCHS = 300, 8


def default_encoder(train: Examples, options: EncoderOptions, compute: Compute) -> str:
    if compute.device.type != "cpu":
        return (
            "google-bert/bert-base-uncased"
            if is_english(options.language)
            else "FacebookAI/xlm-roberta-base"
        )
    if not is_english(options.language):
        return MULTILINGUAL
    words = sum(min(text.count(" ") + 1, 100) for texts in train.texts for text in texts)
    if words <= _SMALL_CORPUS:
        return "sentence-transformers/all-MiniLM-L6-v2"
    return "google/bert_uncased_L-2_H-128_A-2"


def encoder_to_freeze(options: EncoderOptions, compute: Compute) -> str:
    """A sentence encoder, whose mean vector is worth keeping as it is."""
    if compute.device.type == "cpu":
        return "intfloat/e5-small-v2" if is_english(options.language) else MULTILINGUAL
    return (
        "intfloat/e5-base-v2" if is_english(options.language) else "intfloat/multilingual-e5-base"
    )


def default_learning_rate(config: Any) -> float:
    """As in params.yaml. Narrow encoders take higher rates, and BERT-base is steadier than most."""
    if config.hidden_size <= 512:
        return 2e-4 if config.hidden_size <= 256 else 1e-4
    return 5e-5 if (config.model_type, config.hidden_size) == ("bert", 768) else 2e-5


def trainer_for(
    train: Examples,
    options: EncoderOptions,
    compute: Compute,
    checkpoints: Path | None = None,
    *,
    frozen: bool = False,
) -> Trainer:
    """Few rows take more epochs. A frozen encoder may be larger than one that is fine-tuned."""
    model = options.model or (
        encoder_to_freeze(options, compute) if frozen else default_encoder(train, options, compute)
    )
    config = load_config(model)
    enough = math.ceil(_FEWEST_STEPS * options.batch_size / len(train))
    settings = TrainSettings(
        model=model,
        epochs=options.epochs or min(max(enough, 2), _MOST_EPOCHS),
        learning_rate=options.learning_rate or default_learning_rate(config),
        batch_size=options.batch_size,
        max_tokens=options.max_tokens or min(128, position_limit(config)),
    )
    return Trainer(settings, compute, options.seed, checkpoints)
