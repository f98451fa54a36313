"""HuaSLIM's ALMI (Eq. 1), each token's shortcut degree (Eq. 2), and each example's beta."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array, row_sums
from huaslim.core.artifacts import matrix_column, read_artifact, write_artifact
from huaslim.core.messages import warn
from huaslim.core.settings import Ranking, RankSettings
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens

_CAP = 0.95  # the usual quantile for winsorising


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


def min_max(scores: Array) -> Array:
    """HuaSLIM Eq. 2. Equal scores all become 1."""
    spread = np.ptp(scores) if scores.size else 0
    return (scores - scores.min()) / spread if spread > 0 else np.ones_like(scores)


def shortcut_degree(neural: Array, human: Array) -> Array:
    """(In - Ih) / In on scaled scores. The lowest neural score has no degree: -inf."""
    return np.divide(neural - human, neural, out=np.full(neural.shape, -np.inf), where=neural > 0)


def z_scores(counts: Array) -> Array:
    """How many standard errors each token's count with a label lies above chance."""
    share = counts.sum(0) / counts.sum()
    expected = counts.sum(1, keepdims=True) * share
    return np.asarray((counts - expected) / np.sqrt(expected * (1 - share)).clip(1e-9))


def _associations(mass: TokenMass, settings: RankSettings) -> tuple[Array, Array]:
    if settings.association == "attention":
        return mass.neural, mass.human
    neural = mass.counts if settings.association == "lmi" else mass.neural
    return local_mutual_information(neural), local_mutual_information(mass.human)


def degrees(mass: TokenMass, settings: RankSettings) -> Array:
    """[tokens, labels], with -inf for what is not ranked.

    Both lists are shares of all attention, so their difference needs no scaling. Eq. 2 scales
    each by its extremes, and one token that a model parks its attention on then reverses the order.
    """
    neural, human = _associations(mass, settings)
    if not settings.against_human:
        degree = neural
    elif settings.degree == "ratio":
        degree = shortcut_degree(min_max(neural), min_max(human))
    else:
        degree = neural - human
    if settings.candidates is None:
        return degree
    eligible = (neural > 0) & (mass.counts.sum(1, keepdims=True) >= settings.min_count)
    if settings.min_z is not None and settings.association != "attention":
        eligible &= z_scores(mass.counts) >= settings.min_z
    if settings.against_human:  # else a token would rank first for being opposed to the label
        eligible &= human > 0
    places = np.argsort(np.argsort(-np.where(eligible, neural, -np.inf), 0, kind="stable"), 0)
    return np.where(eligible & (places < settings.candidates), degree, -np.inf)


def ranking_scores(mass: TokenMass, ranking: Ranking, settings: RankSettings) -> Array:
    """The five rankings of HuaSLIM's Table 3, [tokens, labels]."""
    if ranking == "degree":
        return degrees(mass, settings)
    if ranking == "attention":
        return mass.neural
    masses = {"lmi": mass.counts, "neural-almi": mass.neural, "human-almi": mass.human}
    return local_mutual_information(masses[ranking])


def degree_table(
    mass: TokenMass, settings: RankSettings, tokenizer: Tokenizer, classes: list[str]
) -> pd.DataFrame:
    """The ranked tokens of every label, highest degree first."""
    degree = degrees(mass, settings)
    token, label = np.nonzero(np.isfinite(degree))
    neural, human = _associations(mass, settings)
    table = pd.DataFrame(
        {
            "feature": tokenizer.names(mass.ids[token]),
            "token_id": mass.ids[token],
            "label": np.array(classes)[label],
            "degree": degree[token, label],
            "neural_almi": neural[token, label],
            "human_almi": human[token, label],
            "count": mass.counts[token, label].astype(np.int64),
        }
    ).sort_values("degree", ascending=False, kind="stable", ignore_index=True)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table


def degree_matrix(table: pd.DataFrame, ids: Array, classes: list[str]) -> Array:
    """A table of degrees as [ids, classes], with -inf for what it lacks."""
    wide = table.pivot(index="token_id", columns="label", values="degree")
    return wide.reindex(index=ids, columns=classes).to_numpy(float, na_value=-np.inf)


def capped(degree: Array) -> Array:
    """Scaled to [0, 1] by a quantile, so that no one token sets the scale for the others."""
    if not len(positive := degree[degree > 0]):
        return np.zeros(degree.shape)
    return np.asarray((degree / np.quantile(positive, _CAP, method="lower")).clip(0, 1))


def top_degrees(degree: Array, settings: RankSettings) -> Array:
    """Each label's top N, or the top N overall, scaled to [0, 1]; 0 for every other token."""
    columns = degree if settings.by_label else degree.max(1, keepdims=True)
    places = np.argsort(np.argsort(-columns, 0, kind="stable"), 0)
    top = (places < settings.top) & np.isfinite(columns)
    weights = np.zeros(columns.shape)
    if settings.degree == "difference":
        weights[top] = capped(columns[top])
    else:
        for label, ranked in enumerate(top.T):
            weights[ranked, label] = min_max(columns[ranked, label])
    return np.broadcast_to(weights, degree.shape)


def example_beta(tokens: Tokens, table: pd.DataFrame, settings: RankSettings) -> Array:
    """The sum of a table's top degrees over each example's tokens, for its gold label."""
    degree = degree_matrix(table, np.arange(tokens.ids.max() + 1), tokens.classes)
    weights = top_degrees(degree, settings)
    if not weights.any():
        warn("no token goes with a label clearly enough to be ranked, so every beta is 0")
    per_token = weights[tokens.ids, np.repeat(tokens.labels, tokens.lengths)]
    return row_sums(per_token * tokens.in_text, tokens.bounds)
