"""A forward pass over the weights of BERT, RoBERTa, XLM-R and DistilBERT.

It gives Transformers' values, but computes attention weights only for the first token, and in
the last layer computes only that token's row unless the head reads them all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from huaslim.models.batch import Batch
from huaslim.models.compute import in_float32

_SMALL_POOL, _LARGE_POOL = 2**22, 2**24


@cache
def _pool(size: int, rate: float, dtype: torch.dtype) -> Tensor:
    # A fixed seed: masks then depend on the step's seed alone, and a resumed run repeats them.
    kept = torch.rand(size, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return values
    size = values.numel()
    if not values.is_cpu or torch.compiler.is_compiling() or 2 * size > _LARGE_POOL:
        return functional.dropout(values, rate)
    pool = _pool(_LARGE_POOL if 2 * size > _SMALL_POOL else _SMALL_POOL, rate, values.dtype)
    start = int(torch.randint(len(pool) - size, ()))
    return values * pool[start : start + size].view(values.shape)


MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "distilbert")


@dataclass(frozen=True)
class _Layer:
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    merge: nn.Linear
    first_norm: nn.LayerNorm
    expand: nn.Linear
    activation: Callable[[Tensor], Tensor]
    contract: nn.Linear
    second_norm: nn.LayerNorm
    attention_dropout: float
    merge_dropout: float
    output_dropout: float


def layers_of(base: Any) -> list[_Layer]:
    config = base.config
    if config.model_type == "distilbert":
        return [
            _Layer(
                query=block.attention.q_lin,
                key=block.attention.k_lin,
                value=block.attention.v_lin,
                merge=block.attention.out_lin,
                first_norm=block.sa_layer_norm,
                expand=block.ffn.lin1,
                activation=block.ffn.activation,
                contract=block.ffn.lin2,
                second_norm=block.output_layer_norm,
                attention_dropout=config.attention_dropout,
                merge_dropout=0,
                output_dropout=config.dropout,
            )
            for block in base.transformer.layer
        ]
    return [
        _Layer(
            query=block.attention.self.query,
            key=block.attention.self.key,
            value=block.attention.self.value,
            merge=block.attention.output.dense,
            first_norm=block.attention.output.LayerNorm,
            expand=block.intermediate.dense,
            activation=block.intermediate.intermediate_act_fn,
            contract=block.output.dense,
            second_norm=block.output.LayerNorm,
            attention_dropout=config.attention_probs_dropout_prob,
            merge_dropout=config.hidden_dropout_prob,
            output_dropout=config.hidden_dropout_prob,
        )
        for block in base.encoder.layer
    ]


def encode(
    base: Any, batch: Batch, *, every_token: bool, attention_layers: int
) -> tuple[Tensor, list[Tensor]]:
    """Hidden states, and the first token's attention in the last `attention_layers` layers.

    Shapes: [batch, length or 1, hidden], and [batch, heads, length] for each layer.
    """
    heads, layers = base.config.num_attention_heads, layers_of(base)
    hidden = _embed(base, batch)
    padding = torch.zeros_like(batch.mask, dtype=torch.float32).masked_fill(~batch.mask, -torch.inf)
    attention = []
    for remaining, layer in zip(range(len(layers), 0, -1), layers, strict=True):
        first_only = remaining == 1 and not every_token
        if first_only or remaining <= attention_layers:
            attention.append(_first_row_weights(layer, hidden, padding, heads))
        if first_only:
            weights = dropout(attention[-1], layer.attention_dropout, base.training)
            context, hidden = _first_row_context(layer, hidden, weights), hidden[:, :1]
        else:
            context = _self_attention(layer, hidden, padding, heads, base.training)
        merged = dropout(layer.merge(context), layer.merge_dropout, base.training)
        hidden = layer.first_norm(hidden + merged)
        output = layer.contract(layer.activation(layer.expand(hidden)))
        hidden = layer.second_norm(hidden + dropout(output, layer.output_dropout, base.training))
    return hidden, attention


def classify(model: Any, hidden: Tensor) -> Tensor:
    """The model's own head, which reads the first token."""
    with in_float32(hidden):
        hidden = hidden.float()
        if model.config.model_type == "bert":
            return model.classifier(model.dropout(model.bert.pooler(hidden)))
        if model.config.model_type == "distilbert":
            return model.classifier(model.dropout(model.pre_classifier(hidden[:, 0]).relu()))
        return model.classifier(hidden)


def _embed(base: Any, batch: Batch) -> Tensor:
    tables = base.embeddings
    first = base.config.pad_token_id + 1 if "roberta" in base.config.model_type else 0
    positions = tables.position_embeddings.weight[first : first + batch.ids.shape[1]]
    summed = tables.word_embeddings(batch.ids) + positions
    if hasattr(tables, "token_type_embeddings"):
        types = tables.token_type_embeddings.weight
        summed = summed + types[0]
        if base.config.model_type == "bert" and len(types) > 1:
            summed = torch.addcmul(summed, batch.type_ids.unsqueeze(-1), types[1] - types[0])
    return dropout(tables.LayerNorm(summed), tables.dropout.p, base.training)


def _self_attention(
    layer: _Layer, hidden: Tensor, padding: Tensor, heads: int, training: bool
) -> Tensor:
    projections = (layer.query, layer.key, layer.value)
    weight = torch.cat([projection.weight for projection in projections])
    bias = torch.cat([projection.bias for projection in projections])
    projected = functional.linear(hidden, weight, bias).unflatten(-1, (3, heads, -1))
    query, key, value = projected.permute(2, 0, 3, 1, 4)  # each [batch, heads, length, width]
    padding = padding[:, None, None, :].to(query.dtype)
    rate = layer.attention_dropout if training else 0.0
    if rate and not hidden.is_cuda:  # only CUDA has a fused kernel with dropout
        scores = torch.add(padding, query @ key.mT, alpha=query.shape[-1] ** -0.5)
        context = dropout(scores.softmax(-1), rate, training) @ value
    else:
        context = functional.scaled_dot_product_attention(query, key, value, padding, rate)
    return context.transpose(1, 2).flatten(2)


def _first_row_weights(layer: _Layer, hidden: Tensor, padding: Tensor, heads: int) -> Tensor:
    """With one query, q . (W x) is cheaper as (q W) . x. The key's bias cancels in the softmax."""
    with in_float32(hidden):
        hidden = hidden.float()
        query = layer.query(hidden[:, 0]).unflatten(-1, (heads, -1))
        probe = torch.einsum("bhw,hwd->bhd", query, layer.key.weight.unflatten(0, (heads, -1)))
        return (probe @ hidden.mT * query.shape[-1] ** -0.5 + padding[:, None, :]).softmax(-1)


def _first_row_context(layer: _Layer, hidden: Tensor, weights: Tensor) -> Tensor:
    """Likewise, average the tokens first and project the one average."""
    with in_float32(hidden):
        by_head = (weights.shape[1], -1)
        averages = weights @ hidden.float()
        context = torch.einsum("bhd,hwd->bhw", averages, layer.value.weight.unflatten(0, by_head))
        context = context + weights.sum(-1, keepdim=True) * layer.value.bias.unflatten(0, by_head)
        return context.flatten(1).unsqueeze(1)
