"""The runs of one task and encoder: scored, and gathered from several experiments."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.data.examples import Examples
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.evaluation.comparison import corrected, over_seeds, score_split
from huaslim.methods.linear import bias_conflicting

BIAS_LEFT = "bias left"
_PLACE = ["task", "encoder", "split"]


class Run(NamedTuple):
    logits: dict[str, Array]  # by scored split
    notes: dict[str, Any]


@dataclass(frozen=True)
class Runs:
    task: str
    encoder: str
    summary: Mapping[str, Any]  # of the task's data
    classes: list[str]
    splits: dict[str, Examples]
    bias: Array  # the bias-only model on dev
    rows: dict[str, dict[int, Run]]  # by method and seed

    @property
    def settings(self) -> list[str]:
        """Those that are not the defaults, and that all the runs share."""
        each = [run.notes.get("settings", []) for row in self.rows.values() for run in row.values()]
        return [setting for setting in each[0] if all(setting in other for other in each)]

    def logits(self, split: str) -> dict[str, dict[int, Array]]:
        return {
            row: {seed: run.logits[split] for seed, run in by_seed.items()}
            for row, by_seed in self.rows.items()
        }

    @cached_property
    def scores(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each run's scores, and each method's beside the row that it is compared with."""
        wanted = {
            row: next(iter(by_seed.values())).notes["reference"]
            for row, by_seed in self.rows.items()
        }
        references = {row: name if name in wanted else "finetune" for row, name in wanted.items()}
        scored = {}
        for split, examples in self.splits.items():
            conflicting = None
            if split == "dev" and set(examples.classes) <= set(self.classes):
                conflicting = bias_conflicting(self.bias, examples.label_ids(self.classes))
            scored[split] = score_split(
                examples, self.classes, self.logits(split), references, conflicting
            )
        left = [
            (row, seed, BIAS_LEFT, 100 * run.notes[BIAS_LEFT])
            for row, by_seed in self.rows.items()
            for seed, run in by_seed.items()
            if BIAS_LEFT in run.notes
        ]
        if left:
            scored["train"] = over_seeds(left)
        runs, results = (
            pd.concat(
                {(self.task, self.encoder, split): by_seed[n] for split, by_seed in scored.items()},
                names=_PLACE,
            )
            .reset_index(_PLACE)
            .reset_index(drop=True)
            for n in (0, 1)
        )
        return runs.round(3), corrected(results, TASKS.get(self.task, Task()).headline).round(4)


class Experiment(NamedTuple):
    name: str
    settings: Mapping[str, Any]  # by dotted key, without the grid's axes
    runs: Runs


class _Row(NamedTuple):
    source: Experiment
    seeds: dict[int, Run]

    def agrees(self, other: "_Row") -> bool:
        shared = (
            (run, other.seeds[seed]) for seed, run in self.seeds.items() if seed in other.seeds
        )
        return all(
            np.array_equal(ours.logits["dev"], theirs.logits["dev"]) for ours, theirs in shared
        )


def _joined(rows: list[_Row], belong: Callable[[_Row, _Row], Any]) -> list[_Row]:
    kept: list[_Row] = []
    for row in rows:
        if same := next((each for each in kept if belong(each, row) and each.agrees(row)), None):
            same.seeds.update(row.seeds)
        else:
            kept.append(row)
    return kept


def _named(method: str, rows: list[_Row]) -> dict[str, _Row]:
    """By the settings that tell them apart, or else by their experiments."""
    if len(rows) == 1:
        return {method: rows[0]}
    every = [row.source.settings for row in rows]
    keys = [
        key
        for key in sorted(set().union(*every))
        if any(values.get(key) != every[0].get(key) for values in every)
    ]
    names = [", ".join(f"{key}={json.dumps(values.get(key))}" for key in keys) for values in every]
    names = names if len(set(names)) == len(rows) else [row.source.name for row in rows]
    return {f"{method} ({name})": row for name, row in zip(names, rows, strict=True)}


def gathered(experiments: Sequence[Experiment]) -> Runs:
    """A method's runs are one row if their settings are the same, or else their predictions."""
    first = experiments[0]
    for other in experiments:
        checksums = (
            {n: rows.checksum for n, rows in e.runs.splits.items()} for e in (first, other)
        )
        if next(checksums) != next(checksums):
            raise HuaslimError(
                f"{first.name} and {other.name} scored other rows of {first.runs.task}, so they "
                "cannot be compared. Run both with the same data.eval_rows, seed and tune."
            )
    named = {}
    for method in dict.fromkeys(row for each in experiments for row in each.runs.rows):
        rows = [_Row(e, dict(e.runs.rows[method])) for e in experiments if method in e.runs.rows]
        rows = _joined(rows, lambda a, b: a.source.settings == b.source.settings)
        named[method] = _named(method, _joined(rows, lambda a, b: a.seeds.keys() & b.seeds.keys()))

    def compared(row: _Row, run: Run) -> Run:
        """With the reference's row of the same settings, where it has several."""
        options = named.get(run.notes["reference"]) or named.get("finetune") or {"finetune": row}
        reference = max(
            options, key=lambda name: options[name].source.settings == row.source.settings
        )
        return run._replace(notes=run.notes | {"reference": reference})

    merged = {
        name: {seed: compared(row, run) for seed, run in sorted(row.seeds.items())}
        for rows in named.values()
        for name, row in rows.items()
    }
    summary = first.runs.summary
    if any(each.runs.summary["checksum"] != summary["checksum"] for each in experiments):
        sizes = {name: len(rows) for name, rows in first.runs.splits.items()}
        summary = {
            **summary,
            "rows": sizes,
            "notes": ["the training rows differ"],
            "checksum": "none",
        }
    return replace(first.runs, rows=merged, summary=summary)
