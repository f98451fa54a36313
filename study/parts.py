"""Each part of the study, as one DVC experiment. Later parts take what the tuning parts chose."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from study.kept import Kept

TINY = "google/bert_uncased_L-2_H-128_A-2"
CRITERION = "neutral accuracy"
SEEDS = [1, 2, 3]

TABLE_1 = ["finetune", "prior", "reweight", "poe", "confidence"]
TABLE_1 += ["huaslim", "huaslim-tuned", "huaslim-literal", "auto"]
ABLATIONS = ["no-lexical-bias", "no-model-bias", "no-identification", "no-dynamic-temperature"]
ABLATIONS += ["no-attention-layer", "no-attention-loss"]
CONTROLS = ["shuffled-beta", "length-for-gaze", "uniform-for-gaze"]
MASKS = ["mask-lmi", "mask-attention", "mask-neural-almi", "mask-human-almi", "mask-degree"]
MASKS += ["mask-random"]
STACEY = ["stacey-heads", "stacey-explanations", "stacey-highlights", "stacey-layer"]
STACEY += ["stacey-pruthi", "stacey-shuffled"]

# One epoch is what the time allows. The trial of two shows what that costs, and cannot be chosen.
SCHEDULES = {
    "tiny-1": {"epochs": 1, "learning_rate": 0.0002},
    "tiny-2": {"epochs": 1, "learning_rate": 0.0005},
    "tiny-3": {"epochs": 1, "learning_rate": 0.001},
    "tiny-4": {"epochs": 2, "learning_rate": 0.0002},
}
_STRENGTHS = [{"bias": {"strength": strength}} for strength in (0.25, 0.5, 1, 2)]
_WEIGHTS = [{"stacey": {"weight": weight}} for weight in (0.25, 1, 4, 16)]
_DISTILL = [("temperature", 1), ("temperature", 3), ("lambda", 0.5)]
_DISTILL += [("attention_weight", 100), ("attention_weight", 1000)]
TRIALS: dict[str, dict[str, list[Any]]] = {
    "fever": {
        **dict.fromkeys(("reweight", "poe", "confidence"), _STRENGTHS),
        "huaslim": [{"distill": {key: value}} for key, value in _DISTILL],
    },
    "esnli": dict.fromkeys(("stacey-heads", "stacey-layer", "stacey-pruthi"), _WEIGHTS),
}


@dataclass(frozen=True)
class Part:
    changes: dict[str, Any]  # to params.yaml
    stage: str = "analyse"
    tables: list[str] = field(default_factory=list)  # to keep, from artifacts/tables


def trial_names(task: str, method: str) -> list[str]:
    return [f"{method}-{number}" for number, _ in enumerate(TRIALS[task][method], 1)]


def chosen_schedule() -> dict[str, Any]:
    scores = Kept("tune-schedule").scores(CRITERION, by="encoder")
    eligible = [name for name, schedule in SCHEDULES.items() if schedule["epochs"] == 1]
    return SCHEDULES[str(scores[eligible].idxmax())]


def chosen(task: str, method: str) -> Any:
    scores = Kept(f"tune-{task}").scores(CRITERION)[trial_names(task, method)]
    return TRIALS[task][method][int(scores.argmax())]


def _rows(task: str) -> dict[str, Any]:
    # Most of e-SNLI's highlights at hand are in its dev set.
    size = {"data.dev_to_train": 0.8} if task == "esnli" else {"data.max_rows": 30_000}
    return {"tasks": [task], **size, "student.keep_weights": False}


def _tiny() -> dict[str, Any]:
    return {f"encoder.tiny.{key}": value for key, value in chosen_schedule().items()}


def _tune_schedule() -> Part:
    encoders = {f"++encoder.{name}": {"model": TINY, **own} for name, own in SCHEDULES.items()}
    grid = {"data.tune": True, "methods": ["finetune"], "encoders": list(SCHEDULES)}
    return Part(_rows("fever") | grid | encoders, "evaluate")


def _tune(task: str) -> Part:
    variants = {
        name: {"method": method, **trial}
        for method, trials in TRIALS[task].items()
        for name, trial in zip(trial_names(task, method), trials, strict=True)
    }
    grid = {"data.tune": True, "methods": ["finetune", *variants], "++variants": variants}
    return Part(_rows(task) | _tiny() | grid, "evaluate")


def _table_1(task: str) -> Part:
    variants = {method: chosen("fever", method) for method in ("reweight", "poe", "confidence")}
    variants["huaslim-tuned"] = {"method": "huaslim", **chosen("fever", "huaslim")}
    grid = {"seeds": SEEDS, "methods": TABLE_1, "++variants": variants}
    return Part(_rows(task) | _tiny() | grid, tables=["top-tokens", "confidence"])


def _beside(methods: list[str], tables: list[str]) -> Part:
    return Part(_rows("fever") | _tiny() | {"seeds": SEEDS, "methods": methods}, tables=tables)


def _stacey() -> Part:
    variants = {
        method: chosen("esnli", method if method in TRIALS["esnli"] else "stacey-heads")
        for method in STACEY
    }
    grid = {"seeds": [1, 2, 3, 4, 5], "methods": ["finetune", *STACEY], "++variants": variants}
    tables = ["attention-to-the-first-text", "attention-by-part-of-speech", "most-attended-words"]
    return Part(_rows("esnli") | _tiny() | grid, tables=tables)


def _minilm() -> Part:
    grid = {
        "encoders": ["minilm"],
        "seeds": SEEDS,
        "data.max_rows": 12_000,
        "data.eval_rows": 2_000,
    }
    return Part(_rows("fever") | grid | {"methods": ["finetune", "prior", "huaslim", "auto"]})


def _bert_base(epochs: int, methods: list[str]) -> Part:
    grid = {"encoders": ["bert-base"], "encoder.bert-base.epochs": epochs, "methods": methods}
    return Part(_rows("fever") | grid | {"data.max_rows": 4_000, "data.eval_rows": 1_000})


def _planted(rate: float, methods: list[str]) -> Part:
    tasks = ["sst2", "imdb"]
    grid = {"tasks": tasks, "seeds": SEEDS, "data.max_rows": 20_000}
    planted = {"planted.tasks": tasks, "planted.rate": rate, "planted.methods": methods}
    # One epoch of IMDb's 1,707 rows would be 54 steps.
    return Part(grid | planted | _tiny() | {"++encoder.tiny.tasks.imdb": {"epochs": 3}}, "planted")


PARTS: dict[str, Callable[[], Part]] = {
    "tune-schedule": _tune_schedule,
    "tune-fever": partial(_tune, "fever"),
    "tune-esnli": partial(_tune, "esnli"),
    **{task: partial(_table_1, task) for task in ("fever", "mnli", "qqp")},
    "ablations": partial(_beside, ["finetune", "huaslim", *ABLATIONS, *CONTROLS], []),
    "masking": partial(_beside, ["finetune", *MASKS], ["share-masked"]),
    "esnli": _stacey,
    "minilm": _minilm,
    "bert-base": partial(
        _bert_base, 1, ["finetune", "prior", "huaslim", "no-attention-layer", "auto"]
    ),
    "bert-base-longer": partial(_bert_base, 3, ["finetune", "huaslim", "no-attention-layer"]),
    "planted-rare": partial(_planted, 0.15, []),
    "planted-common": partial(
        _planted,
        0.6,
        ["finetune", "reweight", "poe", "confidence", "huaslim", "mask-degree", "auto"],
    ),
}
