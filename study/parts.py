"""Each part of the study, as one DVC experiment. Later parts take what the tuning parts chose."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from study.trials import TRIALS, chosen, dotted, trial_names

SEEDS = [1, 2, 3]
TABLE_1 = ["finetune", "prior", "reweight", "poe", "confidence", "huaslim"]
ABLATIONS = ["no-lexical-bias", "no-model-bias", "no-identification", "no-dynamic-temperature"]
ABLATIONS += ["no-attention-layer", "no-attention-loss"]
CONTROLS = ["shuffled-beta", "length-for-gaze", "huaslim-and-prior"]
MASKS = ["mask-lmi", "mask-attention", "mask-neural-almi", "mask-human-almi", "mask-degree"]
MASKS += ["mask-random"]
STACEY = ["stacey-heads", "stacey-layer", "stacey-pruthi", "stacey-shuffled"]
_MNLI_SCORED = 1_500
_AUTO = ["finetune", "poe", "auto"]
_TABLES = ["top-tokens", "confidence", "teacher", "head-to-head"]


@dataclass(frozen=True)
class Part:
    changes: dict[str, Any]  # to params.yaml
    tables: list[str] = field(default_factory=list)  # to keep, from artifacts/tables


def _grid(task: str, encoder: str, rows: int, scored: int) -> dict[str, Any]:
    sizes = {"data.max_rows": rows, "data.eval_rows": scored}
    return {"tasks": [task], "encoders": [encoder], "student.keep_weights": False} | sizes


_FEVER = _grid("fever", "tiny-reranker", 10_000, 5_000)


def _tune() -> Part:
    variants = {
        name: {"method": method, **trial}
        for method, trials in TRIALS.items()
        for name, trial in zip(trial_names(method), trials, strict=True)
    }
    grid = {"methods": ["finetune", *variants], "variants": variants, "data.tune": True}
    return Part(_FEVER | grid)


def _fever(methods: list[str]) -> Part:
    """HuaSLIM's choice is the grid's own setting, so that its ablations share it."""
    variants = {method: chosen("fever", method) for method in TRIALS if method != "huaslim"}
    variants["huaslim-and-prior"] = {"method": "huaslim", "balance": True}
    variants = {name: variant for name, variant in variants.items() if name in methods}
    grid = {"methods": methods, "variants": variants, "seeds": SEEDS}
    return Part(_FEVER | dotted(chosen("fever", "huaslim")) | grid, _TABLES)


def _untuned(task: str, encoder: str, rows: int, scored: int, methods: list[str]) -> Part:
    grid = {"methods": methods, "seeds": SEEDS}
    return Part(_grid(task, encoder, rows, scored) | grid, _TABLES if "huaslim" in methods else [])


def _mnli() -> Part:
    """Only the top two of six layers train, which halves the hours on a CPU."""
    part = _untuned("mnli", "nli-minilm", 10_000, _MNLI_SCORED, ["finetune", "poe", "huaslim"])
    return Part(part.changes | {"encoder.nli-minilm.frozen_layers": 4}, part.tables)


def _mnli_start() -> Part:
    """The encoder as published, on the rows that `mnli` scores: one step too small to change it."""
    still = {"encoder.nli-minilm.max_steps": 1, "encoder.nli-minilm.learning_rate": 1e-12}
    return Part(_grid("mnli", "nli-minilm", 200, _MNLI_SCORED) | {"methods": ["finetune"]} | still)


def _criteria() -> Part:
    """Whether a criterion on training rows can tell a debiased model from a rebalanced one."""
    grid = {"methods": ["finetune", "prior", "poe"], "data.tune": True}
    return Part(_grid("fever", "small", 4_000, 3_000) | grid)


def _stacey() -> Part:
    # Most of e-SNLI's highlights at hand are in its dev set.
    grid = {"data.dev_to_train": 0.8, "seeds": SEEDS, "methods": ["finetune", *STACEY]}
    grid |= {"tasks": ["esnli"], "encoders": ["small"], "student.keep_weights": False}
    return Part(grid | {"encoder.small.epochs": 2}, ["supervised-heads"])


def _explained_on_a_cpu() -> Part:
    """To select heads would take twelve more trainings, so the first three are supervised."""
    rows = {"data.dev_to_train": 0.8, "data.max_rows": 2_000, "data.eval_rows": 150}
    methods = ["finetune", "stacey-heads", "stacey-layer", "lirex"]
    grid = {"tasks": ["esnli"], "encoders": ["small"], "methods": methods}
    more = {"stacey.heads": [0, 1, 2], "encoder.small.epochs": 2, "student.keep_weights": False}
    return Part(grid | rows | more, ["supervised-heads"])


PARTS: dict[str, Callable[[], Part]] = {
    "tune-criteria": _criteria,
    "tune-fever": _tune,
    "fever": partial(_fever, [*TABLE_1, *ABLATIONS, *CONTROLS]),
    "fever-small": partial(_untuned, "fever", "small", 4_000, 3_000, ["finetune", "huaslim"]),
    "fever-auto": partial(_untuned, "fever", "tiny-reranker", 10_000, 5_000, _AUTO),
    "fever-masks": partial(_untuned, "fever", "tiny-reranker", 10_000, 5_000, ["prior", *MASKS]),
    "mnli": _mnli,
    "mnli-start": _mnli_start,
    "esnli": _stacey,
    "esnli-cpu": _explained_on_a_cpu,
}
