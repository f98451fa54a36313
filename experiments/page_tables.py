"""The kept numbers as Markdown tables."""

from collections.abc import Mapping, Sequence

import pandas as pd
from scipy.stats import ttest_rel

from benchmarks.shifts import TEMPLATES, results
from experiments.claims import Claim
from experiments.kept import RESULTS, Kept
from huaslim.evaluation.paper_tables import paper_tables
from huaslim.evaluation.tables import Results
from huaslim.output.sheets import as_markdown, rows_of


def _markdown(frame: pd.DataFrame, corner: str) -> str:
    return as_markdown(rows_of(frame.fillna("").rename_axis(corner).reset_index()))


Parts = str | Sequence[str]  # several differ in their seeds alone


def _runs(parts: Parts) -> pd.DataFrame:
    return pd.concat(Kept(part).table("runs") for part in _listed(parts))


def _listed(parts: Parts) -> Sequence[str]:
    return [parts] if isinstance(parts, str) else parts


def _paper_frame(name: str, parts: Parts) -> pd.DataFrame:
    """Of the last part's methods, over the seeds of all."""
    *others, last = map(Kept, _listed(parts))
    table = last.table("results")
    if others:
        keys = ["split", "method", "measure"]
        figures = _runs(parts).groupby(keys)["value"].agg(mean="mean", sd="std", n="size")
        table = table.drop(columns=list(figures)).join(figures, on=keys)
    task, encoder = table[["task", "encoder"]].iloc[0]
    sheets = paper_tables([Results(task, encoder, table, last.about["data"])])
    return next(each for each in sheets if each.name.startswith(name)).frame.set_index("method")


def paper_table(parts: Parts, *names: str, without: Sequence[str] = ()) -> str:
    """As a run prints them: `table-1`, `table-2`, `table-3` or `controls`."""
    frame = pd.concat(_paper_frame(name, parts) for name in names)
    return _markdown(frame[~frame.index.duplicated()].drop(list(without)), "method")


def _accuracies(parts: Parts, split: str) -> pd.DataFrame:
    """[seeds, methods]."""
    runs = _runs(parts).query("split == @split and measure == 'accuracy'")
    return runs.pivot_table("value", "seed", "method", sort=False)


def by_seed(parts: Parts, split: str) -> str:
    """Accuracy. A cell is empty where a method was not run with that seed."""
    return _markdown(_accuracies(parts, split).map("{:.1f}".format, na_action="ignore"), "Seed")


def gain_interval(parts: Parts, method: str, split: str) -> str:
    """Over fine-tuning, by Student's t on the seeds' differences."""
    table = _accuracies(parts, split)
    low, high = ttest_rel(table[method], table["finetune"]).confidence_interval()
    return f"{low:+.1f} to {high:+.1f}"


def span(parts: Parts, split: str, measure: str) -> str:
    """From the lowest to the highest run."""
    values = _runs(parts).query("split == @split and measure == @measure")["value"]
    return f"{values.min():.0f} to {values.max():.0f}"


def side_by_side(parts: Mapping[str, Parts], methods: Sequence[str]) -> str:
    """A column for each part, with its gains. The paper's gain stands once, from the first."""
    columns, papers = dict[str, pd.Series](), pd.Series()
    for title, part in parts.items():
        frame = pd.concat(_paper_frame(name, part) for name in ("table-1", "table-2"))
        cells = frame[~frame.index.duplicated()].reindex(methods).fillna("not run").unstack()
        papers = papers if columns else cells.str.extract(r" \((.*)\)$", expand=False)
        columns[title] = cells.str.replace(r" \(.*\)$", "", regex=True)
    table = pd.DataFrame(columns | {"The paper's gain": papers})
    table.index = [f"{split.removeprefix('FEVER ')}: {method}" for split, method in table.index]
    return _markdown(table, "Split and method")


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


def attention_shares(rows: Sequence[list[str]]) -> str:
    return as_markdown([["Attention to", "The paper's", "Here", "Our target"], *rows])


def top_tokens(part: str, label: str) -> list[str]:
    """By degree, from the first seed's teacher."""
    table = Kept(part).table("top-tokens").set_index(["label", "ranking"])
    return str(table["top tokens"][label, "degree"]).split()


_SHIFT_COLUMNS = {"control": "New texts: control", "neither": "no real rows", "new": "100 labels"}
_SHIFT_COLUMNS |= {"control, held out": "Old texts: control", "new, held out": "with 100 labels"}


def _shift_runs() -> pd.DataFrame:
    runs = results(RESULTS / "shifts").drop(TEMPLATES, errors="ignore").reset_index("set")
    setfit = pd.read_csv(RESULTS / "shifts" / "setfit.csv")
    return runs.merge(setfit, "left", "set", suffixes=("", " of setfit"))


def shifts(changes: Mapping[str, str]) -> str:
    means = _shift_runs().groupby("set").mean().loc[list(changes), list(_SHIFT_COLUMNS)]
    means.loc["Mean"] = means.mean()
    cells = means.map("{:.1f}".format).rename(
        columns=_SHIFT_COLUMNS, index=lambda n: f"{n}: {changes[n]}" if n in changes else n
    )
    return _markdown(cells, "Set")


def shift_means() -> dict[str, str]:
    means = _shift_runs().groupby("set").mean()
    over = {name: means["new"] - means[name] for name in ("control", "added")}
    template = results(RESULTS / "shifts").loc[TEMPLATES].mean()
    return {
        "template_gain": f"{template['new'] - template['control']:.1f}",
        "gain": f"{over['control'].mean():.1f}",
        "loss": f"{(means['control, held out'] - means['new, held out']).mean():.1f}",
        "sources": f"{(means['source'] - means['control']).mean():+.1f}",
        "over_setfit": f"{(means['new'] - means['setfit']).mean():.1f}",
        "over_added": f"{over['added'].mean():.1f}",
        "worst": f"{(means['control'] - means['neither']).max():.1f}",
        "covered": f"{means['covered'].mean():.0f}%",
        "bias": f"{(means['said'] - means['new']).mean():+.1f}",
        "seconds": f"{means['seconds'].mean():.0f}",
        "setfit_seconds": f"{means['seconds of setfit'].mean():.0f}",
    }
