"""Which of the last layer's heads to supervise, for one encoder."""

from typing import TYPE_CHECKING, Any

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.data.splits import holdout_mask, related_groups
from huaslim.methods.settings import StaceySettings
from huaslim.methods.stacey.supervision import supervising_heads
from huaslim.tokens.pretrained import load_config
from huaslim.tokens.tokens import Tokens

if TYPE_CHECKING:
    from huaslim.training.trainer import Trainer

_KEPT, _HELD_OUT = 3, 0.15


def trainings_to_select(config: Any) -> float:
    return float(config.num_attention_heads * (1 - _HELD_OUT))


def top_heads(accuracies: list[float]) -> tuple[int, ...]:
    """The best three, but at most half of them, or a small encoder would select nothing."""
    kept = min(_KEPT, max(len(accuracies) // 2, 1))
    return tuple(sorted(np.argsort(np.negative(accuracies), kind="stable")[:kept].tolist()))


def head_accuracies(
    examples: Examples,
    tokens: Tokens,
    target: Array,
    selection: Tokens | None,
    trainer: "Trainer",
    settings: StaceySettings,
) -> list[float]:
    """Supervise each head alone. With no `selection` rows, some are held out of training."""
    rows = np.arange(len(tokens))
    if selection is None:
        held = holdout_mask(tokens.labels, related_groups(examples), _HELD_OUT, trainer.seed)
        if not held.any():
            raise HuaslimError("too few rows to select heads on. Name them with stacey.heads.")
        rows, selection = rows[~held], tokens.take(rows[held])
    accuracies = []
    for head in range(load_config(trainer.settings.model).num_attention_heads):
        recipe = supervising_heads((head,), target, settings).take(rows, tokens)
        model = trainer.train(tokens.take(rows), recipe, f"a trial of head {head}").classifier
        logits = trainer.logits(model, selection)
        accuracies.append(float((logits.argmax(1) == selection.labels).mean()))
    return accuracies
