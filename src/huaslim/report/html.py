"""A report as one HTML file that needs nothing else, and the tables beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import regex
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from huaslim.core.files import digest, write_text
from huaslim.core.messages import printable
from huaslim.data.task import Task
from huaslim.findings.marks import MARKS_FILE, Marks
from huaslim.findings.table import save_table
from huaslim.output.sheets import rows_of, write_csv
from huaslim.report import wording
from huaslim.report.bars import Bar
from huaslim.report.next_steps import NextStep
from huaslim.report.report import Report, cost_record

REPORT_FILE, TABLE_FILE = "report.html", "shortcuts.parquet"
REPORT_FILES = (REPORT_FILE, TABLE_FILE, "shortcuts.csv", "costs.csv", "duplicates.csv")
_RIGHT_TO_LEFT = regex.compile(r"([\p{bc=R}\p{bc=AL}](?:[ \u200c]*[\p{bc=R}\p{bc=AL}\p{M}])*)")
_MOST_DUPLICATES = 200


@dataclass(frozen=True)
class Comparison:
    title: str
    note: str
    rows: Sequence[Sequence[Any]]  # the header first


@dataclass(frozen=True)
class Outcome:
    """What a training run came to. Its page opens with this."""

    advice: str  # whether to use the new model
    is_better: bool
    verdict: str
    bars: list[Bar]
    worse: list[str]
    scores: Comparison
    notes: list[str]


def marking(marks: Marks, tasks: Sequence[Task]) -> dict[str, Any]:
    """The marks that a page starts with, and the key under which the browser keeps new ones.

    Every page on the same tasks has the same key, and so the same marks.
    """
    given = dict.fromkeys(marks.genuine, "genuine") | dict.fromkeys(marks.spurious, "spurious")
    checksums = [task.train.checksum for task in tasks]
    several = len(tasks) > 1
    return {
        "marks": given,
        "rows": digest(checksums) if several else checksums[0],
        "several": several,
    }


def page_of(
    report: Report,
    marks: Mapping[str, Any],
    steps: Sequence[NextStep],
    *,
    outcome: Outcome | None = None,
    comparisons: Sequence[Comparison] = (),
) -> str:
    return render(
        "report.html",
        page=report,
        outcome=outcome,
        comparisons=comparisons,
        data={"features": report.features, **marks},
        steps=steps,
        repeats=report.duplicates[: _MOST_DUPLICATES + 1],
        human=report.human_attention,
    )


def page_of_labels(
    reports: Mapping[str, Report],
    marks: Mapping[str, Any],
    steps: Sequence[NextStep],
    *,
    folders: Mapping[str, str] | None = None,
    outcomes: Mapping[str, Outcome] | None = None,
    scores: Comparison | None = None,
) -> str:
    """`folders` hold each label's own page."""
    features = [feature for report in reports.values() for feature in report.features]
    more = {"folders": folders or {}, "outcomes": outcomes or {}, "scores": scores}
    return render(
        "labels.html", parts=reports, steps=steps, data={"features": features, **marks}, **more
    )


def write_report(folder: Path, report: Report, page: str, rows: str) -> None:
    save_table(folder / TABLE_FILE, report.table, rows=rows)
    write_csv(folder / "shortcuts.csv", rows_of(report.table))
    if outcomes := report.stress.costs:
        write_csv(folder / "costs.csv", rows_of(pd.DataFrame(map(cost_record, outcomes))))
    if report.duplicates:
        write_csv(folder / "duplicates.csv", report.duplicates)
    write_text(folder / REPORT_FILE, page)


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
    return environment.get_template(template).render(
        wording=wording, marks_file=MARKS_FILE, **values
    )
