"""Training only the rows of the embedding table that the data can reach.

The other rows would get no gradient, yet in a small encoder they are most of the optimiser's work.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from huaslim.core.ragged import Array


class _SeenWords(nn.Module):
    places: Tensor

    def __init__(self, table: nn.Embedding, seen: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(table.weight.detach()[seen])
        places = seen.new_zeros(table.num_embeddings)
        places[seen] = torch.arange(len(seen), device=seen.device)
        self.register_buffer("places", places, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight.index_select(0, self.places[ids].flatten()).unflatten(0, ids.shape)


@contextmanager
def only_seen_words(network: Any, ids: Array, pad_id: int, decay: float) -> Iterator[None]:
    """`decay` is what weight decay would have left of the other rows."""
    table = network.get_input_embeddings()
    seen = torch.from_numpy(np.union1d(np.flatnonzero(np.bincount(ids)), [pad_id]))
    compact = _SeenWords(table, seen.to(table.weight.device))
    network.set_input_embeddings(compact)
    yield
    table.to(compact.weight.device)
    with torch.no_grad():
        table.weight.mul_(decay)[seen.to(table.weight.device)] = compact.weight
    network.set_input_embeddings(table)
