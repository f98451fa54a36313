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
from huaslim.core.messages import listed, printable
from huaslim.core.sheets import rows_of, write_csv
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.table import SPURIOUS, save_findings
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.advice import MARKS_FILE, Commands, NextStep
from huaslim.shortcuts.report.cards import Card, cards_of
from huaslim.shortcuts.report.groups import Group, group_rows, groups_of
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.stress.word_attention import Specimen

AUDIT_FILES = ("shortcuts.parquet", "shortcuts.csv", "duplicates.csv", "report.html")
_MOST_ROWS, _MOST_GROUPS, _MOST_REPEATS = 300, 150, 200
_BRIEF_GROUPS = 3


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
    commands: Commands
    repeats: list[list[str]]  # with a header, if there are any
    warnings: list[str] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    scores: Comparison | None = None
    outcome: list[str] = field(default_factory=list)  # what a training run came to

    @property
    def table(self) -> pd.DataFrame:
        return self.examination.table

    @property
    def specimens(self) -> dict[tuple[str, str], list[Specimen]]:
        return self.examination.specimens if self.examples else {}

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self.examination.findings, self.examination.stress)

    @cached_property
    def cards(self) -> list[Card]:
        return cards_of(self.examination, self.groups, examples=self.examples)

    @property
    def verdict(self) -> str:
        return wording.verdict(self.examination.stress, self.groups)

    @property
    def cost(self) -> str:
        return wording.cost(self.examination.stress)

    @property
    def steps(self) -> list[NextStep]:
        stress = self.examination.stress
        suspects = bool((self.examination.findings["verdict"] == SPURIOUS).any())
        has_model = stress.accuracy is not None
        return self.commands.steps(stress.status, has_model=has_model, has_suspects=suspects)

    @property
    def brief(self) -> list[str]:
        """The first screen in at most nine lines, for a terminal."""
        stress = self.examination.stress
        lines = [f"{stress.status.upper()}: {self.verdict}"]
        lines += [] if stress.accuracy is None else [self.cost]
        for card in self.cards[:_BRIEF_GROUPS]:
            said = card.what if stress.accuracy is None else card.cost
            lines.append(f"  {listed([card.group.name])}: {said}")
        if self.examples and self.cards and self.cards[0].is_costly:
            lines += wording.flip_lines(stress.by_group()[self.cards[0].group.name])
        lines += stress.notes
        if moved := [probe.name for probe in self.examination.probes if probe.changes]:
            lines.append(f"Probes also changed some answers: {', '.join(moved)}.")
        return lines + [f"{step.purpose}: {step.command}" for step in self.steps]

    @property
    def stress_lines(self) -> list[str]:
        stress = self.examination.stress
        return [f"{stress.status.upper()}: {self.verdict} {self.cost}", *wording.tried(stress)]

    @property
    def summary(self) -> list[str]:
        return wording.summary(self.table, self.examination.robustness, self.columns)

    @property
    def probes(self) -> list[str]:
        return wording.probe_lines(self.examination.probes, examples=self.examples)

    def html(self) -> str:
        shown = (self.table["rank"] <= _MOST_ROWS) | ~self.table["kind"].isin(WORDED)
        simulated = self.human_source in ("gaze", "piece-gaze")
        return render(
            "report.html",
            page=self,
            groups=group_rows(self.groups[:_MOST_GROUPS]),
            findings=self.table[shown].to_dict("records"),
            chart=attention_chart(self.table),
            bars=wording.bars(self.examination.stress),
            repeats=self.repeats[: _MOST_REPEATS + 1],
            marks_file=MARKS_FILE,
            human="simulated gaze" if simulated else f"human attention ({self.human_source})",
            wording=wording,
        )


def write_audit(folder: Path, page: Page, rows: str) -> None:
    save_findings(folder / "shortcuts.parquet", page.table, rows=rows)
    write_csv(folder / "shortcuts.csv", rows_of(page.table))
    if page.repeats:
        write_csv(folder / "duplicates.csv", page.repeats)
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


_CHART, _MARGIN, _LABELLED = 420, 46, 14


def attention_chart(table: pd.DataFrame) -> dict[str, Any] | None:
    """On equal logarithmic axes."""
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
