"""The kept numbers as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from huaslim.evaluation.tables import Results, paper_tables
from huaslim.output.sheets import as_markdown, plus_minus, rows_of
from study.claims import Claim
from study.kept import RESULTS, Kept


def _spread(values: pd.Series) -> str:
    return plus_minus(values.mean(), values.std())


def _markdown(frame: pd.DataFrame, corner: str) -> str:
    return as_markdown(rows_of(frame.fillna("").rename_axis(corner).reset_index()))


def paper_table(name: str, *parts: str) -> str:
    """As make prints it: `table-1`, `table-2` or `table-3`."""
    every = []
    for part in map(Kept, parts):
        table = part.table("results").query("method != 'huaslim-literal'")  # not in make's grid
        task, encoder = table[["task", "encoder"]].iloc[0]
        every.append(Results(task, encoder, table, part.about["data"]))
    sheet = next(sheet for sheet in paper_tables(every) if sheet.name.startswith(name))
    return as_markdown(rows_of(sheet.frame))


def scores(part: str, columns: Sequence[str], methods: Sequence[str] = ()) -> str:
    """A column is a split and a measure, as in "dev AUC". A cell adds its difference, if it has
    an interval."""
    cells: dict[str, dict[str, str]] = {}
    for result in Kept(part).table("results").to_dict("records"):
        cell, column = f"{result['mean']:.1f}", f"{result['split']} {result['measure']}"
        if pd.notna(result["low"]):
            cell += f" ({result['difference']:+z.1f} ± {(result['high'] - result['low']) / 2:.1f})"
        name = column.removesuffix(" accuracy").removeprefix("train ")
        cells.setdefault(result["method"], {})[name] = cell
    return _markdown(pd.DataFrame(cells).T.loc[list(methods or cells), list(columns)], "Method")


def claims(listed: Sequence[Claim], described: Sequence[list[str]]) -> str:
    rows = [*(claim.row() for claim in listed), *described]
    return as_markdown([["Claim", "Split", "The paper's", "Here", "At this scale"], *rows])


def top_tokens(part: str, label: str) -> list[str]:
    """By degree, from the first seed's teacher."""
    table = Kept(part).table("top-tokens").set_index(["label", "ranking"])
    return str(table["top tokens"][label, "degree"]).split()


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
