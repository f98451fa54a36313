"""The papers' tables and figures, and the data behind `dvc plots`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json, write_text
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.evaluation.scores import confidence_shares
from huaslim.report.analyses import WordAttention, attention_tables, token_lists
from huaslim.report.figures import attention_figure, confidence_figure
from huaslim.report.published import CONTRADICTION_TOKENS
from huaslim.report.result_tables import (
    Sheet,
    describe_data,
    read_results,
    result_sheets,
    write_sheets,
)
from huaslim.report.sheets import as_csv, rows_of
from huaslim.shortcuts.almi import TokenMass
from huaslim.shortcuts.findings import load_findings
from huaslim.shortcuts.settings import RankSettings
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from stages._layout import ARTIFACTS, METRICS, Cell, planned, run

FIGURE_2 = ("finetune", "reweight", "poe", "confidence", "huaslim", "auto")
FIGURE_3 = ("finetune", "no-attention-loss", "huaslim")


class Analysis:
    """One task and encoder. Token lists, curves and the example come from the first seed."""

    def __init__(
        self, task: str, encoder: str, grid: dict[str, Any], results: pd.DataFrame
    ) -> None:
        self.first = Cell(task, encoder, str(grid["seeds"][0]))
        self.headline, summary = grid["headlines"][task], read_json(self.first.summary)
        self.data = describe_data(summary)
        self.seeds = grid["seeds"]
        self.name = f"{task}-{encoder}"
        self.title = f"{task}{' (synthetic)' * (summary['source'] == 'synthetic')}, {encoder}"
        self.results = results[(results["task"] == task) & (results["encoder"] == encoder)]
        self.runs = {
            method: [Cell(task, encoder, str(seed), method) for seed in grid["seeds"]]
            for method in grid["methods"]
        }
        self.sample = Examples.load(self.first.examples("dev-sample"))
        self.words = WordAttention(self.sample, Tokens.load(self.first.tokens("dev-sample")))
        self.attention = {
            method: [
                read_artifact(
                    cell.model / "attention.parquet",
                    "attention by layer",
                    rows=self.sample.checksum,
                ).matrix("layers")
                for cell in cells
            ]
            for method, cells in self.runs.items()
        }

    def sheet(self, title: str, caption: str, frame: pd.DataFrame) -> Sheet:
        name = f"{self.name}-{title.lower().replace(' ', '-')}"
        return Sheet(name, f"{title.capitalize()}: {self.title}", caption, frame)

    def sheets(self) -> Iterator[Sheet]:
        first = self.first
        yield from result_sheets(self.results, first.task, first.encoder, self.headline, self.data)
        mass = TokenMass.load(first.run / "almi" / "almi.parquet", origin=first.origin)
        settings, tokenizer = RankSettings.parse(planned("rank")), Tokenizer.load(first.tokenizer)
        lists = token_lists(mass, settings, tokenizer, self.words.tokens.classes)
        if first.task == "mnli":
            papers = lists["ranking"].map(lambda ranking: "  ".join(CONTRADICTION_TOKENS[ranking]))
            lists["the paper's (BERT-base, full data)"] = papers.where(
                lists["label"] == "contradiction"
            )
        yield self.sheet("top tokens", f"From the teacher of seed {first.seed}.", lists)
        if masks := [method for method in self.runs if method.startswith("mask-")]:
            tokens = Tokens.load(first.tokens("train"))
            inputs = [Recipe.load(first.recipe(name), tokens).inputs or tokens for name in masks]
            shares = [
                round(100 * (each.ids != tokens.ids)[tokens.in_text].mean(), 1) for each in inputs
            ]
            frame = pd.DataFrame({"method": masks, "training tokens masked (%)": shares})
            yield self.sheet("share masked", f"Seed {first.seed}.", frame)
        tenths = [f"{tenth / 10:.1f}" for tenth in range(10)]
        frame = (100 * pd.DataFrame(self.confidence(), tenths).T).round(1)
        caption = "The percentage of dev rows whose prediction has this probability, or 0.1 more."
        yield self.sheet("confidence", caption, frame.rename_axis("method").reset_index())
        caption = f"Percentages on {len(self.sample):,} dev rows, over the seeds {self.seeds}."
        for title, frame in attention_tables(self.words, self.attention).items():
            if self.sample.paired or "first text" not in title:
                yield self.sheet(title, caption, frame)

    def chosen(self, wanted: tuple[str, ...]) -> list[str]:
        others = [method for method in self.runs if method not in wanted]
        present = [method for method in wanted if method in self.runs]
        return present + others[: len(wanted) - len(present)]

    def confidence(self) -> dict[str, Array]:
        shares = {}
        for method in self.chosen(FIGURE_2):
            logits = [
                read_artifact(cell.predictions("dev"), "predictions").matrix("logits")
                for cell in self.runs[method]
            ]
            shares[method] = confidence_shares(np.concatenate(logits))
        return shares

    def draw(self) -> None:
        shares, folder = self.confidence(), ARTIFACTS / "figures"
        errors = self.results.query("split == 'dev' and measure == 'calibration error'").set_index(
            "method"
        )["mean"]
        confidence_figure(
            folder / f"{self.name}-confidence.png",
            f"Confidence: {self.title}",
            shares,
            dict(errors),
        )
        row = int(np.abs(self.words.tokens.lengths - 24).argmin())  # short enough to read
        rows = {
            method: self.words.row(row, self.attention[method][0][:, -1])
            for method in self.chosen(FIGURE_3)
        }
        title = f"Attention on a dev row labelled {self.sample.labels[row]}: {self.title}"
        attention_figure(folder / f"{self.name}-attention.png", title, rows)

    def losses(self) -> Iterator[pd.DataFrame]:
        for method in self.runs:
            curve = pd.DataFrame(read_json(replace(self.first, method=method).model / "loss.json"))
            yield curve.round(6).assign(run=f"{self.title}, {method}")

    def top_shortcuts(self) -> pd.DataFrame:
        top = (
            load_findings(self.first.run / "rank" / "shortcuts.parquet")
            .groupby("label")
            .head(8)
            .head(24)
        )
        names = top["feature"] + " (" + top["label"] + f"; {self.title})"
        return pd.DataFrame(
            {"shortcut": names, "degree": top["degree" if "degree" in top else "score"].round(3)}
        )


def main(_: Cell) -> None:
    grid, results = planned("grid"), read_results(METRICS / "results.csv")
    sheets, losses, shortcuts = list[Sheet](), list[pd.DataFrame](), []
    for task, encoder in product(grid["tasks"], grid["encoders"]):
        analysis = Analysis(task, encoder, grid, results)
        analysis.draw()
        sheets += analysis.sheets()
        losses += analysis.losses()
        shortcuts.append(analysis.top_shortcuts())
    write_sheets(ARTIFACTS / "tables", sheets)
    for name, frames in (("loss", losses), ("shortcuts", shortcuts)):
        write_text(METRICS / f"{name}.csv", as_csv(rows_of(pd.concat(frames))))


if __name__ == "__main__":
    run(main)
