"""The papers' claims, each judged by its interval here or, where it has none, by its direction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import entropy

from experiments.kept import Kept
from huaslim.data.tasks.catalog import TASKS
from huaslim.evaluation.published import ATTENTION_SHARES, published_gain

_LOWEST_RECALL, _ABOVE_CHANCE = 10, 1


@dataclass(frozen=True)
class Claim:
    """That HuaSLIM differs from `other` as the paper found."""

    words: str
    part: str
    split: str
    other: str = "finetune"

    def row(self) -> list[str]:
        results = Kept(self.part).table("results")
        results = results[results["split"] == self.split]
        task = results["task"].iloc[0]
        papers = published_gain(task, "bert-base", self.split, "huaslim", self.other)
        direct = Kept(self.part).table("head-to-head").set_index(["split", "other", "measure"])
        found = direct.loc[self.split, self.other, TASKS[task].headline]
        difference, low, high = (float(found[name]) for name in ("difference", "low", "high"))
        means = results.set_index(["method", "measure"])["mean"]
        guessing = at_chance(means["huaslim"]) and at_chance(means[self.other])
        said = "cannot be judged: chance" if guessing else verdict(papers, low, high)
        return [
            self.words,
            f"{task} {self.split}",
            f"{papers:+.1f}",
            f"{difference:+.1f} ({low:+.1f} to {high:+.1f})",
            said,
        ]


def verdict(papers: float, low: float, high: float) -> str:
    if papers < 0:
        papers, low, high = -papers, -high, -low
    if low > 0:
        return "holds, but smaller" if high < papers else "holds"
    return "does not hold" if high < papers else "cannot be judged"


def at_chance(scores: pd.Series) -> bool:
    """Whether a model has too little grip on a split for a change in its score to mean much."""
    recalls = scores[scores.index.str.startswith("class ")]
    return bool(
        recalls.min() < _LOWEST_RECALL or recalls.mean() <= 100 / len(recalls) + _ABOVE_CHANCE
    )


HUASLIM = [
    *(Claim("HuaSLIM gains", "fever", split) for split in ("sym1", "sym2")),
    Claim("HuaSLIM gains", "fever", "dev"),
    *(Claim("It beats a product of experts", "fever", split, "poe") for split in ("sym1", "sym2")),
]


_RIVALS = ["finetune", "reweight", "poe", "confidence"]  # those of the paper's figure
_ATTENTION = ("premise", "noun", "verb", "adjective", "determiner", "punctuation")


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
    for name in _ATTENTION:
        before, after = ATTENTION_SHARES[name]
        plain, ours, target = shares[name][["plain model", "supervised", "target"]]
        rows.append([name, f"{before} to {after}", f"{plain} to {ours}", str(target)])
    return rows
