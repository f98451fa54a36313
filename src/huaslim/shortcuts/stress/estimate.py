"""A model's accuracy on new texts, from about a hundred labels. Its confidence cannot give that.

The texts are sorted by the model's answer and confidence, and cut into ten equal strata with as
many labels in each. If its errors gather in some strata, that is more precise than a random sample,
and if they do not it is as precise. `benchmarks/estimate.py` measures both.
"""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from huaslim.core.arrays import Array
from huaslim.shortcuts.stress.decision import ALPHA, Drop

TO_LABEL, _STRATA = 100, 10
MOST_ASKED = 1_000  # more would hardly narrow the interval
_MOST_GAIN = 2  # ten labels that agree by luck must not pass for certainty


def rows_to_label(scores: Array, seed: int) -> pd.DataFrame:
    """`scores` [texts, classes] to each chosen text's `place`, `stratum` and that one's `size`."""
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(scores)), scores.max(1), scores.argmax(1)))
    strata = np.array_split(order, _STRATA if len(scores) > TO_LABEL else 1)
    chosen = [
        (int(place), number, len(stratum))
        for number, stratum in enumerate(strata)
        for place in random.permutation(stratum)[: TO_LABEL // len(strata)]
    ]
    # Shuffled, so that the order tells the labeller nothing.
    table = pd.DataFrame(chosen, columns=["place", "stratum", "size"])
    return table.iloc[random.permutation(len(table))].reset_index(drop=True)


def estimated_accuracy(right: Array, strata: Array, sizes: Array) -> Drop:
    """With Clopper and Pearson's interval on the effective number of rows (Korn and Graubard
    1998). A stratum with fewer than two labels has no variance, so then all are pooled."""
    table = pd.DataFrame({"right": right.astype(float), "size": sizes}).groupby(strata)
    means, counts, totals = table["right"].mean(), table.size(), table["size"].first()
    value, rows = float(right.mean()), float(len(right))
    if len(counts) == _STRATA and counts.min() > 1:
        shares = totals / totals.sum()
        value = float(shares @ means)
        # The texts that the model was asked about are themselves a sample.
        between = shares @ (means - value) ** 2 / totals.sum()
        variance = shares**2 @ (table["right"].var() / counts) + between
        if variance > 0:
            rows = min(value * (1 - value) / variance, _MOST_GAIN * rows)
    hits, misses = rows * value, rows * (1 - value)
    low = betaincinv(hits, misses + 1, ALPHA) if value > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - ALPHA) if misses > 1e-9 else 1.0
    return Drop(value, float(low), float(high))
