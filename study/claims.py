"""The papers' claims that are differences in a score, each judged by its interval here."""

import math
import re
from dataclasses import dataclass
from statistics import mean

import pandas as pd

from huaslim.data.tasks.catalog import TASKS
from huaslim.pipeline.published import published
from study.kept import Kept

_LOWEST_RECALL, _ABOVE_CHANCE = 10, 1


@dataclass(frozen=True)
class Claim:
    """That `method` differs from `other` as the paper found."""

    words: str
    part: str
    split: str
    method: str
    other: str = "finetune"

    def row(self) -> list[str]:
        results = Kept(self.part).table("results")
        results = results[results["split"] == self.split]
        task = results["task"].iloc[0]
        papers = _papers(task, self.method, self.split) - _papers(task, self.other, self.split)
        headline = results[results["measure"] == TASKS[task].headline].set_index("method")
        difference, half = _interval(headline, self.method, self.other)
        low, high = difference - half, difference + half
        means = results.set_index(["method", "measure"])["mean"]
        guessing = at_chance(means[self.method]) and at_chance(means[self.other])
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


def _interval(results: pd.DataFrame, method: str, other: str) -> tuple[float, float]:
    """Two rows with one reference both carry its noise, so joining their widths is cautious."""
    rows = results.loc[[method] if results["reference"][method] == other else [method, other]]
    difference = results["mean"][method] - results["mean"][other]
    return float(difference), math.hypot(*(rows["high"] - rows["low"]) / 2)


_GAINS = "HuaSLIM gains out of distribution"
HUASLIM = [
    Claim(_GAINS, "mnli-cpu", "hans", "huaslim"),
    Claim(_GAINS, "qqp-cpu", "paws", "huaslim"),
    *(
        Claim(words, "fever-cpu", split, method, other)
        for words, method, other in (
            (_GAINS, "huaslim", "finetune"),
            ("A product of experts gains there", "poe", "finetune"),
            ("HuaSLIM beats it there", "huaslim", "poe"),
        )
        for split in ("sym1", "sym2")
    ),
    *(
        Claim(words, f"{task}-cpu", "dev", method)
        for words, method in (
            ("HuaSLIM gains in distribution", "huaslim"),
            ("A product of experts loses there", "poe"),
        )
        for task in ("fever", "mnli")
    ),
]
