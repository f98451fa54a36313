"""How well 100 labels give an accuracy: python -m benchmarks.estimate DATA [SET ...]

DATA is as for benchmarks.natural. A TF-IDF model answers each shifted split, and 300 draws of
the rows to label are set beside as many random samples under the same kind of interval.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.natural import chosen_sets
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import read
from huaslim.labelling.sampling import (
    MOST_ASKED,
    TO_LABEL,
    estimated_accuracy,
    rows_to_label,
)
from huaslim.predictors.tfidf import TfidfPredictor

DRAWS = 300

if __name__ == "__main__":
    for data in chosen_sets(Path(sys.argv[1]), sys.argv[2:]):
        model = TfidfPredictor(read(data / "train.jsonl.gz", Layout()).examples)
        for path in sorted(data.glob("shifted*")):
            rows = read(path, Layout()).examples.sample(5_000, 0)
            scores, right, ours, plain = model(rows.rows), model.is_right(rows), [], []
            for seed in range(DRAWS):
                # With replacement, so that the split stands for an endless stream of new texts.
                asked = np.random.default_rng(seed).integers(len(rows), size=MOST_ASKED)
                place, stratum, size = (
                    rows_to_label(scores[asked], rows.take(asked).rows, seed).to_numpy().T
                )
                ours.append(estimated_accuracy(right[asked][place], stratum, size))
                plain.append(estimated_accuracy(right[asked][:TO_LABEL], 0 * stratum, size))
            (_, low, high), (_, wide_low, wide_high) = np.array(ours).T, np.array(plain).T
            print(
                f"{data.name} {path.name.split('.')[0]}: accuracy {right.mean():.1%}, covered "
                f"{((low <= right.mean()) & (right.mean() <= high)).mean():.1%}, width "
                f"{100 * (high - low).mean():.1f} against "
                f"{100 * (wide_high - wide_low).mean():.1f}",
                flush=True,
            )
