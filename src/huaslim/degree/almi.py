"""Attention-based local mutual information between tokens and labels."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.artifacts import matrix_column, read_artifact, write_artifact
from huaslim.core.ragged import Array
from huaslim.tokens.tokens import Tokens


def local_mutual_information(mass: Array) -> Array:
    """HuaSLIM Eq. 1 from attention(t, y), [tokens, labels]. From counts it is plain LMI."""
    joint = mass / max(mass.sum(), 1e-30)
    independent = joint.sum(1, keepdims=True) * joint.sum(0, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    return joint * np.log(ratio)


@dataclass(frozen=True)
class TokenMass:
    """For each token type that occurs and each label: its count, and the attention that it got."""

    ids: Array
    counts: Array  # [tokens, labels]
    neural: Array
    human: Array

    @classmethod
    def of(cls, tokens: Tokens, neural: Array, human: Array) -> "TokenMass":
        labels = len(tokens.classes)
        seen = np.bincount(tokens.ids[tokens.in_text], minlength=tokens.ids.max() + 1) > 0
        place = np.maximum(np.cumsum(seen) - 1, 0)
        cells = place[tokens.ids] * labels + np.repeat(tokens.labels, tokens.lengths)

        def summed(weights: Array) -> Array:
            sums = np.bincount(cells, weights * tokens.in_text, seen.sum() * labels)
            return sums.reshape(-1, labels)

        return cls(np.flatnonzero(seen), summed(tokens.in_text), summed(neural), summed(human))

    def save(self, path: Path, **about: Any) -> None:
        masses = {"counts": self.counts, "neural": self.neural, "human": self.human}
        scores = {"lmi": self.counts, "neural_almi": self.neural, "human_almi": self.human}
        matrices = masses | {name: local_mutual_information(mass) for name, mass in scores.items()}
        columns = {name: matrix_column(matrix) for name, matrix in matrices.items()}
        write_artifact(path, "ALMI scores", {"ids": self.ids, **columns}, **about)

    @classmethod
    def load(cls, path: Path, **expected: Any) -> "TokenMass":
        stored = read_artifact(path, "ALMI scores", **expected)
        return cls(stored.column("ids"), *(stored.matrix(each.name) for each in fields(cls)[1:]))
