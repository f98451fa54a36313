"""Faster training steps with the same result. `compute.speedups` turns them off."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from huaslim.core.arrays import Array
from huaslim.models.batch import Batch


# Training only the rows of the embedding table that the data can reach.
# The others would get no gradient, yet in a small encoder they are most of the optimizer's work.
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


_PIECES = 6  # more would trim little, and leave the matrix products too small to run well


def logits_in_pieces(model: Any, batch: Batch) -> Tensor:
    """It reads the lengths back, so it is for a CPU."""
    lengths = batch.mask.sum(1)
    order = lengths.argsort(stable=True)
    pieces = (
        Batch(*(tensor[rows, : lengths[rows].max()] for tensor in batch))
        for rows in order.chunk(_PIECES)
    )
    return torch.cat([model(piece).logits for piece in pieces])[order.argsort()]


# A step recorded as a CUDA graph, once for each shape of its inputs.
# A step is some hundreds of small kernels, and launching them takes longer than running them.
Inputs = Mapping[str, Tensor]
WIDTH_STEP = 16  # lengths are rounded up to this, so that a few graphs serve every batch


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: Inputs
    output: Tensor


@cache
def _side_stream(device: torch.device) -> Any:
    """The default stream cannot be recorded. Each stream costs cuBLAS a workspace."""
    return torch.cuda.Stream(device)


class Replay:
    def __init__(self, device: torch.device) -> None:
        self._stream, self._memory = _side_stream(device), torch.cuda.graph_pool_handle()
        self._recordings: dict[Any, _Recording | None] = {}

    def __call__(self, step: Callable[[Inputs], Tensor], inputs: Inputs) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs.values())
        if shapes not in self._recordings:
            self._recordings[shapes] = None
            return self._warm_up(step, inputs)
        recording = self._recordings[shapes] or self._record(step, inputs)
        self._recordings[shapes] = recording
        for name, tensor in inputs.items():
            recording.inputs[name].copy_(tensor)
        recording.graph.replay()
        return recording.output.clone()  # the graphs share their memory

    def _warm_up(self, step: Callable[[Inputs], Tensor], inputs: Inputs) -> Tensor:
        """A real step, which builds the kernels' plans and the optimizer's state."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            output = step(inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return output.clone()

    def _record(self, step: Callable[[Inputs], Tensor], inputs: Inputs) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        kept = {name: each.clone() for name, each in inputs.items()}
        with torch.cuda.graph(graph, self._memory, self._stream):
            return _Recording(graph, kept, step(kept))
