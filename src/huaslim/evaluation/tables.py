"""The scores of one task and encoder, with their comparisons, as sheets."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.files import write_text
from huaslim.data.scores import MAIN_MEASURES
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.evaluation.comparison import LEVEL
from huaslim.evaluation.published import is_papers_setting, papers_encoder, published_gain
from huaslim.evaluation.runs import BIAS_LEFT, Runs
from huaslim.output.sheets import as_columns, as_latex, as_markdown, plus_minus, rows_of, write_csv

TITLES = {
    "methods": "Methods, after Table 1 of Ren and Xiong (2023)",
    "ablations": "Ablations, after Table 2 of Ren and Xiong (2023)",
    "controls": "Controls of HuaSLIM",
    "masking": "Masked retraining, after Table 3 of Ren and Xiong (2023)",
    "stacey": "Supervised attention, after Stacey et al. (2022)",
}
_MOST_CLASSES = 4
_CELLS = "Cells are percentages: mean ± standard deviation (seeds)."
_INTERVALS = (
    "A difference has a 95% interval over seeds and test rows. Its p is corrected by Holm's method "
    "over this task and encoder, and only the corrected p names a winner."
)
BIAS_LEFT_NOTE = (
    "The bias-only model's AUC on the training rows, in percent, with each row weighted by how "
    "hard it pulls the student towards its label. At 50 no bias is left."
)


@dataclass(frozen=True)
class Sheet:
    name: str
    title: str
    caption: str
    frame: pd.DataFrame

    def printed(self) -> str:
        caption = textwrap.fill(self.caption, 100, break_on_hyphens=False, break_long_words=False)
        return f"{self.title}\n\n{as_columns(rows_of(self.frame))}\n\n{caption}"

    def markdown(self) -> str:
        return f"## {self.title}\n\n{self.caption}\n\n{as_markdown(rows_of(self.frame))}"


def write_sheets(folder: Path, sheets: list[Sheet]) -> None:
    write_text(folder / "README.md", "\n".join(["# Tables\n", *map(Sheet.markdown, sheets)]))
    for sheet in sheets:
        rows = rows_of(sheet.frame)
        write_csv(folder / f"{sheet.name}.csv", rows)
        latex = as_latex(rows, f"{sheet.title}. {sheet.caption}", f"tab:{sheet.name}")
        write_text(folder / f"{sheet.name}.tex", latex)


def method_groups(table: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    """The methods of each table, with the rows that they are compared with."""
    prefixes = {"no-": "ablations", "mask-": "masking", "stacey-": "stacey", "lirex": "stacey"}
    methods = table.groupby("method", sort=False)["reference"].first().astype(object).fillna("")
    members: dict[str, set[str]] = {group: set() for group in TITLES}
    for method, reference in methods.items():
        named = (group for prefix, group in prefixes.items() if str(method).startswith(prefix))
        group = next(named, "controls" if reference.startswith("huaslim") else "methods")
        members[group] |= {method, reference, methods.get(reference, "")} - {""}
    for group, listing in members.items():
        if len(listing) > 1 or (
            listing and len(methods) == 1
        ):  # a lone row is in the other tables too
            yield group, [method for method in methods.index if method in listing]


def _cell(result: Mapping[Any, Any]) -> str:
    return f"{plus_minus(result['mean'], result['sd'])} ({result['n']})"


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


@dataclass(frozen=True)
class Results:
    """The rows of results.csv for one task and encoder."""

    task: str
    encoder: str
    table: pd.DataFrame
    summary: Mapping[str, Any]  # of the task's data
    settings: Sequence[str] = ()  # those that are not the defaults

    @classmethod
    def of(cls, runs: Runs) -> "Results":
        return cls(runs.task, runs.encoder, runs.scores[1], runs.summary, runs.settings)

    @property
    def splits(self) -> list[str]:
        return [split for split in self.table["split"].unique() if split != "train"]

    @property
    def is_papers_setting(self) -> bool:
        return is_papers_setting(self.task, self.encoder, self.summary["rows"])

    def describe(self) -> str:
        summary, settings = self.summary, ", ".join(self.settings)
        rows = ", ".join(f"{split} {count:,}" for split, count in summary["rows"].items())
        parts = [summary["source"], f"rows: {rows}", *summary["notes"]]
        parts += [
            f"checksum {summary['checksum']}",
            settings and f"default settings but for {settings}",
        ]
        return "; ".join(filter(None, parts))

    @property
    def headline(self) -> str:
        """The measure that methods are compared by."""
        return TASKS.get(self.task, Task()).headline

    @property
    def name(self) -> str:
        return f"{self.task}-{self.encoder}"

    @property
    def task_title(self) -> str:
        return f"{self.task} (synthetic)" if self.summary["source"] == "synthetic" else self.task

    @property
    def title(self) -> str:
        return f"{self.task_title}, {self.encoder}"

    def means(self, split: str, measure: str) -> dict[str, float]:
        rows = self.table[(self.table["split"] == split) & (self.table["measure"] == measure)]
        return dict(zip(rows["method"], rows["mean"], strict=True))

    def sheets(self) -> Iterator[Sheet]:
        methods, measures = self.table["method"], self.table["measure"]
        by_class, main = measures.str.startswith("class "), measures.isin(MAIN_MEASURES)
        few = measures[by_class].nunique() <= _MOST_CLASSES + 1
        for group, members in method_groups(self.table):
            frame = _wide(
                self.table[methods.isin(members) & (main | (by_class & few))], self.headline
            )
            yield self._sheet(group, TITLES[group], self._beside_the_papers(frame))
        further = self.table[~main & ~by_class & (measures != BIAS_LEFT)]
        yield self._sheet("further", "Further scores", _wide(further, None))

    def _beside_the_papers(self, frame: pd.DataFrame) -> pd.DataFrame:
        references = self.table.groupby("method")["reference"].first()
        gains = [
            published_gain(self.task, self.encoder, split, method, references[method])
            for method, split in zip(frame["method"], frame["split"], strict=True)
        ]
        cells = ["" if pd.isna(gain) else f"{gain:+z.1f}" for gain in gains]
        column = f"the paper's difference ({papers_encoder(self.encoder)}, full data)"
        return frame.assign(**{column: cells}) if any(cells) else frame

    def _sheet(self, group: str, title: str, frame: pd.DataFrame) -> Sheet:
        caption = f"Data: {self.describe()}. {_CELLS}"
        if frame.get("difference", pd.Series()).astype(str).str.contains("[", regex=False).any():
            caption += f" {_INTERVALS}"
        return Sheet(f"{self.name}-{group}", f"{title}: {self.title}", caption, frame)


def _wide(results: pd.DataFrame, headline: str | None) -> pd.DataFrame:
    rows = []
    for (split, method), measures in results.groupby(["split", "method"], sort=False):
        row = {"split": split, "method": method}
        scores = measures.to_dict("records")
        for result in sorted(scores, key=lambda each: each["measure"] != headline):
            row[result["measure"]] = _cell(result)
            if result["measure"] == headline:
                row["difference"], row["verdict"] = comparison_cells(result)
        rows.append(row)
    return pd.DataFrame(rows)


def accuracies(results: pd.DataFrame, headline: str) -> dict[str, dict[str, float]]:
    """By method, then split. Where the headline is not plain accuracy, each class's as well."""
    by_class = results["measure"].str.startswith("class ") & (headline != "accuracy")
    scores: dict[str, dict[str, float]] = {}
    for result in results[(results["measure"] == "accuracy") | by_class].to_dict("records"):
        suffix = (
            ""
            if result["measure"] == "accuracy"
            else "-" + result["measure"].removeprefix("class ")
        )
        scores.setdefault(result["method"], {})[result["split"] + suffix] = round(result["mean"], 1)
    for result in results[results["measure"] == BIAS_LEFT].to_dict("records"):
        scores[result["method"]]["bias-left"] = round(result["mean"], 1)
    return scores


def read_results(path: Path) -> pd.DataFrame:
    names = dict.fromkeys(("task", "encoder", "split", "method", "measure", "reference"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


def bias_left_table(every: Sequence[Results]) -> Iterator[Sheet]:
    frame = pd.DataFrame({each.title: each.means("train", BIAS_LEFT) for each in every}).round(1)
    if len(frame):
        title = "Bias left in each method's targets"
        yield Sheet("bias-left", title, BIAS_LEFT_NOTE, frame.rename_axis("method").reset_index())
