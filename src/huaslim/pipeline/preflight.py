"""What can end a long run, checked before it starts."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from huaslim.core.messages import HuaslimError
from huaslim.data.tasks.loading import GENERATORS, check_available
from huaslim.methods.registry import method_named, single_model
from huaslim.models.compute import gpu_problem
from huaslim.models.pretrained import load_config
from huaslim.pipeline.parameters import Parameters
from huaslim.shortcuts.finder.marks import check_user_verdicts

# Of a teacher's size: its weights and its attention on every training token, each of them as an
# output and in DVC's cache, and its weights in .checkpoints. A student has weights in all three.
_TEACHER_COPIES, _STUDENT_COPIES = 5, 3
_CHECKPOINT_COPIES = 6  # weights and Adam's two moments, while the next replaces the last


def check_clone(checkout: Path) -> None:
    command = ["git", "-C", str(checkout), "rev-parse", "--is-shallow-repository"]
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
    students = len(parameters.methods) if parameters.student.keep_weights else 0
    copies = runs * (_TEACHER_COPIES + students * _STUDENT_COPIES)
    for name in parameters.encoders:
        config = load_config(parameters.encoder[name].model)
        width, layers = config.hidden_size, config.num_hidden_layers
        weights = width * (config.vocab_size + 12 * width * layers)  # float32
        total += 4 * weights * (copies + parameters.student.jobs * _CHECKPOINT_COPIES)
    return total


def check_disk(needed: int, checkout: Path) -> None:
    """What an earlier try has stored need not be stored again."""
    kept = (
        path for name in (".dvc/cache", ".checkpoints") for path in (checkout / name).rglob("*")
    )
    free = shutil.disk_usage(checkout).free
    if free < needed and free + sum(path.stat().st_size for path in kept) < needed:
        raise HuaslimError(
            f"this grid needs about {needed / 1e9:.1f} GB of disk, and {free / 1e9:.1f} GB are "
            "free. Free some, run fewer seeds, or set student.keep_weights=false."
        )


def check_names(parameters: Parameters) -> None:
    """What `Parameters` cannot check without importing every method."""
    check_user_verdicts(parameters.finder)
    for row in [*parameters.methods, *parameters.variants]:
        method_named(parameters.method_of(row))
    for method in parameters.planted.methods:
        single_model(method)


def preflight(parameters: Parameters) -> None:
    check_names(parameters)
    checkout = Path(os.environ.get("DVC_ROOT", ""))  # an experiment runs in a copy of it
    if os.environ.get("DVC_EXP_BASELINE_REV"):
        check_clone(checkout)
    check_gpu(parameters)
    if missing := unavailable_tasks(parameters):
        others = ",".join(task for task in parameters.tasks if task not in missing)
        hint = f"\nThe other tasks can run: -S 'tasks=[{others}]'" if others else ""
        raise HuaslimError("\n".join(missing.values()) + hint)
    check_disk(bytes_needed(parameters), checkout)
