"""The papers' claims about confidence and attention. They have no interval, only a direction."""

import numpy as np
from scipy.stats import entropy

from huaslim.report.published import ATTENTION_SHARES
from study.claims import BASELINES
from study.kept import Kept

_RIVALS = ["finetune", *BASELINES]
_ATTENTION = {
    "premise": "More attention to the premise",
    "noun": "More to nouns",
    "verb": "More to verbs",
    "adjective": "More to adjectives",
    "determiner": "Less to determiners",
    "punctuation": "Less to punctuation",
}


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
    layers, tags = (
        Kept("esnli").table(f"attention-{name}").set_index("method")
        for name in ("to-the-first-text", "by-part-of-speech")
    )
    shares, rows = tags.assign(premise=layers["behind the prediction"]), []
    for target, words in _ATTENTION.items():
        before, after = ATTENTION_SHARES[target]
        plain, ours = shares[target][["finetune", "stacey-heads"]]
        changes = f"{before} to {after}", f"{plain} to {ours}"
        rows.append([words, "esnli dev", *changes, _direction(after - before, ours - plain)])
    return rows
