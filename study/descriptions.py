"""The papers' claims about confidence and attention. They have no interval, only a direction."""

import numpy as np
from scipy.stats import entropy

from huaslim.evaluation.published import ATTENTION_SHARES
from study.kept import Kept

_RIVALS = ["finetune", "reweight", "poe", "confidence"]  # those of the paper's figure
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


def confidence_claims(part: str) -> list[list[str]]:
    shares = Kept(part).table("confidence").set_index("method")
    changes = Kept(part).about["changes"]
    place = f"{changes['tasks'][0]} dev, {changes['encoders'][0]}"
    middles = shares.columns.astype(float).to_numpy() + 0.05
    plain, ours = (np.average(middles, weights=shares.loc[m]) for m in ("finetune", "huaslim"))
    bits = shares.apply(entropy, axis=1, base=2)
    rival = bits[bits.index.isin(_RIVALS)].idxmax()
    return [
        [
            "HuaSLIM lowers confidence",
            place,
            "Figure 2",
            f"mean {plain:.2f} to {ours:.2f}",
            _direction(-1, ours - plain),
        ],
        [
            "Its curve is the flattest",
            place,
            "Figure 2",
            f"entropy {bits['huaslim']:.2f} bits; {rival} {bits[rival]:.2f}",
            _direction(1, bits["huaslim"] - bits[rival]),
        ],
    ]


def attention_claims(part: str) -> list[list[str]]:
    """The supervised heads, against the same heads of the baseline model."""
    table = Kept(part).table("supervised-heads").rename(columns={"first text": "premise"})
    shares, rows = table[table["method"] == "stacey-heads"].set_index("attention"), []
    for name, words in _ATTENTION.items():
        before, after = ATTENTION_SHARES[name]
        plain, ours, target = shares[name][["plain model", "supervised", "target"]]
        changes = f"{before} to {after}", f"{plain} to {ours} (target {target})"
        rows.append([words, "esnli dev", *changes, _direction(after - before, ours - plain)])
    return rows
