"""One task's audit as the user reads it. It holds words and figures, and no model or data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.messages import listed, recorded_warnings
from huaslim.data.examples import FIELDS
from huaslim.data.task import Task
from huaslim.findings.groups import Feature, Group
from huaslim.findings.marks import are_of_pairs, mark_name, stands_for
from huaslim.findings.privacy import Privacy
from huaslim.findings.table import as_table
from huaslim.report import headline, wording
from huaslim.report.attention import AttentionGap, Specimen
from huaslim.report.attention_chart import attention_chart
from huaslim.report.bars import Bar, real_bars, stress_bars
from huaslim.report.counter_examples import Challenge
from huaslim.report.examples import Excerpt, excerpts
from huaslim.report.lists import REVIEW, SHORTCUTS, Card, GroupSummary, cards_of, summaries_of
from huaslim.report.new_texts import NewTexts
from huaslim.report.sources import Sources, about_sources, source_names
from huaslim.stress.assessment import Assessment
from huaslim.stress.costs import Cost
from huaslim.stress.status import StressResult

_IN_BRIEF, _MOST_SPECIMENS, _BY_DEGREE = 3, 5, 15


@dataclass(frozen=True)
class Report:
    title: str
    facts: list[str]  # what was read, and which model was examined
    warnings: list[str]
    shows_texts: bool
    stress: StressResult
    outlook: str  # on new texts or sources, if there are any
    verdict: str
    real_bars: list[Bar]
    summary: list[str]
    new_texts: NewTexts | None
    sources: Sources | None
    groups: list[GroupSummary]
    lists: dict[str, list[Card]]
    features: list[dict[str, Any]]  # for the page's table
    probes: list[dict[str, Any]]
    probe_lines: list[str]
    human_attention: str  # in words
    attention_chart: dict[str, Any] | None
    specimens: list[tuple[str, list[Specimen]]]
    top_words: list[list[str]]  # by degree, if that was asked for
    table: pd.DataFrame  # shortcuts.csv
    challenge: list[Sequence[str]]  # challenge.csv, with its header
    duplicates: list[list[str]]  # duplicates.csv, with its header if there are any

    @property
    def cost(self) -> str:
        return headline.cost(self.stress)

    @property
    def elsewhere(self) -> list[str]:
        return [line for each in (self.new_texts, self.sources) if each for line in each.lines]

    @property
    def status(self) -> str:
        return self.stress.status.value

    @property
    def status_line(self) -> str:
        return f"{self.status.upper()}: {self.verdict}"

    @property
    def stress_bars(self) -> list[Bar]:
        return stress_bars(self.stress)

    @property
    def in_the_data(self) -> str:
        names = [item.group.name for item in self.lists[SHORTCUTS]]
        return f"Shortcuts in the data: {listed(names, _IN_BRIEF)}." if names else ""

    @property
    def brief(self) -> list[str]:
        """The first screen, for a terminal."""
        shortcuts = [card.group.name for card in self.lists[SHORTCUTS]]
        lines = [self.outlook, self.status_line, self.cost]
        if listed(shortcuts, _IN_BRIEF) not in self.verdict:
            lines.append(self.in_the_data)
        if to_review := [card.group.name for card in self.lists[REVIEW]]:
            lines.append(f"To review: {listed(to_review, _IN_BRIEF + 2)}.")
        return [*filter(None, lines), *self.elsewhere[:2], *self.stress.notes]


def report_of(
    task: Task,
    assessment: Assessment,
    attention: AttentionGap,
    privacy: Privacy,
    *,
    model: str,
    top: int,
    new_texts: NewTexts | None = None,
    by_degree: Sequence[Group] | None = None,
) -> Report:
    """The words `by_degree` stand for the findings in the table."""
    rows, right = assessment.rows, assessment.right
    groups, stress = assessment.groups, assessment.stress
    sources = source_names(task, privacy)

    def as_shown(groups: Sequence[Group]) -> tuple[list[Group], list[Feature]]:
        """With the features that those stand for."""
        each = [privacy.shown_features(group, sources) for group in groups]
        shown = [replace(g, features=(*fs.values(),)) for g, fs in zip(groups, each, strict=True)]
        return shown, [feature for features in each for feature in features]

    shown = as_shown(groups)[0]
    texts = excerpts(groups, task.train) if privacy.examples else None
    summaries = summaries_of(shown, stress, assessment.relied_on, top)
    items = cards_of(shown, summaries, stress, texts)
    in_table, features = as_shown(groups if by_degree is None else by_degree)
    challenge = Challenge.of(groups if by_degree is None else by_degree, rows)
    against = rows.take(challenge.counter_examples)
    hard = None if right is None else challenge.hard_groups(right)
    means = [attention.means.get(feature, (np.nan, np.nan)) for feature in features]
    measured = [_costs(in_table, stress), challenge.accuracies(features, right)]
    measured.append(pd.DataFrame(means, columns=["model_attention", "human_attention"]))
    captions = (
        {"feature": feature.name, "label": feature.label, "verdict": group.verdict.value}
        for group in in_table
        for feature in group.features
    )
    probes = [
        p if privacy.examples or p.sentences_changed else replace(p, example=None)
        for p in assessment.probes
    ]
    specimens = [(feature.name, each) for feature, each in attention.specimens.items() if each]
    by_source = about_sources(task, assessment, privacy)
    return Report(
        title=f"Shortcuts in {task.name}",
        facts=[task.describe(), f"Model: {model}."],
        warnings=recorded_warnings(),
        shows_texts=privacy.examples,
        stress=stress,
        outlook=headline.outlook(new_texts, by_source, stress),
        verdict=headline.verdict(stress, groups),
        real_bars=real_bars(stress, len(rows), new_texts, by_source),
        summary=wording.summary(groups, right, hard) + wording.tried(stress),
        new_texts=new_texts,
        sources=by_source,
        groups=summaries,
        lists={name: [i for i in items if i.group.list == name] for name in (SHORTCUTS, REVIEW)},
        features=_for_scripts(shown, stress, texts or {}),
        probes=[vars(p) | {"example": p.example and p.example._asdict()} for p in probes],
        probe_lines=wording.probe_lines(probes),
        human_attention="simulated gaze"
        if "gaze" in attention.source
        else f"human attention ({attention.source})",
        attention_chart=attention_chart(
            [p for p in zip(captions, means, strict=True) if p[1][0] >= 0]
        ),
        specimens=specimens[:_MOST_SPECIMENS] if privacy.examples else [],
        top_words=[]
        if by_degree is None
        else wording.top_rows(in_table, task.field_names, _BY_DEGREE),
        table=as_table(in_table).drop(columns="suspicion").join(measured),
        challenge=[
            [*FIELDS[: len(against.texts)], "label"],
            *zip(*against.texts, against.labels, strict=True),
        ],
        duplicates=task.duplicates(examples=privacy.examples),
    )


def _costs(groups: Sequence[Group], stress: StressResult) -> pd.DataFrame:
    """Each feature has the figure of its group."""
    rows = {}
    for name, outcome in stress.by_group().items():
        drop = outcome.judged
        relies = "yes" if drop.low > 0 else "no" if drop.high <= stress.max_drop else "cannot tell"
        rows[name] = (relies, outcome.edit, *drop)
    blank = ("not tested", "", np.nan, np.nan, np.nan)
    each = [rows.get(group.name, blank) for group in groups for _ in group.features]
    return pd.DataFrame(each, columns=["relies", "edit", "drop", "drop_low", "drop_high"])


def cost_record(outcome: Cost) -> dict[str, Any]:
    """A row of costs.csv."""
    measure = "accuracy" if outcome.judged == outcome.drop else "balanced accuracy"
    test = {"group": outcome.group, "edit": outcome.edit, "rows": len(outcome.losses)}
    figures = zip(("drop", "drop_low", "drop_high"), outcome.judged, strict=True)
    return test | {"measure": measure} | dict(figures) | {"status": outcome.decision}


def _for_scripts(
    groups: Sequence[Group], stress: StressResult, texts: Mapping[Feature, list[Excerpt]]
) -> list[dict[str, Any]]:
    paired = are_of_pairs(groups)
    outcomes = stress.by_group()
    found = dict[str, dict[str, Any]]()
    for group in groups:
        features = {mark_name(feature, paired): feature for feature in reversed(group.features)}
        drop = outcomes[group.name].judged if group.name in outcomes else None
        for name, each in reversed(features.items()):
            shares = {"share": each.share, "prior": each.prior, "new_rate": each.new_rate}
            mark = group.name if stands_for(each, group) else name
            found.setdefault(
                name,
                {"name": name, "mark": mark, "group": group.name}
                | {"label": each.label, "rows": each.rows, "source": each.source}
                | {"verdict": group.verdict.value, "reason": group.verdict.reason}
                | {key: share and round(share, 4) for key, share in shares.items()}
                | {"shown": {k: f"{share:.0%}" for k, share in shares.items() if share is not None}}
                | {
                    "differs": ""
                    if each.new_ratio is None
                    else wording.in_new_texts(each.new_ratio)
                }
                | {"drop": drop and drop.value, "cost": drop and wording.points(drop, "")}
                | {"examples": texts.get(each, [])},
            )
    return list(found.values())
