"""ALMI, degrees and beta for 400,000 generated rows: python -m benchmarks.ranking_speed"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks.timing import best_seconds
from huaslim.attention.degree import TokenMass, degree_table, example_beta
from huaslim.core.arrays import bounds_of, normalise_rows
from huaslim.core.settings import RankSettings
from huaslim.models.tokens import Tokens

ROWS = 400_000

if __name__ == "__main__":
    random = np.random.default_rng(0)
    bounds = bounds_of(random.integers(10, 70, ROWS))
    ids = (random.zipf(1.2, bounds[-1]) % 30_000).astype(np.int32)
    unused, per_row = np.zeros(len(ids), dtype=np.int8), np.zeros(ROWS)
    labels = random.integers(3, size=ROWS)
    tokens = Tokens(
        per_row, labels, per_row, bounds, ids, unused, unused, unused, unused, list("abc"), ""
    )
    neural, human = (normalise_rows(random.random(len(ids)), bounds) for _ in range(2))
    names: Any = SimpleNamespace(names=lambda ids: ids.astype(str))

    def rank() -> None:
        mass, settings = TokenMass.of(tokens, neural, human), RankSettings()
        example_beta(tokens, degree_table(mass, settings, names, tokens.classes), settings)

    print(f"{ROWS:,} rows, {len(ids):,} tokens: {best_seconds({'all': rank}, 2)['all']:.1f} s")
