"""Logits and attention for many rows, in one pass."""

from collections.abc import Callable, Iterator
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np
import torch

from huaslim.core.arrays import Array, normalise_rows
from huaslim.core.messages import progress
from huaslim.data.examples import Examples
from huaslim.models.batch import Padding
from huaslim.models.classifier import Classifier, Output
from huaslim.models.compute import Compute, explain_memory_errors
from huaslim.models.pretrained import is_supported
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens

KEY_BYTES = 16
_MOST_PADDING = 1 / 32  # of a full batch, which is about what it costs to start another


def batches_by_length(lengths: Array, budget: int, *, padded: bool = True) -> Iterator[Array]:
    """Rows of like length, longest first, with at most `budget` tokens in a padded batch."""
    order = np.argsort(-lengths, kind="stable")
    start = 0
    while start < len(order):
        size = max(budget // max(int(lengths[order[start]]), 1), 1)
        rows = order[start : start + size]
        padding = np.cumsum(lengths[rows[0]] - lengths[rows])
        rows = rows[padding <= (_MOST_PADDING * budget if padded else 0)]
        yield rows
        start += len(rows)


def _run(
    model: Classifier,
    tokens: Tokens,
    compute: Compute,
    attention_layers: int = 0,
    per_token: Callable[[Output], torch.Tensor] | None = None,
    states: bool = False,
) -> tuple[Array, Array]:
    """Logits, and `per_token`'s [batch, length, columns] laid out flat. Each row runs once.

    With `states`, the first token's last hidden state takes the place of the logits.
    """
    model.on(compute).eval()
    budget = (2_048 if compute.device.type == "cpu" else 16_384) // compute.settings.accumulation
    # Other models differ in which side they pad and which token they read, so they get no padding.
    batches = batches_by_length(tokens.lengths, budget, padded=is_supported(model.config))
    mine = list(batches)[compute.rank :: compute.processes]
    width = model.config.hidden_size if states else len(model.classes)
    logits = np.zeros((len(tokens), width), dtype=np.float32)
    flat: Any = np.zeros((0, 0), dtype=np.float32)
    with (
        torch.no_grad(),
        compute.running(),
        explain_memory_errors("Lower max_tokens, or use the device cpu."),
        progress("predicting", sum(map(len, mine)), show=compute.is_main) as bar,
    ):
        for rows in mine:
            padding = Padding.of(tokens, rows)
            batch = padding.batch(model.pad_id, compute.device)
            if states:
                output = Output(model.first_token_state(batch).float(), [], None)
            else:
                output = model(batch, attention_layers)
            logits[rows] = output.logits.cpu().numpy()
            if per_token is not None:
                values = per_token(output).cpu().numpy()[padding.real]
                if not flat.size:
                    flat = np.zeros((len(tokens.ids), values.shape[1]), dtype=np.float32)
                flat[padding.places[padding.real]] = values
            bar.update(len(rows))
    if compute.processes > 1:  # every other process holds zeros for this one's rows
        logits = np.sum(compute.gather([logits]), axis=0)
        flat = np.sum([part for part in compute.gather([flat]) if part.size] or [flat], axis=0)
    return logits, flat


def predict_logits(model: Classifier, tokens: Tokens, compute: Compute) -> Array:
    return _run(model, tokens, compute)[0]


def first_token_states(model: Classifier, tokens: Tokens, compute: Compute) -> Array:
    return _run(model, tokens, compute, states=True)[0]


def token_keys(tokens: Tokens) -> list[bytes]:
    ids = (tokens.ids[tokens.span(row)].tobytes() for row in range(len(tokens)))
    return [blake2b(each, digest_size=KEY_BYTES).digest() for each in ids]


def once_each(tokens: Tokens, read: Callable[[Tokens], Array], known: dict[bytes, Array]) -> Array:
    """`read` is given only the rows that are not `known` yet, and each of those once."""
    keys = token_keys(tokens)
    if new := {key: row for row, key in enumerate(keys) if key not in known}:
        known.update(zip(new, read(tokens.take(np.array(list(new.values())))), strict=True))
    return np.array([known[key] for key in keys])


def logits_on(
    model: Classifier,
    tokenizer: Tokenizer,
    examples: Examples,
    compute: Compute,
    *,
    windows: bool = False,
    known: dict[bytes, Array] | None = None,
) -> Array:
    """For texts. Read in windows, a long one gets the mean of their logits."""
    read = partial(predict_logits, model, compute=compute)
    known = {} if known is None else known
    if not len(examples):
        return np.zeros((0, len(model.classes)))
    if not (windows or model.reads_windows):
        return once_each(tokenizer.tokenize(examples, []), read, known)
    pieces = tokenizer.windows(examples, [])
    return pieces.mean(once_each(pieces.tokens, read, known))


def logits_and_attention(
    model: Classifier, tokens: Tokens, compute: Compute
) -> tuple[Array, Array]:
    """Attention has special tokens dropped and each row renormalised."""
    logits, flat = _run(model, tokens, compute, 1, lambda output: output.attention.unsqueeze(-1))
    return logits, normalise_rows(flat[:, 0] * tokens.in_text, tokens.bounds)


def attention_by_head(model: Classifier, tokens: Tokens, compute: Compute) -> Array:
    """[tokens, heads]: the first token's row in the last layer."""
    return _run(model, tokens, compute, 1, lambda output: output.layers[-1].mT)[1]


def attention_by_layer(model: Classifier, tokens: Tokens, compute: Compute) -> Array:
    """[tokens, layers + 1]: each layer's mean head, then the attention behind the prediction."""

    def stacked(output: Output) -> torch.Tensor:
        return torch.stack([*(layer.mean(1) for layer in output.layers), output.attention], -1)

    return _run(model, tokens, compute, model.config.num_hidden_layers, stacked)[1]
