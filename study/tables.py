"""The kept numbers as Markdown tables."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from huaslim.evaluation.significance import LEVEL
from huaslim.report.sheets import as_markdown, plus_minus, rows_of
from huaslim.tasks.catalog import TASKS
from study import parts
from study.claims import Claim
from study.kept import Kept


def _spread(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def _markdown(frame: pd.DataFrame, corner: str) -> str:
    return as_markdown(rows_of(frame.rename_axis(corner).reset_index()))


def scores(part: str, without: Sequence[str] = (), measure: str | None = None) -> str:
    """Each method's score on each split, and its difference from its reference."""
    runs, results = (Kept(part).table(name) for name in ("runs", "results"))
    headline = TASKS[runs["task"].iloc[0]].headline
    measure = measure or headline
    seeds = runs[runs["measure"] == measure].groupby(["method", "split"])["value"]
    cells: dict[str, dict[str, str]] = {}
    for result in results[results["measure"] == measure].to_dict("records"):
        method, split = result["method"], result["split"]
        cell = _spread(seeds.get_group((method, split)))
        if pd.notna(result["low"]):
            half = (result["high"] - result["low"]) / 2
            cell += f" ({result['difference']:+.1f} ± {half:.1f})"
            cell += " †" * (measure == headline and result["p_adjusted"] <= LEVEL)
        if method not in without:
            cells.setdefault(method, {})[split] = cell
    return _markdown(pd.DataFrame(cells).T, "Method")


def claims(listed: Sequence[Claim], described: Sequence[list[str]]) -> str:
    rows = [*(claim.row() for claim in listed), *described]
    return as_markdown([["Claim", "Split", "The paper's", "Here", "At this scale"], *rows])


def sheet(part: str, name: str, **wanted: list[str]) -> str:
    frame = Kept(part).table(name)
    for column, values in wanted.items():
        frame = frame[frame[column].isin(values)]
    return as_markdown(rows_of(frame))


def trials() -> str:
    def row(method: str, tried: Sequence[dict[str, Any]], found: pd.Series, best: Any) -> list[str]:
        cells = [
            ", ".join(f"{key} {value:g}" for key, value in trial.items()) + f": {score:.1f}"
            for trial, score in zip(tried, found, strict=True)
        ]
        return [method, "; ".join(cells), cells[tried.index(best)].split(":")[0]]

    found = Kept("tune-schedule").scores(parts.CRITERION, by="encoder")[list(parts.SCHEDULES)]
    rows = [row("finetune", list(parts.SCHEDULES.values()), found, parts.chosen_schedule())]
    for task, methods in parts.TRIALS.items():
        for method, tried in methods.items():
            found = Kept(f"tune-{task}").scores(parts.CRITERION)[parts.trial_names(task, method)]
            *sections, best = (
                next(iter(trial.values())) for trial in (*tried, parts.chosen(task, method))
            )
            rows.append(row(method, sections, found, best))
    return as_markdown([["Method", "Trials and their scores", "Chosen"], *rows])


def planted_rankings() -> str:
    columns = {}
    for part in ("planted-rare", "planted-common"):
        rate = parts.PARTS[part]().changes["planted.rate"]
        for task, runs in Kept(part).table("rankings").groupby("task", sort=False):
            counts = runs.drop(columns=["seed", "planted", "task"])
            columns[f"{task}, {rate:.0%} of rows"] = counts.apply(_spread)
    return _markdown(pd.DataFrame(columns), "Ranking")


def planted_methods() -> str:
    columns = {}
    for task, runs in Kept("planted-common").table("methods").groupby("task", sort=False):
        for test in ("planted", "clean", "misleading"):
            columns[f"{task} {test}"] = runs.groupby("method", sort=False)[test].agg(_spread)
    return _markdown(pd.DataFrame(columns), "Method")
