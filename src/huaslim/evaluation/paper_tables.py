"""A grid's scores in the layout of the paper's tables: a row for each method."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from huaslim.evaluation.published import (
    HUASLIM_COLUMNS,
    papers_encoder,
    published_figure,
)
from huaslim.evaluation.tables import TITLES, Results, Sheet, method_groups
from huaslim.output.sheets import plus_minus

_FILES = {"methods": "table-1", "ablations": "table-2", "masking": "table-3"}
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
_PAPERS_TASKS = list(dict.fromkeys(task for task, _, _ in HUASLIM_COLUMNS))


def paper_tables(every: Sequence[Results]) -> Iterator[Sheet]:
    """For each encoder. The paper's tasks come in its order."""
    order = [*_PAPERS_TASKS, *(each.task for each in every)]
    for encoder in dict.fromkeys(results.encoder for results in every):
        tasks = [each for each in every if each.encoder == encoder]
        tasks.sort(key=lambda each: order.index(each.task))
        for group, methods in method_groups(pd.concat(each.table for each in tasks)):
            names = [
                _ROWS.get(name, "Fine-tuning" if name == "finetune" else name) for name in methods
            ]
            columns = {"method": names}
            for results in tasks:
                columns |= _columns(results, methods)
            name = f"{_FILES.get(group, group)}-{encoder}"
            title = f"{TITLES[group]}: {encoder}"
            yield Sheet(name, title, _caption(tasks, methods, names), pd.DataFrame(columns))


def _columns(results: Results, methods: list[str]) -> dict[str, list[str]]:
    """Scores on other rows or with another encoder cannot be compared, but their gains can."""
    task, encoder = results.task, results.encoder
    scores, columns = results.table.set_index(["method", "split", "measure"]), {}
    labels = dict.fromkeys(label for name, _, label in HUASLIM_COLUMNS if name == task) or [""]
    for split in results.splits:
        for label in labels:
            measure = f"class {label}" if label else "accuracy"
            cells = []
            ours = results.means(split, measure)
            theirs = {
                m: published_figure(encoder, m, (task, split, label))
                for m in ("finetune", *methods)
            }
            for method in methods:
                if method not in ours:
                    cells.append("-")
                    continue
                cell = plus_minus(*scores.loc[(method, split, measure), ["mean", "sd"]])
                figure = theirs[method]
                if results.is_papers_setting:
                    cell += "" if math.isnan(figure) else f" ({figure})"
                elif method != "finetune" and "finetune" in ours:
                    cell += f", {round(ours[method], 1) - round(ours['finetune'], 1):+z.1f}"
                    cell += "" if math.isnan(figure) else f" ({figure - theirs['finetune']:+z.1f})"
                cells.append(cell)
            title = task.upper() if task in _PAPERS_TASKS else task
            columns[f"{title} {split}{_HEADINGS[label]}"] = cells
    return columns


def _caption(tasks: list[Results], methods: list[str], names: list[str]) -> str:
    encoder = tasks[0].encoder
    counts = {n for each in tasks for n in each.table["n"][each.table["method"].isin(methods)]}
    seeds = " to ".join(map(str, sorted({min(counts), max(counts)})))
    sentences = [
        "Accuracy in percent, from one seed, so a difference may be noise."
        if counts == {1}
        else f"Accuracy in percent, as the mean ± standard deviation of {seeds} seeds."
    ]
    papers = f"for {papers_encoder(encoder)} on the full data"
    same = [each.task for each in tasks if each.is_papers_setting]
    other = [each.task for each in tasks if each.task in _PAPERS_TASKS and each.task not in same]
    if same:
        sentences.append(f"For {', '.join(same)}, brackets hold the paper's score {papers}.")
    has_gains = "finetune" in methods and len(methods) > 1
    if has_gains and len(same) < len(tasks):
        sentences.append("A signed number is the gain over fine-tuning.")
    if other:
        sentences.append(
            f"For {', '.join(other)}, the rows or the encoder are not the paper's, so compare "
            "gains and not scores."
        )
    if other and has_gains:
        sentences.append(f"Brackets hold the paper's gain {papers}.")
    if has_gains and any(each.task == "esnli" for each in tasks):
        sentences.append("For esnli, brackets hold the gain of Stacey et al. with BERT-base.")
    in_paper = [
        not math.isnan(published_figure(encoder, m, ("fever", "sym1", ""))) for m in methods
    ]
    if ours := [name for name, found in zip(names, in_paper, strict=True) if not found]:
        sentences.append(f"Not in Ren and Xiong's paper: {', '.join(ours)}.")
    return " ".join([*sentences, *(f"{each.task}: {each.describe()}." for each in tasks)])
