"""Simulated gaze against human reading: python -m benchmarks.gaze_validity FOLDER

FOLDER holds schilling.csv.gz and provo.csv.gz (columns: docs/performance.md).
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from huaslim.attention import ez_reader
from huaslim.attention.gaze import simulate_gaze
from huaslim.core.arrays import bounds_of
from huaslim.core.settings import GazeSettings

# Schilling, Rayner and Chumbley (1998), for five frequency classes.
HUMAN = pd.DataFrame(
    {
        "first_fixation": [248, 234, 228, 223, 208],
        "gaze": [293, 272, 256, 234, 214],
        "once": [0.68, 0.70, 0.68, 0.44, 0.32],
        "skipped": [0.10, 0.13, 0.22, 0.55, 0.67],
    }
)
SPREAD = np.sqrt(HUMAN[["once", "skipped"]] * (1 - HUMAN[["once", "skipped"]])).assign(
    first_fixation=[26.34, 31.65, 31.31, 42.21, 64.75], gaze=[38.76, 44.81, 40.29, 56.61, 71.11]
)


def read_words(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def schilling_rmsd(words: pd.DataFrame, readers: int = 1_000) -> float:
    bounds = bounds_of(words.groupby("sentence_id").size())
    sums = ez_reader.simulate(
        words["length"].to_numpy(),
        words["frequency"].to_numpy(),
        bounds,
        np.random.default_rng(0).integers(2**63, size=len(bounds) - 1).astype(np.uint64),
        readers,
        cloze=words["cloze"].to_numpy(),
        drop_regressions=True,
    ).T
    simulated = pd.DataFrame(
        {
            "first_fixation": sums[ez_reader.FIRST_FIXATION] / sums[ez_reader.FIXATED].clip(1),
            "gaze": sums[ez_reader.GAZE] / sums[ez_reader.FIXATED].clip(1),
            "once": sums[ez_reader.FIXATED_ONCE] / sums[ez_reader.READERS],
            "skipped": 1 - sums[ez_reader.FIXATED] / sums[ez_reader.READERS],
        }
    ).drop(index=[*bounds[:-1], *(bounds[1:] - 1)])
    classes = np.digitize(words["frequency"][simulated.index], [10, 100, 1_000, 10_000], right=True)
    errors = (simulated.groupby(classes).mean() - HUMAN) / SPREAD
    return float(np.sqrt((errors.to_numpy() ** 2).mean()))


def sentences(words: pd.DataFrame) -> list[str]:
    return list(words.groupby("sentence_id")["word"].agg(" ".join))


def provo_spearman(words: pd.DataFrame) -> dict[str, float]:
    simulated = pd.Series(simulate_gaze(sentences(words), GazeSettings()).gaze_ms)
    inner = (words["position"] > 0) & (words["position"].shift(-1) > 0)
    human = words["gaze_ms"]
    return {
        "inner words": simulated[inner].corr(human[inner], method="spearman"),
        "all words": simulated.corr(human, method="spearman"),
        "word length alone, inner words": words["word"]
        .str.len()[inner]
        .corr(human[inner], method="spearman"),
    }


def readings_per_cpu_second(words: pd.DataFrame) -> float:
    texts = [f"{text} {copy}" for copy in range(100) for text in sentences(words)]
    start = time.process_time()
    gaze = simulate_gaze(texts, GazeSettings())
    return len(gaze.gaze_ms) * GazeSettings().readers / (time.process_time() - start)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    provo = read_words(folder / "provo.csv.gz")
    print(f"Schilling RMSD: {schilling_rmsd(read_words(folder / 'schilling.csv.gz')):.3f}")
    for words_used, correlation in provo_spearman(provo).items():
        print(f"Provo gaze duration, Spearman, {words_used}: {correlation:.3f}")
    print(f"Word readings per CPU-second, from text: {readings_per_cpu_second(provo):,.0f}")
