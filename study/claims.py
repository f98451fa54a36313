"""The papers' claims that are differences in a score, each judged by its interval here."""

import re
from dataclasses import dataclass
from statistics import mean

import pandas as pd

from huaslim.data.tasks.catalog import TASKS
from huaslim.evaluation.published import published
from study.kept import Kept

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
        papers = _papers(task, "huaslim", self.split) - _papers(task, self.other, self.split)
        direct = Kept(self.part).table("head-to-head").set_index(["split", "other", "measure"])
        found = direct.loc[self.split, self.other, TASKS[task].headline]
        difference, low, high = (float(found[name]) for name in ("difference", "low", "high"))
        means = results.set_index(["method", "measure"])["mean"]
        guessing = at_chance(means["huaslim"]) and at_chance(means[self.other])
        return [
            self.words,
            f"{task} {self.split}",
            f"{papers:+.1f}",
            f"{difference:+.1f} ({low:+.1f} to {high:+.1f})",
            "cannot be judged: chance" if guessing else verdict(papers, low, high),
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


def _papers(task: str, method: str, split: str) -> float:
    """The mean over classes, where the paper scores each apart."""
    figures = published(task, "bert-base", method, split)
    return mean(map(float, re.findall(r"\d+\.\d+", figures)))


HUASLIM = [
    *(Claim("HuaSLIM gains out of distribution", "fever", split) for split in ("sym1", "sym2")),
    Claim("HuaSLIM gains in distribution", "fever", "dev"),
    *(Claim("It beats a product of experts", "fever", split, "poe") for split in ("sym1", "sym2")),
    Claim("HuaSLIM gains out of distribution", "mnli", "hans"),
    Claim("HuaSLIM gains in distribution", "mnli", "dev"),
    Claim("It beats a product of experts", "mnli", "hans", "poe"),
]
