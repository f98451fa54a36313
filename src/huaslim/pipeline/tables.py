"""The papers' tables, from a grid's results."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from huaslim.core.files import write_text
from huaslim.core.sheets import as_columns, as_latex, as_markdown, plus_minus, rows_of, write_csv
from huaslim.data.scores import MAIN_MEASURES
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.pipeline.comparison import LEVEL
from huaslim.pipeline.paths import RESULTS, Paths
from huaslim.pipeline.published import HUASLIM_COLUMNS, papers_encoder, published, published_figure

_CONTROLS = ("shuffled-beta", "length-for-gaze", "uniform-for-gaze")
_TITLES = {
    "methods": "Methods (HuaSLIM's Table 1)",
    "ablations": "Ablations (HuaSLIM's Table 2)",
    "controls": "Controls",
    "masking": "Masked retraining (HuaSLIM's Table 3)",
    "stacey": "Supervised attention (Stacey et al.)",
}
_MOST_CLASSES = 4
_METHOD_NOTE = (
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

    def printed(self) -> str:
        return f"{self.title}\n\n{as_columns(rows_of(self.frame))}\n\n{self.caption}"

    def markdown(self) -> str:
        return f"## {self.title}\n\n{self.caption}\n\n{as_markdown(rows_of(self.frame))}"


def write_sheets(folder: Path, sheets: list[Sheet]) -> None:
    write_text(folder / "README.md", "\n".join(["# Tables\n", *map(Sheet.markdown, sheets)]))
    for sheet in sheets:
        rows = rows_of(sheet.frame)
        write_csv(folder / f"{sheet.name}.csv", rows)
        write_text(folder / f"{sheet.name}.tex", as_latex(rows, f"{sheet.title}. {sheet.caption}"))


def describe_data(summary: Mapping[str, Any]) -> str:
    rows = ", ".join(f"{split} {count:,}" for split, count in summary["rows"].items())
    return "; ".join(
        [summary["source"], f"rows: {rows}", *summary["notes"], f"checksum {summary['checksum']}"]
    )


def _group(method: str) -> str:
    prefixes = {"no-": "ablations", "mask-": "masking", "stacey-": "stacey", "lirex": "stacey"}
    named = (group for prefix, group in prefixes.items() if method.startswith(prefix))
    return "controls" if method in _CONTROLS else next(named, "methods")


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
    headline: str  # the measure that methods are compared by
    summary: Mapping[str, Any]  # of the task's data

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
        for group, title in _TITLES.items():
            if (members := methods.map(_group) == group).any():
                shown = members | methods.isin(self.table["reference"][members])
                frame = _wide(self.table[shown & (main | (by_class & few))], self.headline)
                yield self._sheet(group, title, self._beside_the_papers(frame))
        yield self._sheet("further", "Further scores", _wide(self.table[~main & ~by_class], None))

    def _beside_the_papers(self, frame: pd.DataFrame) -> pd.DataFrame:
        rows = zip(frame["method"], frame["split"], strict=True)
        figures = [published(self.task, self.encoder, method, split) for method, split in rows]
        column = f"the paper's figure ({papers_encoder(self.encoder)}, full data)"
        return frame.assign(**{column: figures}) if any(figures) else frame

    def _sheet(self, group: str, title: str, frame: pd.DataFrame) -> Sheet:
        caption = f"Data: {describe_data(self.summary)}. {_METHOD_NOTE}"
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
    return scores


def read_results(path: Path | IO[bytes]) -> pd.DataFrame:
    names = dict.fromkeys(("task", "encoder", "split", "method", "measure", "reference"), str)
    return pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])


_ROWS = {
    "reweight": "Re-weighting",
    "poe": "Product of experts",
    "confidence": "Confidence regularisation",
    "interpoll": "InterpoLL",
    "huaslim": "HuaSLIM",
    "no-lexical-bias": "w/o lexical bias",
    "no-model-bias": "w/o model bias",
    "no-identification": "w/o shortcut identification",
    "no-dynamic-temperature": "w/o dynamic temperature",
    "no-attention-layer": "w/o attention layer",
    "no-attention-loss": "w/o attention loss",
}
_HEADINGS = {"": "", "duplicate": " dup", "not_duplicate": " not dup"}


def paper_tables(every: Sequence[Results]) -> Iterator[Sheet]:
    """For each encoder. Ablations make Table 2, and every other method a row of Table 1."""
    papers_tasks = {task for task, _, _ in HUASLIM_COLUMNS}
    for encoder in dict.fromkeys(results.encoder for results in every):
        own = [each for each in every if each.encoder == encoder and each.task in papers_tasks]
        methods = list(dict.fromkeys(name for each in own for name in each.table["method"]))
        ablations = [name for name in methods if name.startswith("no-")]
        others = [name for name in methods if name not in ablations]
        shared = [name for name in others if name in ("finetune", "huaslim")]
        if others and not (ablations and others == shared):
            yield _table("Table 1", own, others)
        if ablations:
            yield _table("Table 2", own, shared + ablations)


def _table(title: str, tasks: list[Results], methods: list[str]) -> Sheet:
    encoder = tasks[0].encoder
    columns = {
        "method": [_ROWS.get(name, encoder if name == "finetune" else name) for name in methods]
    }
    for results in sorted(tasks, key=lambda each: [c[0] for c in HUASLIM_COLUMNS].index(each.task)):
        scores = results.table.set_index(["method", "split", "measure"])
        for task, paper_split, label in HUASLIM_COLUMNS:
            # PAWS-Wiki stands in under its own name, and has no figure in the paper.
            split = paper_split if paper_split in results.summary["rows"] else f"{paper_split}-wiki"
            if task != results.task or split not in results.summary["rows"]:
                continue
            cells, measure = [], f"class {label}" if label else "accuracy"
            for method in methods:
                key = (method, split, measure)
                ours = plus_minus(*scores.loc[key, ["mean", "sd"]]) if key in scores.index else "-"
                theirs = published_figure(encoder, method, (task, split, label))
                cells.append(f"{ours} ({theirs})" if theirs else ours)
            columns[f"{task.upper()} {split}{_HEADINGS[label]}"] = cells
    seeds = sorted({count for each in tasks for count in each.table["n"]})
    caption = (
        f"Accuracy in percent. In brackets, the paper's figure ({papers_encoder(encoder)}, "
        f"full data). Seeds: {' to '.join(map(str, seeds))}"
        f"{', so a difference may be noise' if seeds == [1] else '; mean ± standard deviation'}. "
        + " ".join(f"{each.task.upper()}: {describe_data(each.summary)}." for each in tasks)
    )
    name = f"{title.lower().replace(' ', '-')}-{encoder}"
    return Sheet(
        name, f"{title} of Ren and Xiong (2023): {encoder}", caption, pd.DataFrame(columns)
    )


def results_in(read: Callable[[Path], bytes] = Path.read_bytes) -> list[Results]:
    """A grid's scores, as `evaluate` leaves them here, in an experiment, or on another machine."""
    found = []
    for (task, encoder), own in read_results(io.BytesIO(read(RESULTS))).groupby(
        ["task", "encoder"], sort=False
    ):
        summary, known = json.loads(read(Paths(str(task)).summary)), TASKS.get(str(task), Task())
        found.append(Results(str(task), str(encoder), own, known.headline, summary))
    return found


def results_of(paths: Paths) -> Results:
    return next(r for r in results_in() if (r.task, r.encoder) == (paths.task, paths.encoder))
