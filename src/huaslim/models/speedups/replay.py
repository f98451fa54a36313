"""A step recorded as a CUDA graph, once for each shape of its inputs.

A step is some hundreds of small kernels, and launching them takes longer than running them.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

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
        """A real step, which builds the kernels' plans and the optimiser's state."""
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            output = step(inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return output.clone()

    def _record(self, step: Callable[[Inputs], Tensor], inputs: Inputs) -> _Recording:
        graph, kept = torch.cuda.CUDAGraph(), {name: each.clone() for name, each in inputs.items()}
        with torch.cuda.graph(graph, self._memory, self._stream):
            return _Recording(graph, kept, step(kept))
