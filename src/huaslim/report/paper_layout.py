"""HuaSLIM's Tables 1 and 2 as the paper lays them out, with its figure beside each of ours."""

from collections.abc import Iterator, Sequence

import pandas as pd

from huaslim.report.published import HUASLIM_COLUMNS, papers_encoder, published_figure
from huaslim.report.result_tables import Results, Sheet, describe_data
from huaslim.report.sheets import plus_minus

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
