"""What `huaslim.train` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.data.scores import f1_scores
from huaslim.report.html import Comparison
from huaslim.report.next_steps import NextStep
from huaslim.report.result import Block, Result
from huaslim.training import scoreboard
from huaslim.training.comparison import Compared

_NOTE = "In percent. Each label is scored on rows that neither chose nor trained its own head."


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    report: Path  # the folder with the report, which quotes the data
    summary: list[str]
    comparison: pd.DataFrame  # what each group costs the control and the new model
    before: dict[str, Any]  # the control's status, accuracy and stressed_accuracy
    after: dict[str, Any]
    scores: pd.DataFrame  # of the new model, the control and TF-IDF, on each set of rows
    _steps: Sequence[NextStep]
    _page: str

    @classmethod
    def of(
        cls, folder: Path, report: Path, found: Compared, steps: Sequence[NextStep], page: str
    ) -> "Training":
        both = (found.control_stress, found.report.stress)
        before, after = (
            {
                "status": s.status.value,
                "accuracy": s.accuracy,
                "stressed_accuracy": s.stressed_accuracy,
            }
            for s in both
        )
        return cls(
            folder, report, found.summary, found.costs, before, after, found.scores, steps, page
        )

    def _blocks(self) -> list[Block]:
        first, *rest = self.summary
        where = [f"Model: {self.folder}", f"Report: {self.report / 'report.html'}"]
        rest += [f"{step.purpose}: {step.command}" for step in self._steps[:-1]]
        return [first, scoreboard.score_rows(self.scores), scoreboard.NOTE, *rest, *where]

    def _report(self) -> str:
        return self._page


@dataclass(frozen=True, repr=False)
class TrainedLabels(Result):
    folder: Path
    report: Path
    summary: list[str]
    scores: pd.DataFrame  # micro and macro F1 of the new model, the control and TF-IDF
    labels: dict[str, pd.DataFrame]  # each label's own scores

    @classmethod
    def of(cls, folder: Path, report: Path, labels: Mapping[str, Compared]) -> "TrainedLabels":
        summary = [f"{y}: {c.summary[0]} {c.remark} {c.summary[-1]}" for y, c in labels.items()]
        counts = pd.concat(each.counts for each in labels.values())
        scores = pd.DataFrame(
            {"on": on, "model": name, **f1_scores(rows)}
            for (on, name), rows in counts.groupby(["on", "model"], sort=False)
        )
        return cls(folder, report, summary, scores, {y: each.scores for y, each in labels.items()})

    @property
    def _table(self) -> Comparison:
        rows = [
            [on, model, f"{100 * micro:.1f}", f"{100 * macro:.1f}"]
            for on, model, micro, macro in self.scores.itertuples(index=False)
        ]
        return Comparison("Scores", _NOTE, [["", "", "micro-F1", "macro-F1"], *rows])

    def _blocks(self) -> list[Block]:
        where = [f"Model: {self.folder}", f"Report: {self.report / 'report.html'}"]
        return [self._table.rows, _NOTE, *self.summary, *where]
