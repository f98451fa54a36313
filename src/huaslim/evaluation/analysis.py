"""Every table and figure for one task and encoder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from huaslim.attention.degree import TokenMass, ranking_scores
from huaslim.core.arrays import Array
from huaslim.core.settings import Ranking, RankSettings
from huaslim.data.examples import Examples
from huaslim.data.scores import confidence_shares
from huaslim.evaluation.attention_tables import (
    SupervisedHeads,
    WordAttention,
    attention_tables,
    supervised_shares,
)
from huaslim.evaluation.comparison import against_each
from huaslim.evaluation.figures import attention_figure, confidence_figure
from huaslim.evaluation.published import CONTRADICTION_TOKENS
from huaslim.evaluation.runs import BIAS_LEFT, Runs
from huaslim.evaluation.tables import BIAS_LEFT_NOTE, Results, Sheet
from huaslim.methods.linear import bias_conflicting
from huaslim.models.tokenizer import Tokenizer

_LISTS: dict[str, Ranking] = {
    "neural ALMI": "neural-almi",
    "human ALMI": "human-almi",
    "degree": "degree",
}
_TOP, _MOST_BARS = 8, 24


def token_lists(
    mass: TokenMass, settings: RankSettings, tokenizer: Tokenizer, classes: list[str]
) -> pd.DataFrame:
    """The three lists of HuaSLIM's appendix, for each label."""
    rows = []
    for title, ranking in _LISTS.items():
        scores = ranking_scores(mass, ranking, settings)
        for label, column in zip(classes, scores.T, strict=True):
            top = np.argsort(-column, kind="stable")[:_TOP]
            names = tokenizer.names(mass.ids[top[np.isfinite(column[top])]])
            rows.append((label, title, "  ".join(names)))
    table = pd.DataFrame(rows, columns=["label", "ranking", "top tokens"])
    return table.sort_values("label", kind="stable", ignore_index=True)


def beside_the_papers(lists: pd.DataFrame) -> pd.DataFrame:
    """For MNLI, the one task whose lists the paper prints."""
    papers = lists["ranking"].map(lambda ranking: "  ".join(CONTRADICTION_TOKENS[ranking]))
    column = papers.where(lists["label"] == "contradiction")
    return lists.assign(**{"the paper's (BERT-base, full data)": column})


def shortcut_bars(shortcuts: pd.DataFrame, title: str) -> pd.DataFrame:
    """Each label's first few of a ranked table, for `dvc plots`."""
    top = shortcuts.groupby("label").head(_TOP).head(_MOST_BARS)
    names = [f"{feature} ({label}; {title})" for feature, label in top[["feature", "label"]].values]
    return pd.DataFrame({"shortcut": names, "degree": top["degree"].round(5)})


_FIGURE_2 = ("finetune", "reweight", "poe", "confidence", "huaslim", "huaslim-expert")
_FIGURE_3 = ("finetune", "no-attention-loss", "huaslim")
_READABLE_LENGTH = 24  # tokens in Figure 3's example


@dataclass(frozen=True)
class Analysis:
    """The token tables and Figure 3 come from the first seed, and the rest from all of them."""

    results: Results
    runs: Runs
    words: WordAttention  # of a sample of dev
    attention: Mapping[str, list[Array]]  # on that sample, by method, then seed
    supervised: Mapping[str, SupervisedHeads]
    top_tokens: pd.DataFrame
    teachers: pd.DataFrame

    def sheets(self) -> Iterator[Sheet]:
        yield from self.results.sheets()
        runs, sample = self.runs, self.words.examples
        first, *_ = seeds = list(next(iter(runs.rows.values())))
        lists = self.top_tokens
        lists = beside_the_papers(lists) if self.results.task == "mnli" else lists
        yield self._sheet("top tokens", f"From the teacher of seed {first}.", lists)
        yield self._sheet("teacher", "On its own training rows.", self.teachers)
        notes = pd.DataFrame(
            {"method": row, "seed": seed} | run.notes
            for row, by_seed in runs.rows.items()
            for seed, run in by_seed.items()
        )
        if BIAS_LEFT in notes:
            left = notes[["method", "seed", BIAS_LEFT, "remark"]].dropna()
            left[BIAS_LEFT] = (100 * left[BIAS_LEFT]).round(1)
            yield self._sheet(BIAS_LEFT, BIAS_LEFT_NOTE, left)
        if "huaslim" in runs.rows and len(runs.rows) > 1:
            tables = {
                split: against_each(rows, runs.classes, runs.logits(split), "huaslim")
                for split, rows in runs.splits.items()
            }
            caption = "HuaSLIM less each other method, in points, with uncorrected 95% intervals."
            direct = pd.concat(tables, names=["split"]).reset_index("split").round(3)
            yield self._sheet("head to head", caption, direct)
        if len(masks := notes[notes["method"].str.startswith("mask-") & (notes["seed"] == first)]):
            caption = f"The percentage of the training tokens, for seed {first}."
            yield self._sheet("share masked", caption, masks[["method", "masked"]].round(1))

        tenths = [f"{tenth / 10:.1f}" for tenth in range(10)]
        shares = (100 * pd.DataFrame(self._confidence, tenths).T).round(1)
        caption = "The percentage of dev rows whose prediction has this probability, or 0.1 more."
        yield self._sheet("confidence", caption, shares.rename_axis("method").reset_index())

        caption = f"Percentages on {len(sample):,} dev rows, over the seeds {seeds}."
        for title, table in attention_tables(self.words, self.attention).items():
            yield self._sheet(title, caption, table)
        if self.supervised:
            caption += " Only rows that have a target count."
            shares = supervised_shares(self.words, self.supervised)
            yield self._sheet("supervised heads", caption, shares)

    def figures(self) -> Iterator[tuple[str, Figure]]:
        name, title = self.results.name, self.results.title
        errors = self.results.means("dev", "calibration error")
        yield (
            f"{name}-confidence",
            confidence_figure(f"Confidence: {title}", self._confidence, errors),
        )
        row = int(np.abs(self.words.tokens.lengths - _READABLE_LENGTH).argmin())
        shaded = {method: self.attention[method][0][:, -1] for method in self._shown(_FIGURE_3)}
        yield f"{name}-attention", attention_figure(self.words, row, shaded, title)

    @cached_property
    def _confidence(self) -> dict[str, Array]:
        return {
            method: confidence_shares(
                np.concatenate(list(self.runs.logits("dev")[method].values()))
            )
            for method in self._shown(_FIGURE_2)
        }

    def _shown(self, wanted: tuple[str, ...]) -> list[str]:
        """The grid's other methods take the places of wanted ones that it lacks."""
        present = [method for method in wanted if method in self.attention]
        others = [method for method in self.attention if method not in wanted]
        return [*present, *others][: len(wanted)]

    def _sheet(self, title: str, caption: str, frame: pd.DataFrame) -> Sheet:
        name = f"{self.results.name}-{title.replace(' ', '-')}"
        return Sheet(name, f"{title.capitalize()}: {self.results.title}", caption, frame)


def teacher_row(train: Examples, logits: Array, bias: Array) -> dict[str, float]:
    """Whether the teacher has fitted its rows."""
    labels = train.label_ids()
    right = logits.argmax(1) == labels
    return {
        "training accuracy": 100 * right.mean(),
        "on bias-conflicting rows": 100 * right[bias_conflicting(bias, labels)].mean(),
    }
