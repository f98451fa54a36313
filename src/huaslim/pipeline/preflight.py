"""What can end a long run, checked before it starts."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from huaslim.core.messages import HuaslimError, warn
from huaslim.data.tasks.loading import GENERATORS, check_available
from huaslim.methods.registry import check_sections
from huaslim.models.compute import gpu_problem
from huaslim.models.pretrained import load_config
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import checkout
from huaslim.pipeline.plan import AUDIT_SECTIONS, method_of

# Of a model's size: a teacher's weights and attention, and a student's weights, each of them as an
# output and in DVC's cache.
_TEACHER_COPIES, _STUDENT_COPIES = 4, 2
_CHECKPOINT_COPIES = 6  # weights and Adam's two moments, while the next replaces the last


def check_clone(folder: Path) -> None:
    command = ["git", "-C", str(folder), "rev-parse", "--is-shallow-repository"]
    if subprocess.run(command, capture_output=True, text=True).stdout.strip() == "true":
        raise HuaslimError(
            "this is a shallow clone, where DVC would run the whole experiment and keep nothing. "
            "Run `git fetch --unshallow` first."
        )


def unavailable_tasks(parameters: Parameters) -> dict[str, str]:
    """Each task that lacks a file, with the cause and the file to supply."""

    def problem(task: str) -> str:
        try:
            check_available(task, parameters.data_settings())
        except HuaslimError as error:
            return f"the task {task} cannot be had: {error}"
        return ""

    with ThreadPoolExecutor() as pool:
        problems = zip(parameters.tasks, pool.map(problem, parameters.tasks), strict=True)
        return {task: found for task, found in problems if found}


def check_gpu(parameters: Parameters) -> None:
    """The synthetic tasks take minutes on a CPU, so for them a warning is enough."""
    is_real = set(parameters.tasks) - GENERATORS.keys()
    if parameters.compute.device in ("auto", "cuda") and is_real and (problem := gpu_problem()):
        raise HuaslimError(f"{problem} To train on the CPU, set compute.device=cpu.")


def bytes_needed(parameters: Parameters) -> int:
    """Reading each encoder's configuration also shows that the encoder can be had."""
    runs, total = len(parameters.tasks) * len(parameters.seeds), 0
    copies = runs * (_TEACHER_COPIES + len(parameters.methods) * _STUDENT_COPIES)
    for name in parameters.encoders:
        config = load_config(parameters.encoder[name].model)
        width, layers = config.hidden_size, config.num_hidden_layers
        weights = width * (config.vocab_size + 12 * width * layers)  # float32
        total += 4 * weights * (copies + parameters.student.jobs * _CHECKPOINT_COPIES)
    return total


def check_disk(needed: int, folder: Path) -> None:
    """What an earlier try has stored need not be stored again."""
    kept = (path for name in (".dvc/cache", ".checkpoints") for path in (folder / name).rglob("*"))
    free = shutil.disk_usage(folder).free
    if free < needed and free + sum(path.stat().st_size for path in kept) < needed:
        raise HuaslimError(
            f"this grid needs about {needed / 1e9:.1f} GB of disk, and {free / 1e9:.1f} GB are "
            "free. Run fewer seeds, or free some with `dvc exp remove` and `dvc gc`."
        )


def check_paths(parameters: Parameters) -> None:
    named = {
        f"encoder.{name}.model": parameters.encoder[name].model for name in parameters.encoders
    }
    for key, path in (named | {"data.dir": parameters.data.dir or ""}).items():
        if not Path(path).exists() and (meant := checkout() / path).exists():
            raise HuaslimError(
                f"{key} is {path}, but an experiment runs in a copy that has only what git tracks. "
                f"Give the whole path: {meant.resolve()}"
            )


def _check_audit(parameters: Parameters) -> None:
    from huaslim.shortcuts.finder.marks import check_user_verdicts
    from huaslim.shortcuts.settings import FinderSettings, PlantedSettings
    from huaslim.shortcuts.training import single_model

    check_user_verdicts(FinderSettings.read(parameters))
    planted = PlantedSettings.read(parameters)
    if absent := [name for name in planted.tasks if name not in parameters.tasks]:
        raise HuaslimError(f"planted.tasks names {absent[0]!r}; add it to tasks too")
    for method in planted.methods:
        single_model(method)


def check_names(parameters: Parameters) -> None:
    """What `Parameters` cannot check without importing every method."""
    rows = {
        row: parameters.row(parameters.tasks[0], row)
        for row in (*parameters.methods, *parameters.variants)
    }
    check_sections(parameters, AUDIT_SECTIONS)
    asked = parameters.asked("report.write", False) or parameters.asked("planted.tasks", [])
    for row, (name, settings) in rows.items():
        method = method_of(name)
        try:
            check_sections(settings, AUDIT_SECTIONS)
        except HuaslimError as error:
            raise HuaslimError(f"variants.{row}: {error}") from None
        asked = asked or method.needs_under(settings).findings
    if asked:
        _check_audit(parameters)
        check_sections(parameters)


def preflight(parameters: Parameters) -> None:
    check_names(parameters)
    check_paths(parameters)
    if os.environ.get("DVC_EXP_BASELINE_REV"):
        check_clone(checkout())
    check_gpu(parameters)
    if missing := unavailable_tasks(parameters):
        others = ",".join(task for task in parameters.tasks if task not in missing)
        hint = f"\nThe other tasks can run: -S 'tasks=[{others}]'" if others else ""
        raise HuaslimError("\n".join(missing.values()) + hint)
    check_disk(bytes_needed(parameters), checkout())
    if not parameters.student.keep_weights:
        warn(
            "DVC keeps the students' weights, so that other rows can be scored. `dvc gc` frees them"
        )
