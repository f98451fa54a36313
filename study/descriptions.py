"""The papers' claims about confidence and attention. They have no interval, only a direction."""

import numpy as np
from scipy.stats import entropy

from study.claims import BASELINES
from study.kept import Kept

_RIVALS = ["finetune", *BASELINES]
_PREMISE, _TAGS = "attention-to-the-first-text", "attention-by-part-of-speech"
# Each with the paper's percentages for its baseline and for three supervised heads.
_ATTENTION = [
    ("More attention to the premise", _PREMISE, "behind the prediction", 22.9, 50.9),
    ("More to nouns", _TAGS, "noun", 28.1, 43.5),
    ("More to verbs", _TAGS, "verb", 14.3, 18.2),
    ("More to adjectives", _TAGS, "adjective", 5.2, 8.3),
    ("Less to determiners", _TAGS, "determiner", 14.3, 6.0),
    ("Less to punctuation", _TAGS, "punctuation", 14.2, 7.7),
]


def _direction(papers: float, ours: float) -> str:
    return "same direction" if np.sign(papers) == np.sign(ours) else "not the same direction"


def confidence_claims(task: str) -> list[list[str]]:
    shares = Kept(task).table("confidence").set_index("method")
    middles = shares.columns.astype(float).to_numpy() + 0.05
    plain, ours = (np.average(middles, weights=shares.loc[m]) for m in ("finetune", "huaslim"))
    bits = shares.apply(entropy, axis=1, base=2)
    rival = bits[_RIVALS].idxmax()
    return [
        [
            "HuaSLIM lowers confidence",
            f"{task} dev",
            "Figure 2",
            f"mean {plain:.2f} to {ours:.2f}",
            _direction(-1, ours - plain),
        ],
        [
            "Its curve is the flattest",
            f"{task} dev",
            "Figure 2",
            f"entropy {bits['huaslim']:.2f} bits; {rival} {bits[rival]:.2f}",
            _direction(1, bits["huaslim"] - bits[rival]),
        ],
    ]


def attention_claims() -> list[list[str]]:
    rows = []
    for words, table, column, before, after in _ATTENTION:
        shares = Kept("esnli").table(table).set_index("method")[column]
        plain, ours = shares[["finetune", "stacey-heads"]]
        changes = f"{before} to {after}", f"{plain} to {ours}"
        rows.append([words, "esnli dev", *changes, _direction(after - before, ours - plain)])
    return rows
