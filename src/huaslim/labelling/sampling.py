"""A model's accuracy on new texts, from about a hundred labels. Its confidence cannot give that.

The texts are sorted by the model's answer and confidence, and cut into ten equal strata with as
many labels in each. Within a stratum they are spread over its kinds of text, which serves
training, and every text has the same chance. If the errors gather in some strata, that is more
precise than a random sample, and if they do not it is as precise.
`benchmarks/estimate.py` measures both.
"""

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from sklearn.utils.extmath import randomized_svd

from huaslim.core.arrays import Array
from huaslim.data.editing import Row
from huaslim.data.intervals import ALPHA, Interval
from huaslim.predictors.tfidf import word_tfidf

TO_LABEL, _STRATA = 100, 10
_DIRECTIONS = 20  # of TF-IDF, which tell one kind of text from another
MOST_ASKED = 500  # more would hardly narrow the interval
_MOST_GAIN = 2  # ten labels that agree by luck must not pass for certainty


def rows_to_label(scores: Array, rows: list[Row], seed: int) -> pd.DataFrame:
    """`scores` [texts, classes] to each chosen text's `place`, `stratum` and that one's `size`."""
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(scores)), scores.max(1), scores.argmax(1)))
    strata = np.array_split(order, _STRATA if len(scores) > TO_LABEL else 1)
    words, size = word_tfidf().fit_transform(rows), min(_DIRECTIONS, len(rows))
    vectors = randomized_svd(words, size, random_state=seed)
    vectors = vectors[0] * vectors[1]
    chosen = [
        (int(place), number, len(stratum))
        for number, stratum in enumerate(strata)
        for place in _spread(vectors, stratum, TO_LABEL // len(strata), random)
    ]
    # Shuffled, so that the order tells the labeller nothing.
    table = pd.DataFrame(chosen, columns=["place", "stratum", "size"])
    return table.iloc[random.permutation(len(table))].reset_index(drop=True)


def _spread(vectors: Array, places: Array, count: int, random: np.random.Generator) -> list[int]:
    """One from each of `count` equal cells, which are cut where the vectors vary most."""
    if count == 1 or len(places) <= count:
        return list(random.permutation(places)[:count])
    centred, half = vectors[places] - vectors[places].mean(0), count // 2
    along = np.linalg.svd(centred, full_matrices=False)[0][:, 0]
    first, second = np.split(
        places[np.argsort(along, kind="stable")], [len(places) * half // count]
    )
    return _spread(vectors, first, half, random) + _spread(vectors, second, count - half, random)


def estimated_accuracy(right: Array, strata: Array, sizes: Array) -> Interval:
    """With Clopper and Pearson's interval on the effective number of rows (Korn and Graubard
    1998). A stratum with fewer than two labels has no variance, so then all are pooled."""
    table = pd.DataFrame({"right": right.astype(float), "size": sizes}).groupby(strata)
    means, counts, totals = table["right"].mean(), table.size(), table["size"].first()
    value, rows = float(right.mean()), float(len(right))
    if len(counts) == _STRATA and counts.min() > 1:
        shares = totals / totals.sum()
        value = float(np.average(means, weights=totals))
        # The texts that the model was asked about are themselves a sample.
        between = shares @ (means - value) ** 2 / totals.sum()
        variance = shares**2 @ (table["right"].var() / counts) + between
        if variance > 0:
            rows = min(value * (1 - value) / variance, _MOST_GAIN * rows)
    hits, misses = rows * value, rows * (1 - value)
    low = betaincinv(hits, misses + 1, ALPHA) if value > 0 else 0.0
    high = betaincinv(hits + 1, misses, 1 - ALPHA) if misses > 1e-9 else 1.0
    return Interval(value, float(low), float(high))
