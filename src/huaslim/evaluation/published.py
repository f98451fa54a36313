"""The papers' own figures, for a column that is marked as theirs."""

import math
from collections.abc import Mapping

HUASLIM_COLUMNS = (
    *(("mnli", "dev", ""), ("mnli", "dev-mm", ""), ("mnli", "hans", "")),
    *(("fever", "dev", ""), ("fever", "sym1", ""), ("fever", "sym2", "")),
    *(("qqp", "dev", "duplicate"), ("qqp", "dev", "not_duplicate")),
    *(("qqp", "paws", "duplicate"), ("qqp", "paws", "not_duplicate")),
)
_STACEY_COLUMNS = tuple(
    ("esnli", split, "") for split in ("dev", "test", "hard", "mnli-mm", "mnli-m", "anli", "hans")
)

# Ren and Xiong (2023), Tables 1 to 3, in the order of the columns above.
_HUASLIM = {
    "BERT-base": {
        "finetune": "84.2 83.4 61.5 85.2 55.3 63.1 88.3 91.5 85.2 23.2",
        "reweight": "83.5 81.3 69.2 84.3 56.4 64.9 85.5 91.9 89.2 50.6",
        "poe": "82.9 81.0 67.9 82.4 58.1 64.3 80.8 93.5 71.0 49.9",
        "confidence": "84.5 82.7 69.1 85.5 57.9 65.0 85.5 91.5 91.0 19.8",
        "huaslim": "84.7 84.2 70.1 85.6 61.7 66.4 89.1 91.3 91.0 52.7",
        "no-lexical-bias": "84.5 84.1 68.4 85.3 61.4 66.1 88.6 90.7 89.7 42.8",
        "no-model-bias": "84.4 83.9 67.5 85.2 60.7 65.9 88.3 90.4 89.2 46.5",
        "no-identification": "84.2 83.7 66.3 85.4 58.8 65.2 87.6 90.2 88.5 39.7",
        "no-dynamic-temperature": "84.6 84.0 64.2 85.8 56.8 63.8 88.9 91.3 87.5 35.0",
        "no-attention-layer": "84.4 83.9 69.1 85.2 61.4 66.1 88.4 91.0 90.3 48.2",
        "no-attention-loss": "84.3 83.5 68.9 85.3 61.2 66.2 87.5 91.1 90.8 46.4",
        "mask-lmi": "- - 62.7 - 56.4 64.1 - - 84.5 35.7",
        "mask-attention": "- - 63.5 - 57.6 64.6 - - 85.3 36.4",
        "mask-neural-almi": "- - 64.5 - 57.4 65.3 - - 85.6 37.8",
        "mask-human-almi": "- - 64.0 - 56.9 64.6 - - 85.1 37.2",
        "mask-degree": "- - 65.1 - 58.9 67.5 - - 86.2 40.7",
    },
    "RoBERTa": {
        "finetune": "87.6 87.1 68.3 86.1 57.4 63.8 92.2 92.9 87.1 30.5",
        "reweight": "85.7 84.8 73.1 83.5 59.2 66.1 87.6 88.2 90.7 47.5",
        "poe": "84.2 83.2 71.3 85.0 61.7 65.3 85.5 91.6 90.2 40.3",
        "confidence": "87.1 86.6 74.4 85.8 61.9 66.5 91.4 93.1 92.2 36.7",
        "huaslim": "87.9 88.1 75.5 87.1 63.7 66.9 92.6 93.3 91.5 56.1",
    },
}
# Stacey, Belinkov and Rei (2022), from their poster.
_STACEY = {
    "BERT-base": {
        "finetune": "90.05 89.77 79.36 72.52 72.28 31.81 56.83",
        "stacey-layer": "90.40 90.09 79.96 73.03 73.10 31.47 57.85",
        "stacey-heads": "90.45 90.17 80.15 73.36 73.19 31.41 58.42",
        "stacey-pruthi": "- 89.99 79.90 - - - -",
    }
}
# Their percentages of attention, for the baseline and for three supervised heads.
ATTENTION_SHARES = {
    "premise": (22.9, 50.9),
    "noun": (28.1, 43.5),
    "verb": (14.3, 18.2),
    "adjective": (5.2, 8.3),
    "determiner": (14.3, 6.0),
    "punctuation": (14.2, 7.7),
}
# The appendix of Ren and Xiong: MNLI's top tokens for contradiction. One is illegible in our copy.
CONTRADICTION_TOKENS = {
    "neural ALMI": ["no", "not", ".", "'", "never", "any", "all", "nothing"],
    "human ALMI": ["no", "not", ".", "'", "never", "any", "all", "don"],
    "degree": [".", "no", "not", "never", "(illegible)", "any", "only", "is"],
}
# The public sets that they used. A few rows of those have no text, and are not read.
_ROWS = {
    "mnli": {"train": 392_702, "dev": 9_815, "dev-mm": 9_832, "hans": 30_000},
    "fever": {"train": 242_911, "dev": 16_664, "sym1": 717, "sym2": 712},
    "qqp": {"train": 363_846, "dev": 40_430, "paws": 677},
}
_UNREAD = 0.01


def is_papers_setting(task: str, encoder: str, rows: Mapping[str, int]) -> bool:
    """Whether scores can be set beside Ren and Xiong's. PAWS-QQP may be absent."""
    sizes = [(rows[split], size) for split, size in _ROWS.get(task, {}).items() if split in rows]
    is_whole = all(math.isclose(*each, rel_tol=_UNREAD) for each in sizes)
    return encoder in ("bert-base", "roberta-base") and bool(sizes) and is_whole


def papers_encoder(encoder: str) -> str:
    return "RoBERTa" if encoder == "roberta-base" else "BERT-base"


def published_figure(encoder: str, method: str, column: tuple[str, str, str]) -> float:
    """One cell of the papers' tables, for a task, split and label. NaN if they have none."""
    is_stacey = column[0] == "esnli"
    columns, figures = (_STACEY_COLUMNS, _STACEY) if is_stacey else (HUASLIM_COLUMNS, _HUASLIM)
    row = figures.get(papers_encoder(encoder), {}).get(method, "").split()
    cell = dict(zip(columns, row, strict=False)).get(column, "-")
    return math.nan if cell == "-" else float(cell)


def published_gain(task: str, encoder: str, split: str, method: str, other: str) -> float:
    """The mean over classes, where the paper scores each apart."""
    labels = ("duplicate", "not_duplicate") if task == "qqp" else ("",)
    columns = [(task, split, label) for label in labels]
    gains = [
        published_figure(encoder, method, c) - published_figure(encoder, other, c) for c in columns
    ]
    return sum(gains) / len(gains)
