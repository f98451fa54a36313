"""The report: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import regex
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from huaslim.core.files import digest, write_text
from huaslim.core.messages import listed, printable
from huaslim.output.sheets import rows_of, write_csv
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.marks import MARKS_FILE, Marks, feature_names
from huaslim.shortcuts.finder.table import save_findings
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.advice import NextStep
from huaslim.shortcuts.report.chart import attention_chart
from huaslim.shortcuts.report.examples import Excerpt, excerpts
from huaslim.shortcuts.report.groups import REVIEW, SHORTCUTS, Group, groups_of, reason_of
from huaslim.shortcuts.report.items import Item, items_of
from huaslim.shortcuts.report.new_texts import NewTexts
from huaslim.shortcuts.report.privacy import may_be_shown, redacted
from huaslim.shortcuts.stress.edits import MISSING
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.stress.result import EditResult

AUDIT_FILES = ("shortcuts.parquet", "shortcuts.csv", "costs.csv", "duplicates.csv", "report.html")
_RIGHT_TO_LEFT = regex.compile(r"([\p{bc=R}\p{bc=AL}](?:[ \u200c]*[\p{bc=R}\p{bc=AL}\p{M}])*)")
_SHARES = ("share", "prior", "new_rate")
_MOST_REPEATS, _IN_BRIEF, _MOST_SPECIMENS = 200, 3, 5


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


class Part(NamedTuple):
    """One label's share of the page about all the labels."""

    status: str
    lines: list[str]
    lists: Markup
    data: dict[str, Any]
    folder: str = ""  # with its own report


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
    new: NewTexts | None = None
    source_column: str | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    outcome: Outcome | None = None

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if self.examples else redacted(table, self.language, self._source_names)

    @cached_property
    def _source_names(self) -> dict[str, str]:
        each = (self.examination.examiner.by_source or {}).get("each", [])
        return {
            own["source"]: own["source"] if self.examples else f"source {n}"
            for n, own in enumerate(each, 1)
        }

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
    def _excerpts(self) -> dict[int, list[Excerpt]]:
        return excerpts(self.examination.examiner) if self.examples else {}

    @cached_property
    def lists(self) -> dict[str, list[Item]]:
        chosen = [group for group in self.groups if group.list]
        names = [group.name for group in chosen]
        texts = excerpts(self.examination.examiner, names) if self.examples else None
        items = items_of(self.examination.stress, self._findings, chosen, texts)
        return {name: [i for i in items if i.group.list == name] for name in (SHORTCUTS, REVIEW)}

    @cached_property
    def new_texts(self) -> dict[str, Any] | None:
        if self.new is None:
            return None
        table = self._findings.assign(lean=self.examination.examiner.leans)
        table = table[table["new_ratio"].notna() & (table["lean"] > 0)]
        table = table.sort_values("lean", ascending=False)
        table = table[~table["feature"].str.casefold().duplicated()]
        outcomes = self.examination.stress.outcomes
        cut = next((e for e in outcomes if (e.group, e.edit) == (MISSING, "remove")), None)
        columns = ["feature", "label", "group", "rows", "new_ratio"]
        only, accuracy = self.new.only_there, self.new.accuracy
        only = only if self.examples or only.empty else only[may_be_shown(only, self.language)]
        return {
            "rows": self.new.rows,
            "share_of_answers": cut and cut.changed,
            "features": table[columns].to_dict("records"),
            "only_in_new": only[["feature", "rows", "new_rate"]].to_dict("records"),
            "scored_rows": self.new.scored,
            "accuracy": accuracy and accuracy.value,
            "accuracy_interval": accuracy and [accuracy.low, accuracy.high],
        }

    @cached_property
    def sources(self) -> dict[str, Any] | None:
        if not (found := self.examination.examiner.by_source):
            return None
        table = self._findings[self._findings["source"] != ""].sort_values("score", ascending=False)
        features = table[["feature", "label", "source", "rows"]].to_dict("records")
        each = [
            own
            | self.examination.by_source.get(own["source"], {})
            | {"source": self._source_names[own["source"]]}
            for own in found["each"]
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
        lines = wording.new_texts_lines(self.new_texts) if self.new_texts else []
        return lines + (wording.sources_lines(self.sources) if self.sources else [])

    @property
    def headline(self) -> dict[str, Any] | None:
        worst = wording.blamed(self.examination.stress)
        return _cost(worst) if worst else None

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
        texts, stress = self._excerpts, self.examination.stress
        costs = {name: each.judged for name, each in stress.by_group().items()}
        table = self._findings.assign(name=feature_names(self._findings)).drop_duplicates("name")
        # A group's only feature, or its only pattern, is the group. Any other is marked alone.
        is_word = table["kind"].isin(WORDED)
        patterns = (~is_word).groupby(table["group"]).transform("sum")
        is_group = ~table["group"].duplicated(keep=False) | (~is_word & (patterns == 1))
        table["mark"] = table["group"].where(is_group, table["name"])
        features = [
            {
                key: each[key]
                for key in ("name", "mark", "group", "label", "rows", "verdict", "source")
            }
            | {key: None if pd.isna(each[key]) else round(each[key], 4) for key in _SHARES}
            | {"shown": {key: f"{each[key]:.0%}" for key in _SHARES if pd.notna(each[key])}}
            | {
                "differs": wording.in_new_texts(each["new_ratio"])
                if pd.notna(each["new_ratio"])
                else ""
            }
            | {"reason": reason_of(each), "examples": texts.get(place, [])}
            | {"drop": drop and drop.value, "cost": drop and wording.points(drop, "")}
            for place, each in zip(table.index, table.to_dict("records"), strict=True)
            for drop in [costs.get(each["group"])]
        ]
        marks = dict.fromkeys(self.marks.genuine, "genuine")
        marks |= dict.fromkeys(self.marks.spurious, "spurious")
        rows = self.examination.examiner.train.checksum
        return {"features": features, "marks": marks, "rows": rows}

    def part(self) -> Part:
        first = [self.outcome.verdict] if self.outcome else []
        lines = [*first, f"{self.verdict} {self.cost}", *self.elsewhere]
        lists = Markup(render("lists.html", page=self, heading="h3"))
        return Part(self.examination.stress.status, lines, lists, self._for_scripts())

    def html(self) -> str:
        simulated = self.human_source in ("gaze", "piece-gaze")
        specimens = list(self.examination.specimens.items()) if self.examples else []
        return render(
            "report.html",
            page=self,
            data=self._for_scripts(),
            chart=attention_chart(self.table),
            specimens=[each for each in specimens if each[1]][:_MOST_SPECIMENS],
            steps=self.steps,
            repeats=self.repeats[: _MOST_REPEATS + 1],
            marks_file=MARKS_FILE,
            human="simulated gaze" if simulated else f"human attention ({self.human_source})",
            wording=wording,
        )


def _cost(outcome: EditResult) -> dict[str, Any]:
    measure = "accuracy" if outcome.judged == outcome.drop else "balanced accuracy"
    own = {
        "group": outcome.group,
        "edit": outcome.edit,
        "rows": len(outcome.losses),
        "measure": measure,
    }
    return own | dict(zip(("drop", "drop_low", "drop_high"), outcome.judged, strict=True))


def page_of_labels(
    parts: Mapping[str, Part], steps: list[NextStep], scores: Comparison | None = None
) -> str:
    """A mark is a name's, so it holds for every label."""
    each = [part.data for part in parts.values()]
    data = {
        "features": [feature for own in each for feature in own["features"]],
        "marks": {name: mark for own in each for name, mark in own["marks"].items()},
        "rows": digest([own["rows"] for own in each]),
    }
    return render(
        "labels.html", parts=parts, steps=steps, scores=scores, data=data, marks_file=MARKS_FILE
    )


def write_audit(folder: Path, page: Page, rows: str) -> None:
    save_findings(folder / "shortcuts.parquet", page.table, rows=rows)
    write_csv(folder / "shortcuts.csv", rows_of(page.table))
    if outcomes := page.examination.stress.outcomes:
        write_csv(folder / "costs.csv", rows_of(pd.DataFrame(map(_cost, outcomes))))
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
