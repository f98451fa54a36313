"""What each stage needs to know, and no more, so that a change reruns only what it touches."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from huaslim.core.code import code_checksum
from huaslim.core.files import write_json
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.stored import PLAN
from huaslim.finder.user_verdicts import check_user_verdicts
from huaslim.methods.registry import METHODS
from huaslim.tasks.catalog import TASKS, Task

_TRAINS = "training encoder hardware"
_FOR_EACH_TASK = {"prepare": "data", "gaze": "gaze", "find": "finder hardware"}
_FOR_EACH_ENCODER = {
    "tokenize": "encoder",
    "estimate": "training hardware methods student",
    "bias": "encoder known_bias",
    "teacher": _TRAINS,
    "almi": "hardware source gaze",
    "rank": "rank source",
    "heads": "training hardware gaze supervision",
    "student": f"{_TRAINS} source gaze rank finder methods student",
    "evaluate": "headline references",
    "analyse": "rank",
    "report": "report source gaze finder hardware",
    "planted": f"{_TRAINS} planted gaze finder",
}
_SEE_THE_GRID = ("estimate", "evaluate", "analyse")


def plan(parameters: Parameters) -> dict[str, Any]:
    """File names and contents. Each holds a stage's settings, and a checksum of its code."""
    check_user_verdicts(parameters.finder)
    grid = parameters.model_dump(include={"tasks", "encoders", "seeds", "methods"})
    files = {f"{stage}/grid": grid for stage in _SEE_THE_GRID}
    for task, encoder in product(parameters.tasks, parameters.encoders):
        settings = dict(_settings(parameters, task, encoder))
        for stage, names in (_FOR_EACH_TASK | _FOR_EACH_ENCODER).items():
            place = task if stage in _FOR_EACH_TASK else f"{task}/{encoder}"
            own = {name: settings[name] for name in names.split()}
            if "gaze" in own and "reader" in (parameters.human.source, parameters.stacey.source):
                own["finder"] = settings["finder"]
            files[f"{stage}/{place}"] = own | {"code": code_checksum(f"stages.{stage}")}
    return files


def write_plan(parameters: Parameters) -> None:
    for name, content in plan(parameters).items():
        write_json(PLAN / f"{name}.json", content)


def _settings(parameters: Parameters, task: str, encoder: str) -> Iterator[tuple[str, Any]]:
    values, training = parameters.model_dump(mode="json"), parameters.training(task, encoder)
    rows = {row: parameters.row(task, row) for row in parameters.methods}
    selects = any(METHODS[name].needs_under(own).heads for name, own in rows.values())
    yield from ((name, values[name]) for name in ("gaze", "finder", "rank", "student", "report"))
    yield "data", parameters.data_settings().model_dump(mode="json")
    yield "encoder", [training.model, training.max_tokens]
    yield "training", training.model_dump()
    yield "hardware", values["compute"]
    yield "source", parameters.human.source
    yield "supervision", values["stacey"] | {"heads": []} if selects else None
    yield "planted", parameters.planted.model_dump(exclude={"tasks"})
    yield "known_bias", TASKS.get(task, Task()).bias_model
    yield "headline", TASKS.get(task, Task()).headline
    wanted = {row: METHODS[name].reference for row, (name, _) in rows.items()}
    yield "references", {row: name if name in rows else "finetune" for row, name in wanted.items()}
    yield "methods", {row: [name, own.model_dump(mode="json")] for row, (name, own) in rows.items()}
