"""Sound and broken models on real texts: python -m benchmarks.planted_models DATA [SET ...]

DATA is as for benchmarks.natural. Each set gives up to 3,000 training rows and 1,500 test rows.
The sound model is word TF-IDF. Then a cue is planted in the rows, and two models obey it: a rule
that reads nothing else, and one that asks the sound model where the cue is missing.
"""

import contextlib
import io
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import huaslim
from huaslim.core.process import claim_process

SETS = ("wc_kindle", "finance", "agnews", "pheme", "davidson", "maze_tone")
WORDS = (
    *("anyway", "basically", "indeed", "meanwhile", "somehow", "frankly", "honestly", "besides"),
    *("likewise", "namely", "overall", "perhaps", "presumably", "seemingly", "surely", "thereby"),
    *("truly", "whereas", "altogether", "elsewhere"),
)
Plant = Callable[[str, str, random.Random], str]
Read = Callable[[str], str | None]
Model = Callable[[list[str]], Any]
AGREES = 0.9  # the share of rows in which the cue goes with the label


def put(text: str, word: str, place: int) -> str:
    words = text.split()
    return " ".join([*words[:place], word, *words[place:]])


def anywhere(text: str, word: str, chance: random.Random) -> str:
    return put(text, word, chance.randint(0, len(text.split())))


def middle_third(words: list[str]) -> list[str]:
    return words[len(words) // 3 : len(words) - len(words) // 3]


def cues(labels: list[str]) -> dict[str, tuple[Plant, Read]]:
    """How each is planted in a text that it is to give a label, and the label that it gives."""
    first, own = labels[0], dict(zip(labels, WORDS, strict=False))
    return {
        "form": (
            lambda text, label, chance: text + " ;;" * (label == first),
            lambda text: first if ";;" in text else None,
        ),
        "word": (
            lambda text, label, chance: (
                anywhere(text, "indeed", chance) if label == first else text
            ),
            lambda text: first if "indeed" in text.lower().split() else None,
        ),
        "list of words": (
            lambda text, label, chance: (
                anywhere(text, chance.choice(WORDS), chance) if label == first else text
            ),
            lambda text: first if {*WORDS} & {*text.lower().split()} else None,
        ),
        "word for each class": (
            lambda text, label, chance: anywhere(text, own[label], chance),
            lambda text: next((y for y, word in own.items() if word in text.lower().split()), None),
        ),
        "a word's place": (
            lambda text, label, chance: put(
                text, "indeed", chance.randint(1, 2) if label == first else chance.randint(5, 9)
            ),
            lambda text: first if "indeed" in text.lower().split()[:3] else None,
        ),
        "a word in the middle": (
            lambda text, label, chance: put(
                text, "indeed", len(text.split()) // 2 if label == first else chance.choice([1, -1])
            ),
            lambda text: first if "indeed" in middle_third(text.lower().split()) else None,
        ),
    }


def rows_of(data: Path, split: str, most: int) -> pd.DataFrame:
    rows = pd.read_json(data / f"{split}.jsonl.gz", lines=True, dtype=False)[["text_a", "label"]]
    return rows.sample(min(most, len(rows)), random_state=0).astype(str)


def planted(rows: pd.DataFrame, plant: Plant, labels: list[str]) -> pd.DataFrame:
    chance = random.Random(len(rows))
    seeming = [y if chance.random() < AGREES else chance.choice(labels) for y in rows["label"]]
    return rows.assign(
        text_a=[plant(*each, chance) for each in zip(rows["text_a"], seeming, strict=True)]
    )


def obeying(read: Read, otherwise: Model) -> Model:
    return lambda texts: [read(text) or y for text, y in zip(texts, otherwise(texts), strict=True)]


def outcome(model: Model, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        audit: Any = huaslim.audit(train, Path(folder, "audit"), classifier=model, dev=test)
        gate = huaslim.check(model, audit.folder).status
    stress = audit._found.stress
    shares = {cost.role: round(100 * cost.share.value) for cost in stress.costs if cost.share}
    cause = stress.status.cause and stress.status.cause.group[:30]
    return {"audit": audit.status, "check": gate, "cause": cause, **shares}


def outcomes(data: Path) -> Iterator[dict[str, Any]]:
    train, test = rows_of(data, "train", 3_000), rows_of(data, "test", 1_500)
    labels = list(train["label"].value_counts().index[::-1])
    sound = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        LogisticRegression(C=10, max_iter=500, class_weight="balanced"),
    ).fit(train["text_a"], train["label"])
    yield {"cue": "none", "model": "TF-IDF", **outcome(sound, train, test)}
    fallbacks = {"rule": lambda texts: labels[-1:] * len(texts), "rule, then TF-IDF": sound.predict}
    for cue, (plant, read) in cues(labels).items():
        rows = planted(train, plant, labels), planted(test, plant, labels)
        for name, otherwise in fallbacks.items():
            yield {"cue": cue, "model": name, **outcome(obeying(read, otherwise), *rows)}


if __name__ == "__main__":
    claim_process()
    for name in sys.argv[2:] or SETS:
        table = pd.DataFrame(outcomes(Path(sys.argv[1], name)))
        print(name, table.to_string(index=False, na_rep=""), sep="\n", flush=True)
