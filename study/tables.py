"""The kept numbers as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from huaslim.data.tasks.catalog import TASKS
from huaslim.evaluation.tables import Results, paper_tables
from huaslim.output.sheets import as_markdown, plus_minus, rows_of
from study.claims import Claim
from study.kept import RESULTS, Kept
from study.parts import CONTROLS
from study.trials import CRITERION


def _spread(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def _markdown(frame: pd.DataFrame, corner: str) -> str:
    return as_markdown(rows_of(frame.rename_axis(corner).reset_index()))


def paper_table(part: str, number: int) -> str:
    """In the paper's layout, with its figures, and without the controls that it lacks."""
    table, data = Kept(part).table("results"), Kept(part).about["data"]
    table = table[~table["method"].isin(CONTROLS)]
    task, encoder = table[["task", "encoder"]].iloc[0]
    results = Results(task, encoder, table, TASKS[task].headline, data)
    return as_markdown(rows_of(list(paper_tables([results]))[number - 1].frame))


def _compared(results: pd.DataFrame, columns: str) -> str:
    """A row for each method. A cell has its score, and its difference from its reference."""
    cells: dict[str, dict[str, str]] = {}
    for result in results.to_dict("records"):
        cell = f"{result['mean']:.1f}"
        if pd.notna(result["low"]):
            cell += f" ({result['difference']:+z.1f} ± {(result['high'] - result['low']) / 2:.1f})"
        cells.setdefault(result["method"], {})[result[columns]] = cell
    return _markdown(pd.DataFrame(cells).T, "Method")


def scores(part: str, measure: str | None = None) -> str:
    """One measure on every split."""
    results = Kept(part).table("results")
    measure = measure or TASKS[results["task"].iloc[0]].headline
    return _compared(results[results["measure"] == measure], "split")


def measures(part: str, split: str, names: Sequence[str]) -> str:
    """Several measures on one split."""
    results = Kept(part).table("results")
    own = results[(results["split"] == split) & results["measure"].isin(names)]
    return _compared(own, "measure")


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


def _shift_scores(name: str) -> pd.DataFrame:
    runs = pd.read_csv(RESULTS / "shifts" / f"{name}.csv")
    table = runs.pivot_table("value", ["split", "rows", "seed"], "model").reset_index()
    return table.assign(gain=table["auto"] - table["control"])


def shifts(splits: Mapping[str, Mapping[str, str]]) -> str:
    """`splits[set][split]` is what to call it."""
    rows = [["Trained on", "Scored on (rows)", "auto", "Control", "Gain", "TF-IDF"]]
    for name, wanted in splits.items():
        table = _shift_scores(name)
        for split, called in {"test": "its test split", **wanted}.items():
            own = table[table["split"] == split]
            place, gain = f"{called} ({own['rows'].iloc[0]:,})", f"{own['gain'].mean():+z.1f}"
            auto, control, tfidf = (_spread(own[each]) for each in ("auto", "control", "TF-IDF"))
            rows.append([name if split == "test" else "", place, auto, control, gain, tfidf])
    return as_markdown(rows)


def mean_gain(names: Iterable[str]) -> str:
    """After the shift. Each set counts once, however many shifted splits it has."""
    gains = [_shift_scores(name).query("split != 'test'")["gain"].mean() for name in names]
    return f"{sum(gains) / len(gains):.1f}"
