"""Every table and figure for one task and encoder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.evaluation.scores import confidence_shares
from huaslim.report.attention_tables import (
    SupervisedHeads,
    WordAttention,
    attention_tables,
    supervised_shares,
)
from huaslim.report.figures import attention_figure, confidence_figure
from huaslim.report.result_tables import Results, Sheet
from huaslim.report.token_tables import beside_the_papers

_FIGURE_2 = ("finetune", "reweight", "poe", "confidence", "huaslim", "auto")
_FIGURE_3 = ("finetune", "no-attention-loss", "huaslim")
_READABLE_LENGTH = 24  # tokens in Figure 3's example


@dataclass(frozen=True)
class Analysis:
    """The token tables and Figure 3 come from the first seed, and the rest from all of them."""

    results: Results
    seeds: list[int]
    dev_logits: Mapping[str, list[Array]]  # by method, then seed
    words: WordAttention  # of a sample of dev
    attention: Mapping[str, list[Array]]  # on that sample, by method, then seed
    supervised: Mapping[str, SupervisedHeads]
    top_tokens: pd.DataFrame
    masked: pd.DataFrame
    teachers: pd.DataFrame
    huaslim_less_others: pd.DataFrame

    def sheets(self) -> Iterator[Sheet]:
        yield from self.results.sheets()
        first, sample = self.seeds[0], self.words.examples
        lists = self.top_tokens
        lists = beside_the_papers(lists) if self.results.task == "mnli" else lists
        yield self._sheet("top tokens", f"From the teacher of seed {first}.", lists)
        caption = (
            "On its own training rows. Spearman's correlation is between beta and the bias-only "
            "model's probability of the gold label."
        )
        yield self._sheet("teacher", caption, self.teachers)
        if len(self.huaslim_less_others):
            caption = "HuaSLIM less each other method, in points, with uncorrected 95% intervals."
            yield self._sheet("head to head", caption, self.huaslim_less_others)
        if len(self.masked):
            yield self._sheet("share masked", f"Seed {first}.", self.masked)

        tenths = [f"{tenth / 10:.1f}" for tenth in range(10)]
        shares = (100 * pd.DataFrame(self._confidence, tenths).T).round(1)
        caption = "The percentage of dev rows whose prediction has this probability, or 0.1 more."
        yield self._sheet("confidence", caption, shares.rename_axis("method").reset_index())

        caption = f"Percentages on {len(sample):,} dev rows, over the seeds {self.seeds}."
        for title, table in attention_tables(self.words, self.attention).items():
            yield self._sheet(title, caption, table)
        if self.supervised:
            caption += " Only rows that have a target count."
            shares = supervised_shares(self.words, self.supervised)
            yield self._sheet("supervised heads", caption, shares)

    def draw(self, folder: Path) -> None:
        name, title = self.results.name, self.results.title
        errors = self.results.means("dev", "calibration error")
        confidence_figure(
            folder / f"{name}-confidence.png", f"Confidence: {title}", self._confidence, errors
        )
        row = int(np.abs(self.words.tokens.lengths - _READABLE_LENGTH).argmin())
        shaded = {
            method: self.words.row(row, self.attention[method][0][:, -1])
            for method in self._shown(_FIGURE_3)
        }
        heading = f"Attention on a dev row labelled {self.words.examples.labels[row]}: {title}"
        attention_figure(folder / f"{name}-attention.png", heading, shaded)

    @cached_property
    def _confidence(self) -> dict[str, Array]:
        return {
            method: confidence_shares(np.concatenate(self.dev_logits[method]))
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
