"""The kept numbers as Markdown tables."""

from collections.abc import Mapping, Sequence
from itertools import product

import pandas as pd

from huaslim.core.sheets import as_markdown, plus_minus, rows_of
from huaslim.data.tasks.catalog import TASKS
from huaslim.pipeline.comparison import LEVEL
from huaslim.pipeline.tables import Results, paper_tables
from study.claims import Claim
from study.kept import RESULTS, Kept
from study.trials import CRITERION


def _spread(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def _markdown(frame: pd.DataFrame, corner: str) -> str:
    return as_markdown(rows_of(frame.rename_axis(corner).reset_index()))


def table_1(part: str) -> str:
    """In the paper's layout, with its figures."""
    table, data = Kept(part).table("results"), Kept(part).about["data"]
    task, encoder = table[["task", "encoder"]].iloc[0]
    results = Results(task, encoder, table, TASKS[task].headline, data)
    return as_markdown(rows_of(next(paper_tables([results])).frame))


def scores(part: str, measure: str | None = None) -> str:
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
            cell += f" ({result['difference']:+z.1f} ± {half:.1f})"
            cell += " †" if measure == headline and result["p_adjusted"] <= LEVEL else ""
        cells.setdefault(method, {})[split] = cell
    return _markdown(pd.DataFrame(cells).T, "Method")


def claims(listed: Sequence[Claim], described: Sequence[list[str]]) -> str:
    rows = [*(claim.row() for claim in listed), *described]
    return as_markdown([["Claim", "Split", "The paper's", "Here", "At this scale"], *rows])


def teacher(part: str) -> str:
    return as_markdown(rows_of(Kept(part).table("teacher")))


def criteria(part: str) -> str:
    measures = ("accuracy", "neutral accuracy", CRITERION, "bias-aligned accuracy")
    return _markdown(
        pd.DataFrame({name: Kept(part).scores(name) for name in measures}).round(1), "Method"
    )


def top_tokens(labels: Mapping[str, str]) -> str:
    """For one label of each part."""
    tables = ((Kept(part).table("top-tokens"), label) for part, label in labels.items())
    frame = pd.concat(table[table["label"] == label] for table, label in tables)
    return as_markdown(rows_of(frame.fillna("")))


def shifts(splits: Mapping[str, Mapping[str, tuple[str, int | str]]]) -> str:
    """`splits[set][split]` is what to call it, and its goal."""
    rows = [["Trained on", "Scored on (rows)", "auto", "TF-IDF", "Our goal"]]
    for name, wanted in splits.items():
        runs = pd.read_csv(RESULTS / "shifts" / f"{name}.csv")
        for split, (called, goal) in ({"test": ("test", "")} | dict(wanted)).items():
            own = runs[runs["split"] == split]
            cells = own.groupby("model")["value"].agg(_spread)[["auto", "TF-IDF"]]
            is_missed = goal and own.query("model == 'auto'")["value"].mean().round(1) < goal
            place = f"{called} ({own['rows'].iloc[0]:,})"
            aim = f"{goal}, missed" if is_missed else str(goal)
            rows.append([name if split == "test" else "", place, *cells, aim])
    return as_markdown(rows)


def pairs(*parts: str) -> str:
    rows = [["Task", "Dev: plain", "auto", "Neutral accuracy: plain", "auto"]]
    for part in parts:
        runs = Kept(part).table("runs").query("split == 'dev'")
        task = runs["task"].iloc[0]
        cells = runs.groupby(["measure", "method"])["value"].agg(_spread)
        measures = (TASKS[task].headline, "neutral accuracy")
        rows.append([task, *(cells[key] for key in product(measures, ("finetune", "auto")))])
    return as_markdown(rows)


def cleaning() -> str:
    return as_markdown(rows_of(pd.read_csv(RESULTS / "cleaning.csv")))


def planted(*names: str) -> str:
    columns = {}
    for name in names:
        runs = pd.read_csv(RESULTS / "planted" / f"{name}-methods.csv")
        for test in ("planted", "clean", "misleading"):
            columns[f"{name} {test}"] = runs.groupby("method", sort=False)[test].agg(_spread)
    return _markdown(pd.DataFrame(columns), "Method")


def planted_rankings(*names: str) -> str:
    runs = {name: pd.read_csv(RESULTS / "planted" / f"{name}-rankings.csv") for name in names}
    counts = {name: own.drop(columns=["seed", "planted"]).mean() for name, own in runs.items()}
    return _markdown(pd.DataFrame(counts).round(1).map("{:g}".format), "Ranking")
