"""Which of the last layer's heads to supervise, for one encoder."""

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.methods.settings import StaceySettings
from huaslim.methods.stacey import supervising_heads
from huaslim.models.inference import predict_logits
from huaslim.tokens.pretrained import load_config
from huaslim.tokens.tokens import Tokens
from huaslim.training.trainer import Trainer

_KEPT = 3


def top_heads(accuracies: list[float]) -> tuple[int, ...]:
    """The best three, but at most half of them, or a small encoder would select nothing."""
    kept = min(_KEPT, max(len(accuracies) // 2, 1))
    return tuple(sorted(np.argsort(np.negative(accuracies), kind="stable")[:kept].tolist()))


def head_accuracies(
    examples: Examples,
    tokens: Tokens,
    target: Array,
    selection: Tokens | None,
    trainer: Trainer,
    settings: StaceySettings,
) -> list[float]:
    """Supervise each head alone. With no `selection` rows, some are held out of training."""
    rows = np.arange(len(tokens))
    if selection is None:
        held = holdout_mask(tokens.labels, related_groups(examples), 0.15, trainer.seed)
        if not held.any():
            raise HuaslimError("too few rows to select heads on. Name them with stacey.heads.")
        rows, selection = rows[~held], tokens.take(rows[held])
    accuracies = []
    for head in range(load_config(trainer.settings.model).num_attention_heads):
        recipe = supervising_heads((head,), target, settings).take(rows, tokens)
        model = trainer.train(tokens.take(rows), recipe, f"a trial of head {head}").classifier
        logits = predict_logits(model, selection, trainer.compute)
        accuracies.append(float((logits.argmax(1) == selection.labels).mean()))
    return accuracies
