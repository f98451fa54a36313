"""The papers' tables, from a grid's results."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.files import write_text
from huaslim.evaluation.significance import LEVEL
from huaslim.report.published import papers_encoder, published
from huaslim.report.sheets import as_csv, as_latex, as_markdown, rows_of

_CONTROLS = ("shuffled-beta", "length-for-gaze", "uniform-for-gaze")
_TITLES = {
    "methods": "Methods (HuaSLIM's Table 1)",
    "ablations": "Ablations (HuaSLIM's Table 2)",
    "controls": "Controls",
    "masking": "Masked retraining (HuaSLIM's Table 3)",
    "stacey": "Supervised attention (Stacey et al.)",
}
_MAIN_MEASURES = ("accuracy", "balanced accuracy", "AUC")
_MOST_CLASSES = 4
METHOD_NOTE = (
    "Cells are percentages: mean ± standard deviation (seeds). A difference has a 95% interval "
    "over seeds and test rows. Its p is corrected by Holm's method over this task and encoder, "
    "and only the corrected p names a winner."
)


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    caption: str
    frame: pd.DataFrame

    def markdown(self) -> str:
        return f"## {self.title}\n\n{self.caption}\n\n{as_markdown(rows_of(self.frame))}"


def write_sheets(folder: Path, sheets: list[Sheet]) -> None:
    write_text(folder / "README.md", "\n".join(["# Tables\n", *map(Sheet.markdown, sheets)]))
    for sheet in sheets:
        rows = rows_of(sheet.frame)
        write_text(folder / f"{sheet.name}.csv", as_csv(rows))
        write_text(folder / f"{sheet.name}.tex", as_latex(rows, f"{sheet.title}. {sheet.caption}"))


def describe_data(summary: Mapping[str, Any]) -> str:
    rows = ", ".join(f"{split} {count:,}" for split, count in summary["rows"].items())
    return "; ".join(
        [summary["source"], f"rows: {rows}", *summary["notes"], f"checksum {summary['checksum']}"]
    )


def _group(method: str) -> str:
    prefixes = {"no-": "ablations", "mask-": "masking", "stacey-": "stacey"}
    named = (group for prefix, group in prefixes.items() if method.startswith(prefix))
    return "controls" if method in _CONTROLS else next(named, "methods")


def _cell(result: Mapping[Any, Any]) -> str:
    spread = f" ± {result['sd']:.1f}" if result["n"] > 1 else ""
    return f"{result['mean']:.1f}{spread} ({result['n']})"


def comparison_cells(result: Mapping[Any, Any]) -> tuple[str, str]:
    """The difference, and what can be said of it."""
    if pd.isna(result["reference"]):
        return "", ""
    difference = f"{result['difference']:+.1f}"
    if pd.isna(result["p_adjusted"]):
        verdict = "one seed: no claim" if result["n"] < 2 else "no claim"
        return f"{difference} on {result['reference']}", verdict
    direction = "better" if result["difference"] > 0 else "worse"
    verdict = direction if result["p_adjusted"] <= LEVEL else "unclear"
    return (
        f"{difference} [{result['low']:+.1f}, {result['high']:+.1f}] on {result['reference']}",
        f"{verdict} (p {max(result['p_adjusted'], 0.001):.3f})",
    )


def result_sheets(
    results: pd.DataFrame, task: str, encoder: str, headline: str, data: str
) -> Iterator[Sheet]:
    """From the results of one task and encoder."""
    caption = f"Data: {data}. {METHOD_NOTE}"
    by_class = results["measure"].str.startswith("class ")
    few = results["measure"][by_class].nunique() <= _MOST_CLASSES + 1
    main = results["measure"].isin(_MAIN_MEASURES) | (by_class & few)
    for group, title in _TITLES.items():
        members = results["method"].map(_group) == group
        if members.any():
            shown = members | results["method"].isin(results["reference"][members])
            frame = _wide(results[shown & main], headline)
            figures = [
                published(task, encoder, *key)
                for key in zip(frame["method"], frame["split"], strict=True)
            ]
            if any(figures):
                frame[f"the paper's figure ({papers_encoder(encoder)}, full data)"] = figures
            yield Sheet(f"{task}-{encoder}-{group}", f"{title}: {task}, {encoder}", caption, frame)
    further = _wide(results[~results["measure"].isin(_MAIN_MEASURES) & ~by_class], None)
    yield Sheet(f"{task}-{encoder}-further", f"Further scores: {task}, {encoder}", caption, further)


def _wide(results: pd.DataFrame, headline: str | None) -> pd.DataFrame:
    rows = []
    for (split, method), measures in results.groupby(["split", "method"], sort=False):
        row = {"split": split, "method": method}
        for result in sorted(
            measures.to_dict("records"), key=lambda each: each["measure"] != headline
        ):
            row[result["measure"]] = _cell(result)
            if result["measure"] == headline:
                row["difference"], row["verdict"] = comparison_cells(result)
        rows.append(row)
    return pd.DataFrame(rows)


def read_results(path: Path) -> pd.DataFrame:
    names = dict.fromkeys(("task", "encoder", "split", "method", "measure", "reference"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])
