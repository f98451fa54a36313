"""ALMI, degrees and beta for 400,000 generated rows: python -m benchmarks.ranking_speed"""

import numpy as np

from benchmarks.timing import best_seconds
from huaslim.attention.degree import TokenMass, example_beta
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
    rivals = {
        "all": lambda: example_beta(tokens, TokenMass.of(tokens, neural, human), RankSettings(), 50)
    }
    print(f"{ROWS:,} rows, {len(ids):,} tokens: {best_seconds(rivals, 2)['all']:.1f} s")
