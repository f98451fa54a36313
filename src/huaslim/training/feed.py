"""The host's part of a step: the tensors that a recipe needs for some rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from huaslim.core.ragged import Array
from huaslim.models.batch import Padding, to_device
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe


@dataclass(frozen=True)
class Feed:
    tokens: Tokens
    recipe: Recipe
    pad_id: int
    device: torch.device
    width_step: int = 1

    def tensors(self, rows: Array, part: Array, counted: bool = True) -> dict[str, Tensor]:
        """For `rows[part]`. Shares are of the whole batch, so that its parts add up to it."""
        recipe, own = self.recipe, rows[part]
        read, values = own, {"shares": np.full(len(own), counted / len(rows))}
        if recipe.minority is not None:
            partners, ratios = self.partners(rows)
            read, values["ratios"] = np.concatenate([own, partners[part]]), ratios[part]
        gold = self.tokens.labels[own, None] == np.arange(len(self.tokens.classes))
        values["targets"] = gold if recipe.targets is None else recipe.targets[own]
        for name in {"offsets", "weights"} & recipe.arrays.keys():
            values[name] = recipe.arrays[name][own]
        padding = Padding.of(self.tokens, read, self._width(read))
        if recipe.attention is not None:
            values["attention"] = padding.padded(recipe.attention)
        return padding.batch(self.pad_id, self.device)._asdict() | {
            name: to_device(values[name].astype(np.float32), self.device) for name in sorted(values)
        }

    def partners(self, rows: Array) -> tuple[Array, Array]:
        """For each row, a minority row of its class and how much of it to mix in.

        The batch seeds the draw, so it is new each epoch and the same in a resumed run.
        """
        assert self.recipe.minority is not None
        random, partners = np.random.default_rng(rows.tolist()), rows.copy()
        for label, pool in enumerate(self._minorities):
            mixed = (self.tokens.labels[rows] == label) & ~self.recipe.minority[rows]
            if len(pool):
                partners[mixed] = random.choice(pool, mixed.sum())
        ratios = random.uniform(0, self.recipe.objective.mixing, len(rows))
        return partners, ratios * (partners != rows)

    @cached_property
    def _minorities(self) -> list[Array]:
        labels, classes = self.tokens.labels, range(len(self.tokens.classes))
        return [np.flatnonzero((labels == label) & self.recipe.minority) for label in classes]

    @cached_property
    def _longest(self) -> int:
        return int(self.tokens.lengths.max())

    def _width(self, rows: Array) -> int:
        width = (self.tokens.bounds[rows + 1] - self.tokens.bounds[rows]).max()
        return min(math.ceil(width / self.width_step) * self.width_step, self._longest)
