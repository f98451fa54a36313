"""Which of the optional stages a grid needs.

DVC cannot leave a stage out by a condition. So each has a small file here to depend on, which says
what it is to do, and stays the same when a method that does not need it is added.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from huaslim.core.files import digest, file_checksum, write_json
from huaslim.core.settings import JudgeSettings
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.methods.method import Method, Needs
from huaslim.methods.registry import method_named
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PLAN, Paths

AUDIT_SECTIONS = ("auto", "finder", "report", "planted")
_AUDIT = Path(__file__).parents[1] / "shortcuts"


def method_of(name: str) -> Method:
    if name == "auto":  # only then is the audit imported
        from huaslim.shortcuts.auto.method import AUTO

        return AUTO
    return method_named(name)


def known_bias(task: str) -> str:
    return TASKS.get(task, Task()).bias_model


def students_needs(params: Parameters, task: str) -> list[Needs]:
    rows = (params.row(task, row) for row in params.methods)
    return [
        method_of(name).needs_under(own) for name, own in rows if name != "finetune" or own.balance
    ]


def folder_checksum(folder: Path) -> str:
    """Of a model's or a package's files, without those that git and Python keep beside them."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    own = (name for name in names if not any(part.startswith((".", "__p")) for part in name.parts))
    return digest({name.as_posix(): file_checksum(folder / name) for name in own})


def _for_task(params: Parameters, task: str) -> dict[str, Any]:
    needs, extra = students_needs(params, task), params.model_extra or {}
    sources = {params.human.source, *(each.source for each in needs)}
    judge = {key: params.asked(f"finder.{key}", own) for key, own in JudgeSettings()}
    reports = params.asked("report.write", False)

    def audit(*sections: str) -> dict[str, Any]:
        return {"code": folder_checksum(_AUDIT)} | {name: extra.get(name, {}) for name in sections}

    return {
        "estimate": list(map(asdict, needs)),
        "human": {
            name: own for name, own in (("piece-gaze", {}), ("reader", judge)) if name in sources
        },
        "shallow": any(each.is_shallow(known_bias(task)) for each in needs),
        "heads": sorted({each.heads for each in needs if each.heads}),
        "find": (reports or any(each.findings for each in needs)) and audit("finder"),
        "report": reports and audit("finder", "report"),
    }


def write_plan(params: Parameters) -> None:
    for task in params.tasks:
        for stage, wanted in _for_task(params, task).items():
            write_json(Paths(task).plan(stage), wanted)
    for name in params.encoders:  # so that new weights in a folder retrain what starts from them
        folders = {Path(params.training(task, name).model) for task in params.tasks}
        checksums = sorted(folder_checksum(folder) for folder in folders if folder.is_dir())
        write_json(PLAN / "encoders" / f"{name}.json", checksums)
    write_json(PLAN / "passed.json", True)
