"""The report: one HTML file that needs nothing else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from huaslim.core.files import write_text
from huaslim.core.messages import printable
from huaslim.evidence.attention_gap import Specimen
from huaslim.evidence.examination import Examination
from huaslim.finder.families.family import WORDED
from huaslim.finder.table import save_findings
from huaslim.report import wording
from huaslim.report.groups import Group, group_rows, groups_of
from huaslim.report.sheets import rows_of, write_csv
from huaslim.report.stress_wording import headline_lines, probe_lines

AUDIT_FILES = ("shortcuts.parquet", "shortcuts.csv", "report.html")
_MOST_ROWS, _MOST_GROUPS = 300, 15
_CHART, _MARGIN, _LABELLED = 420, 46, 14


@dataclass(frozen=True)
class Comparison:
    title: str
    note: str
    rows: Sequence[Sequence[Any]]  # the header first


@dataclass(frozen=True)
class Page:
    title: str
    facts: list[str]  # what was read, and which model was examined
    columns: Sequence[str]  # the names of the text fields
    examination: Examination
    examples: bool  # whether the user's texts may be shown
    human_source: str
    warnings: list[str] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    outcome: list[str] = field(default_factory=list)  # what a training run came to

    @property
    def table(self) -> pd.DataFrame:
        return self.examination.table

    @property
    def specimens(self) -> dict[tuple[str, str], list[Specimen]]:
        return self.examination.specimens if self.examples else {}

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.examination.findings, self.examination.headline)

    @property
    def headline(self) -> list[str]:
        return headline_lines(self.examination.headline, examples=self.examples)

    @property
    def summary(self) -> list[str]:
        return wording.summary(self.table, self.examination.robustness, self.columns)

    @property
    def probes(self) -> list[str]:
        return probe_lines(self.examination.probes, examples=self.examples)

    def html(self) -> str:
        shown = (self.table["rank"] <= _MOST_ROWS) | ~self.table["kind"].isin(WORDED)
        simulated = self.human_source in ("gaze", "piece-gaze")
        return render(
            "report.html",
            page=self,
            groups=group_rows(self.groups[:_MOST_GROUPS], wide=True),
            findings=self.table[shown].to_dict("records"),
            chart=_chart(self.table),
            human="simulated gaze" if simulated else f"human attention ({self.human_source})",
            wording=wording,
        )


def write_audit(folder: Path, page: Page, rows: str) -> None:
    save_findings(folder / "shortcuts.parquet", page.table, rows=rows)
    write_csv(folder / "shortcuts.csv", rows_of(page.table))
    write_text(folder / "report.html", page.html())


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.tests["missing"] = pd.isna
    return environment.get_template(template).render(**values)


def _chart(table: pd.DataFrame) -> dict[str, Any] | None:
    """Model attention against human attention, on equal logarithmic axes."""
    points = table.dropna(subset=["model_attention", "human_attention"])
    if points.empty:
        return None
    values = points[["model_attention", "human_attention"]].clip(lower=1 / 16).to_numpy()
    low, high = math.floor(math.log2(values.min())) - 0.3, math.ceil(math.log2(values.max())) + 0.3

    def along(value: float) -> float:
        return round(_CHART * (math.log2(value) - low) / (high - low), 1)

    marks: list[dict[str, Any]] = []
    for finding, (model, human) in zip(points.to_dict("records"), values, strict=True):
        x, y = along(human), _CHART - along(model)
        named = [mark for mark in marks if mark["named"]]
        crowded = any(abs(mark["y"] - y) < 12 and abs(mark["x"] - x) < 70 for mark in named)
        marks.append(
            {"finding": finding, "x": x, "y": y, "named": len(named) < _LABELLED and not crowded}
        )
    ticks = [
        (f"{2.0**power:.2g}" if power < 0 else str(2**power), along(2.0**power))
        for power in range(math.ceil(low), math.floor(high) + 1)
    ]
    return {"size": _CHART, "margin": _MARGIN, "marks": marks[::-1], "ticks": ticks}
