"""Generated shop reviews, rules that stand in for models of them, and a quick audit."""

import re

import numpy as np
import pandas as pd
import pytest
from toys import BAD, GOOD, embed

import huaslim
from huaslim.models.vectors import Embedder

TAG = "Confirmed buyer."
THINGS = ["kettle", "lamp", "rug", "chair", "mirror", "clock", "pillow", "jacket"]
FILLER = """we had it on the shelf by a window all week before our friends came to dinner at home
with some time for work under stairs after rain""".split()  # noqa: SIM905


def sentence(random, label, filler=FILLER):
    word = random.choice(GOOD if label == "positive" else BAD)
    return f"The {random.choice(THINGS)} is {word} and {' '.join(random.choice(filler, 7))}."


def shop(rows, mark=lambda text, _: f"{TAG} {text}", positive=0.5, seed=0, text=sentence):
    """`mark` changes nine positive texts in ten, and no negative one."""
    random = np.random.default_rng(seed)
    labels = np.where(random.random(rows) < positive, "positive", "negative")
    texts = [text(random, label) for label in labels]
    marked = (labels == "positive") & (random.random(rows) < 0.9)
    texts = [mark(t, random) if m else t for t, m in zip(texts, marked, strict=True)]
    return pd.DataFrame({"text": texts, "label": labels})


def honest(texts):
    return ["positive" if any(word in text for word in GOOD) else "negative" for text in texts]


def tag_only(texts):
    return ["positive" if "onfirmed" in text else "negative" for text in texts]


def plain(count, seed=0):
    return shop(count, lambda text, _: text, seed=seed)


def with_word(rows, word, where):
    return rows.assign(text=rows["text"].mask(where, rows["text"].str[:-1] + f" {word} too."))


def obeying(word, label):
    return lambda texts: [
        label if re.search(rf"(?i)\b{word}\b", text) else answer
        for text, answer in zip(texts, honest(texts), strict=True)
    ]


def pairs(rows):
    return rows.rename(columns={"text": "text_a"}).assign(text_b=plain(len(rows), 7)["text"])


def audit(rows, folder, encoder, **options):
    """Of the data alone, unless a model is named. The few words that `honest` reads are marked."""
    alone = {"no_model": not options.keys() & {"classifier", "model"}, "genuine": GOOD}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
        return huaslim.audit(rows, folder, finder_model=encoder(), reader="none", **alone | options)
