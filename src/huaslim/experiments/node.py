"""A pack's grid, on a node that has no DVC: the same stages, in their order."""

import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.core.files import atomic, digest
from huaslim.core.messages import listed
from huaslim.core.ownership import lone_file
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.plan import write_plan
from huaslim.experiments.stored import METRICS, PLAN, StoredWork, summary_path
from huaslim.human.spans import Spans
from huaslim.workflow.gaze import GAZE
from huaslim.workflow.given import TRAIN

PARAMETERS, GAZE_FILE = Path("params.json"), Path("gaze.npy")
ENCODER_FOLDER, PLANES = Path("encoder"), Path("encoder/weights.planes")


def narrowed(packed: Parameters, seeds: list[int] | None, methods: list[str] | None) -> Parameters:
    chosen: dict[str, list[Any]] = {
        "seeds": seeds or packed.seeds,
        "methods": methods or packed.methods,
    }
    for name, wanted in chosen.items():
        if not {*wanted} <= {*(held := getattr(packed, name))}:
            raise HuaslimError(f"this pack has the {name} {listed(held)}. Choose among them.")
    return packed.changed(chosen)


def run_grid(parameters: Parameters, jobs: int) -> None:
    """In the unpacked folder. The jobs go first to seeds, and then to each seed's students."""
    (task,), (encoder,) = parameters.tasks, parameters.encoders
    side_by_side = max(min(jobs, len(parameters.seeds)), 1)
    parameters = parameters.changed({"student.jobs": jobs // side_by_side})
    write_plan(parameters)
    _restore(StoredWork("gaze", task))
    _once("tokenize", task, encoder)
    _stage("estimate")
    _once("heads", task, encoder)

    def seed_stages(seed: int) -> None:
        for stage in ("teacher", "almi", "rank"):
            _once(stage, task, encoder, seed)
        _stage("student", task, encoder, seed)  # it knows its own finished runs

    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // jobs, 1)))
    with ThreadPoolExecutor(side_by_side) as pool:
        list(pool.map(seed_stages, parameters.seeds))
    _stage("evaluate")


def write_scores(task: str, out: Path) -> None:
    with lone_file(out) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (*METRICS.iterdir(), summary_path(task), PARAMETERS):
            archive.write(path)


def _restore(work: StoredWork) -> None:
    """The weights and the gaze, from the forms in which they compress best."""
    with atomic(ENCODER_FOLDER / "model.safetensors") as scratch:
        scratch.write_bytes(np.fromfile(PLANES, np.uint8).reshape(2, -1).T.tobytes())
    values = np.load(GAZE_FILE).astype(np.float32)
    work.keep(GAZE, replace(Spans.of_words(work[TRAIN]), values=values))


def _stage(name: str, *place: str | int) -> None:
    if subprocess.run([sys.executable, "-m", f"stages.{name}", *map(str, place)]).returncode:
        raise HuaslimError(f"the stage {name} failed. Run the same command again to go on from it.")


def _once(name: str, task: str, encoder: str, *seed: int) -> None:
    """Nothing in a pack can change but the plan, so that alone tells whether a stage is done."""
    done = Path("done", digest(name, seed, (PLAN / name / task / f"{encoder}.json").read_bytes()))
    if not done.exists():
        _stage(name, task, encoder, *seed)
        done.parent.mkdir(exist_ok=True)
        done.touch()
