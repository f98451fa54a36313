"""What can end a long run on this machine, checked before a training starts."""

import os
import shutil
import subprocess
from pathlib import Path

from huaslim.core.messages import HuaslimError
from huaslim.data.tasks.synthetic import GENERATORS
from huaslim.models.compute import gpu_problem
from huaslim.models.pretrained import load_config
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, checkout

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
    stores = (folder / ".dvc/cache", folder / ".checkpoints", ARTIFACTS)
    kept = (path for store in stores for path in store.rglob("*"))
    free = shutil.disk_usage(folder).free
    if free < needed and free + sum(path.stat().st_size for path in kept) < needed:
        raise HuaslimError(
            f"this grid needs about {needed / 1e9:.1f} GB of disk, and {free / 1e9:.1f} GB are "
            "free. Run fewer seeds, or free some with `dvc exp remove` and `dvc gc`."
        )


def check_machine(parameters: Parameters) -> None:
    if os.environ.get("DVC_EXP_BASELINE_REV"):
        check_clone(checkout())
    check_gpu(parameters)
    check_disk(bytes_needed(parameters), checkout())
