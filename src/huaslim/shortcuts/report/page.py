"""The report: one HTML file that needs nothing else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import regex
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from huaslim.core.files import write_text
from huaslim.core.messages import listed, printable
from huaslim.output.sheets import rows_of, write_csv
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.marks import Marks, feature_names
from huaslim.shortcuts.finder.table import save_findings
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.advice import MARKS_FILE, NextStep
from huaslim.shortcuts.report.examples import Excerpt, excerpts
from huaslim.shortcuts.report.groups import REVIEW, SHORTCUTS, Group, groups_of
from huaslim.shortcuts.report.items import Item, items_of
from huaslim.shortcuts.report.privacy import redacted
from huaslim.shortcuts.stress.edits import MISSING
from huaslim.shortcuts.stress.examination import Examination

AUDIT_FILES = ("shortcuts.parquet", "shortcuts.csv", "duplicates.csv", "report.html")
_RIGHT_TO_LEFT = regex.compile(r"([\p{bc=R}\p{bc=AL}](?:[ \u200c]*[\p{bc=R}\p{bc=AL}\p{M}])*)")
_MOST_REPEATS, _MOST_NAMED, _IN_BRIEF, _MOST_SPECIMENS = 200, 50, 3, 5


@dataclass(frozen=True)
class Comparison:
    title: str
    note: str
    rows: Sequence[Sequence[Any]]  # the header first


@dataclass(frozen=True)
class Outcome:
    """What a training run came to. Its page opens with this."""

    verdict: str
    is_better: bool
    worse: list[str]
    scores: Comparison
    notes: list[str]


@dataclass(frozen=True)
class Page:
    title: str
    facts: list[str]  # what was read, and which model was examined
    columns: Sequence[str]  # the names of the text fields
    examination: Examination
    examples: bool  # whether the user's texts may be shown
    language: str
    human_source: str
    steps: list[NextStep]
    repeats: list[list[str]]  # with a header, if there are any
    warnings: list[str] = field(default_factory=list)
    marks: Marks = field(default_factory=Marks)
    new_rows: int | None = None
    source_column: str | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    outcome: Outcome | None = None

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.examples else redacted(table, self.language)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._shown(self.examination.table)

    @cached_property
    def _findings(self) -> pd.DataFrame:
        return self._shown(self.examination.examiner.findings)

    @cached_property
    def groups(self) -> list[Group]:
        return groups_of(self._findings, self.examination)

    @cached_property
    def _excerpts(self) -> dict[int, list[Excerpt]] | None:
        return dict(enumerate(excerpts(self.examination.examiner))) if self.examples else None

    @cached_property
    def lists(self) -> dict[str, list[Item]]:
        chosen = [group for group in self.groups if group.list]
        items = items_of(self.examination.stress, self._findings, chosen, self._excerpts)
        return {name: [i for i in items if i.group.list == name] for name in (SHORTCUTS, REVIEW)}

    @cached_property
    def new_texts(self) -> dict[str, Any] | None:
        if self.new_rows is None:
            return None
        table = self._findings.assign(lean=self.examination.examiner.leans)
        table = table[table["new_ratio"].notna() & (table["lean"] > 0)]
        table = table.sort_values("lean", ascending=False)
        table = table[~table["feature"].str.casefold().duplicated()]
        outcomes = self.examination.stress.outcomes
        cut = next((e for e in outcomes if (e.group, e.edit) == (MISSING, "remove")), None)
        columns = ["feature", "label", "group", "rows", "new_ratio"]
        features = table[columns].head(_MOST_NAMED).to_dict("records")
        return {
            "rows": self.new_rows,
            "share_of_answers": cut and cut.changed,
            "features": features,
        }

    @cached_property
    def sources(self) -> dict[str, Any] | None:
        if not (found := self.examination.examiner.by_source):
            return None
        table = self._findings[self._findings["source"] != ""].sort_values("score", ascending=False)
        features = table[["feature", "label", "source", "rows"]].to_dict("records")
        each = [
            own if self.examples else own | {"source": f"source {number}"}
            for number, own in enumerate(found["each"], 1)
        ]
        return {"column": self.source_column, **found, "each": each, "features": features}

    @property
    def verdict(self) -> str:
        return wording.verdict(self.examination.stress, self.groups)

    @property
    def cost(self) -> str:
        return wording.cost(self.examination.stress)

    @property
    def elsewhere(self) -> list[str]:
        lines = [wording.new_texts_line(self.new_texts)] if self.new_texts else []
        return lines + ([wording.sources_line(self.sources)] if self.sources else [])

    @property
    def brief(self) -> list[str]:
        """The first screen, for a terminal."""
        stress = self.examination.stress
        lines = [f"{stress.status.upper()}: {self.verdict}"]
        lines += [] if stress.accuracy is None else [self.cost]
        for title, items in self.lists.items():
            lines += [f"{title.capitalize()} ({len(items)}):"] if items else []
            items = sorted(items, key=lambda item: -item.group.drop if item.is_costly else 0)
            for item in items[:_IN_BRIEF]:
                lines.append(f"  {item.group.name}: {item.cost or item.what or item.group.reason}")
            if more := [item.group.name for item in items[_IN_BRIEF:]]:
                lines.append(f"  Also {listed(more, 7)}.")
        lines += [*self.elsewhere, *stress.notes]
        return lines + [f"{step.purpose}: {step.command}" for step in self.steps]

    @property
    def summary(self) -> list[str]:
        found = wording.summary(self.table, self.groups, self.examination.robustness)
        return found + wording.tried(self.examination.stress)

    @property
    def probes(self) -> list[str]:
        return wording.probe_lines(self.examination.probes, examples=self.examples)

    def _for_scripts(self) -> dict[str, Any]:
        """Every feature, and the marks that this page was made with."""
        texts, stress = self._excerpts or {}, self.examination.stress
        costs = {name: each.judged for name, each in stress.by_group().items()}
        table = self._findings.assign(name=feature_names(self._findings)).drop_duplicates("name")
        is_alone = ~table["group"].duplicated(keep=False) | (table["feature"] == table["group"])
        # A word of a signature goes or stays with the signature.
        is_piece = table["kind"].isin(WORDED) & table["family"].isin(
            ("boilerplate", "form", "values")
        )
        table["mark"] = table["group"].where(is_alone | is_piece, table["name"])
        shown = ["name", "mark", "group", "label", "rows", "share", "prior", "verdict", "reason"]
        features = [
            each
            | {"examples": texts.get(place, []), "drop": None, "cost": None}
            | ({"drop": drop.value, "cost": wording.points(drop, "")} if drop else {})
            for place, each in zip(
                table.index, table[shown].round(3).to_dict("records"), strict=True
            )
            for drop in [costs.get(each["group"])]
        ]
        marks = dict.fromkeys(self.marks.genuine, "genuine")
        marks |= dict.fromkeys(self.marks.spurious, "spurious")
        rows = self.examination.examiner.train.checksum
        return {"features": features, "marks": marks, "rows": rows}

    def html(self) -> str:
        simulated = self.human_source in ("gaze", "piece-gaze")
        specimens = list(self.examination.specimens.items()) if self.examples else []
        return render(
            "report.html",
            page=self,
            data=self._for_scripts(),
            chart=attention_chart(self.table),
            specimens=[each for each in specimens if each[1]][:_MOST_SPECIMENS],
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


def isolated(sentence: str) -> Markup:
    """A browser would reverse a list of Arabic or Hebrew words in an English sentence."""
    parts = _RIGHT_TO_LEFT.split(printable(sentence))
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(p) if n % 2 else p for n, p in enumerate(parts)
    )


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["isolated"] = isolated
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
