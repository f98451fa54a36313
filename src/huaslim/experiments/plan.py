"""What each stage needs to know, and no more, so that a change reruns only what it touches."""

from typing import Any

from huaslim.experiments.parameters import Parameters
from huaslim.human.frequencies import frequency_lookup
from huaslim.methods.registry import METHODS
from huaslim.shortcuts.user_verdicts import check_user_verdicts
from huaslim.tasks.catalog import TASKS, Task

_RUN_MEGABYTES = 15  # predictions and per-example arrays, at the size of the public sets


def plan(parameters: Parameters) -> dict[str, Any]:
    """File names, without .json, and their contents. An optional stage's is None when unneeded."""
    check_user_verdicts(parameters.finder)
    frequency_lookup(parameters.gaze.language)
    values = parameters.model_dump(mode="json")
    files: dict[str, Any] = {
        name: values[name] for name in ("gaze", "finder", "rank", "student", "report")
    }

    methods = {row: METHODS[parameters.method_of(row)] for row in parameters.methods}
    files["planted"] = parameters.planted.model_dump(exclude={"tasks"}) | {
        "finder_model": parameters.finder.encoder,
        "language": parameters.gaze.language,
    }
    files["source"] = parameters.human.source
    files["hardware"] = {name: values["compute"][name] for name in ("device", "precision")}
    files["grid"] = {name: values[name] for name in ("tasks", "encoders", "seeds", "methods")} | {
        "references": {row: method.reference for row, method in methods.items()},
        "headlines": {name: TASKS.get(name, Task()).headline for name in parameters.tasks},
    }
    every_need: set[str] = {parameters.human.source}
    for task in parameters.tasks:
        settings = {row: parameters.row_settings(task, row) for row in methods}
        needs = {need for row, own in settings.items() for need in methods[row].needs_under(own)}
        every_need |= needs
        bias_model = parameters.bias.model
        optional = {
            "piece-gaze": values["gaze"],
            "heads": {"source": parameters.stacey.source, "weight": parameters.stacey.weight},
            "bias": TASKS.get(task, Task()).bias_model if bias_model == "task" else bias_model,
            "strength": {"balance": parameters.shared_settings(task, "auto").balance},
        }
        files |= {
            f"{task}/{name}": value if name in every_need else None
            for name, value in optional.items()
        }
        files[f"{task}/data"] = parameters.data_settings().model_dump(mode="json")
        files[f"{task}/methods"] = {
            row: {"method": parameters.method_of(row), "settings": own.model_dump(mode="json")}
            for row, own in settings.items()
        }
        for encoder in parameters.encoders:
            training = parameters.training(task, encoder).model_dump()
            files[f"{task}/{encoder}/tokenizer"] = {
                key: training[key] for key in ("model", "max_tokens")
            }
            files[f"{task}/{encoder}/training"] = {"train": training, "compute": values["compute"]}
    files["grid"]["needs"] = sorted(every_need)
    return files


def describe(parameters: Parameters, files: dict[str, Any]) -> str:
    """The size of the grid, before anything runs."""
    cells = len(parameters.tasks) * len(parameters.seeds)
    students = len(
        [name for name in parameters.methods if name != "finetune" or parameters.balance]
    )
    kept = 1 + students * parameters.student.keep_weights
    weights = sum(parameters.encoder[name].megabytes for name in parameters.encoders)
    cells_in_all = cells * len(parameters.encoders)
    # DVC keeps a second copy of every output in its cache.
    megabytes = 2 * (cells * kept * weights + cells_in_all * (1 + students) * _RUN_MEGABYTES)
    extras = {
        "strength": "up to 3 trials for each run of auto",
        "heads": "a trial for each attention head",
        "bias": "the bias-only models",
    }
    more = [text for need, text in extras.items() if need in files["grid"]["needs"]]
    return (
        f"{cells_in_all * (1 + students):,} training runs ({cells_in_all:,} teachers, "
        f"{cells_in_all * students:,} students){''.join(f', plus {text}' for text in more)}. "
        f"Disk needed: about {megabytes / 1000:.1f} GB."
    )
