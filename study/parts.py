"""Each part of the study, as one DVC experiment. Later parts take what the tuning parts chose."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from study.trials import TRIALS, chosen, dotted, trial_names

SEEDS = [1, 2, 3]
PAPERS_TASKS = ("fever", "mnli", "qqp")
TABLE_1 = ["finetune", "auto", "interpoll", "huaslim", "poe", "prior", "reweight", "confidence"]
ABLATIONS = ["no-lexical-bias", "no-model-bias", "no-identification", "no-dynamic-temperature"]
ABLATIONS += ["no-attention-layer", "no-attention-loss"]
MASKS = ["mask-lmi", "mask-attention", "mask-neural-almi", "mask-human-almi", "mask-degree"]
MASKS += ["mask-random"]
STACEY = ["stacey-heads", "stacey-layer", "stacey-pruthi", "stacey-shuffled"]

_MAKES_TABLE_1 = ["finetune", "prior", "reweight", "poe", "confidence", "interpoll", "huaslim"]
_TABLES = ["top-tokens", "confidence", "teacher", "head-to-head"]
_UNTUNED: dict[str, Any] = {
    "temperature": 1,
    "lambda": 0.8,
    "attention_weight": 1,
    "layer_pooler": False,
}
LAYERS: dict[str, Any] = {
    f"layer-{start}": {
        "method": "huaslim",
        "distill": _UNTUNED | {"layer_start": start},
        "rank": {"top": 50},
    }
    for start in ("random", "first-token")
}
# Four times the batch of params.yaml, with twice its rate, keeps a GPU busy.
_SMALL = {"epochs": 1, "batch_size": 128, "learning_rate": 0.0002}


@dataclass(frozen=True)
class Part:
    changes: dict[str, Any]  # to params.yaml
    tables: list[str] = field(default_factory=list)  # to keep, from artifacts/tables


def _small(task: str) -> dict[str, Any]:
    schedule = {f"encoder.small.{key}": value for key, value in _SMALL.items()}
    return {"tasks": [task], "encoders": ["small"], "student.keep_weights": False, **schedule}


def _trials(*methods: str) -> dict[str, Any]:
    variants = {
        name: {"method": method, **trial}
        for method in methods
        for name, trial in zip(trial_names(method), TRIALS[method], strict=True)
    }
    return {"methods": ["finetune", *variants], "variants": variants, "data.tune": True}


def _tune() -> Part:
    fewer = {"data.max_rows": 20_000, "encoder.small.batch_size": 64}
    return Part(_small("fever") | fewer | _trials(*TRIALS))


def _on_a_cpu(methods: list[str]) -> dict[str, Any]:
    """What `make table-1 SMALL=1 TASKS=fever SET="-S data.max_rows=4000"` sets."""
    rows = {"data.max_rows": 4_000, "data.eval_rows": 3_000, "student.keep_weights": False}
    return {"tasks": ["fever"], "encoders": ["small"], "methods": methods} | rows


def _criteria() -> Part:
    """Whether a criterion on training rows can tell a debiased model from a rebalanced one."""
    return Part(_on_a_cpu(["finetune", "prior", "poe"]) | {"data.tune": True})


def _fever_on_a_cpu(methods: list[str], seeds: list[int]) -> Part:
    """With every method's defaults."""
    return Part(_on_a_cpu(methods) | {"seeds": seeds}, _TABLES)


def _tuned(task: str) -> Part:
    """With FEVER's choices. HuaSLIM's is the grid's own setting, so that its ablations share it."""
    shared = dotted(chosen("fever", "huaslim"))
    variants = {method: chosen("fever", method) for method in TRIALS if method != "huaslim"}
    methods = TABLE_1
    if task == "fever":
        more = LAYERS | {"huaslim-and-prior": {"method": "huaslim", "balance": True}}
        methods, variants = [*TABLE_1, *more, *ABLATIONS, *MASKS], variants | more
    grid = {"methods": methods, "variants": variants, "seeds": SEEDS}
    return Part(_small(task) | shared | grid, _TABLES)


def _at_chance(task: str) -> Part:
    grid = {"tasks": [task], "encoders": ["small"], "seeds": SEEDS, "methods": ["finetune", "poe"]}
    sizes = {"data.max_rows": 15_000, "data.eval_rows": 2_000, "encoder.small.epochs": 1}
    return Part(grid | sizes | {"student.keep_weights": False})


def _default_for_pairs(task: str) -> Part:
    """`auto` with the encoder that a CPU gets for this many rows."""
    grid = {"tasks": [task], "encoders": ["tiny"], "seeds": SEEDS, "methods": ["finetune", "auto"]}
    more = {"data.max_rows": 30_000, "encoder.tiny.epochs": 1, "student.keep_weights": False}
    return Part(grid | more)


def _stacey() -> Part:
    # Most of e-SNLI's highlights at hand are in its dev set.
    grid = {"data.dev_to_train": 0.8, "seeds": SEEDS, "methods": ["finetune", *STACEY]}
    return Part(_small("esnli") | grid | {"encoder.small.epochs": 2}, ["supervised-heads"])


def _explained_on_a_cpu() -> Part:
    """To select heads would take twelve more trainings, so the first three are supervised."""
    rows = {"data.dev_to_train": 0.8, "data.max_rows": 2_000, "data.eval_rows": 150}
    methods = ["finetune", "stacey-heads", "stacey-layer", "lirex"]
    grid = {"tasks": ["esnli"], "encoders": ["small"], "methods": methods}
    more = {"stacey.heads": [0, 1, 2], "encoder.small.epochs": 2, "student.keep_weights": False}
    return Part(grid | rows | more, ["supervised-heads"])


PARTS: dict[str, Callable[[], Part]] = {
    "tune-fever": _tune,
    **{task: partial(_tuned, task) for task in PAPERS_TASKS},
    "tune-criteria": _criteria,
    "fever-cpu": partial(_fever_on_a_cpu, _MAKES_TABLE_1, [1]),
    "fever-cpu-seeds": partial(_fever_on_a_cpu, ["finetune", "huaslim"], SEEDS),
    **{f"{task}-cpu": partial(_at_chance, task) for task in ("mnli", "qqp")},
    **{f"{task}-tiny": partial(_default_for_pairs, task) for task in PAPERS_TASKS},
    "esnli": _stacey,
    "esnli-cpu": _explained_on_a_cpu,
}
