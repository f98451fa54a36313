"""A pack's grid, on a node that has no DVC: the same stages, in their order."""

import os
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.core.files import atomic, digest, read_json, write_json
from huaslim.core.messages import listed
from huaslim.core.ownership import lone_file
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.plan import write_plan
from huaslim.experiments.stored import ARTIFACTS, METRICS, PLAN, StoredWork, summary_path
from huaslim.human.spans import Spans
from huaslim.models.settings import ComputeSettings
from huaslim.workflow.gaze import GAZE
from huaslim.workflow.given import TRAIN

PARAMETERS, GAZE_FILE, RUN = Path("params.json"), Path("gaze.npy"), Path("run.json")
ENCODER_FOLDER, PLANES = Path("encoder"), Path("encoder/weights.planes")
_EACH_SEED = ("teacher", "almi", "rank")  # each reads the ones before it


def narrowed(packed: Parameters, seeds: list[int] | None, methods: list[str] | None) -> Parameters:
    chosen: dict[str, list[Any]] = {
        "seeds": seeds or packed.seeds,
        "methods": methods or packed.methods,
    }
    for name, wanted in chosen.items():
        if not {*wanted} <= {*(held := getattr(packed, name))}:
            raise HuaslimError(f"this pack has the {name} {listed(held)}. Choose among them.")
    return packed.changed(chosen)


def adjusted(packed: Parameters, changes: Mapping[str, Any]) -> Parameters:
    """How to train may be settled on the node. The rows and their tokens were settled before."""

    def settled(parameters: Parameters) -> list[Any]:
        training = parameters.training(parameters.tasks[0], parameters.encoders[0])
        sections = parameters.model_dump(include={"tasks", "encoders", "data", "gaze", "finder"})
        return [sections, training.model, training.max_tokens]

    if settled(changed := packed.changed(changes)) != settled(packed):
        raise HuaslimError(
            "--set cannot change a pack's task, encoder, max_tokens, data, gaze or finder. "
            "Make another pack for that."
        )
    return changed


def run_grid(parameters: Parameters, jobs: int) -> None:
    """In the unpacked folder. The jobs go first to seeds, and then to each seed's students."""
    (task,), (encoder,) = parameters.tasks, parameters.encoders
    side_by_side = max(min(jobs, len(parameters.seeds)), 1)
    parameters = parameters.changed({"student.jobs": jobs // side_by_side})
    write_plan(parameters)
    for folder in ("tables", "figures"):  # of a run with other methods
        shutil.rmtree(ARTIFACTS / folder, ignore_errors=True)
    _restore(StoredWork("gaze", task))
    _once("tokenize", task, encoder)
    _stage("estimate")
    _once("bias", task, encoder)

    def seed_stages(seed: int) -> None:
        for stage in _EACH_SEED:
            _once(stage, task, encoder, seed)
        selecting.result()
        _stage("student", task, encoder, seed)  # it knows its own finished runs

    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // jobs, 1)))
    with ThreadPoolExecutor(side_by_side + (jobs > 1)) as pool:
        selecting = pool.submit(_once, "heads", task, encoder)
        list(pool.map(seed_stages, parameters.seeds))
    _stage("evaluate")
    _stage("analyse")
    write_json(
        RUN, {"parameters": parameters.model_dump(mode="json"), **machine(parameters.compute)}
    )


def machine(settings: ComputeSettings) -> dict[str, Any]:
    from huaslim.models.compute import choose_compute

    versions = {package: version(package) for package in ("torch", "transformers")}
    return {"hardware": str(choose_compute(settings)), "versions": versions}


def write_scores(task: str, out: Path) -> None:
    analysis = [*ARTIFACTS.glob("tables/*"), *ARTIFACTS.glob("figures/*")]
    with lone_file(out) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in (*METRICS.iterdir(), *analysis, summary_path(task), RUN):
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
    plans = [(PLAN / each / task / f"{encoder}.json").read_bytes() for each in _up_to(name)]
    done, state = Path("done", "-".join(map(str, (name, *seed)))), digest(*plans)
    if not done.exists() or read_json(done) != state:
        done.unlink(missing_ok=True)
        _stage(name, task, encoder, *seed)
        write_json(done, state)


def _up_to(name: str) -> tuple[str, ...]:
    return _EACH_SEED[: _EACH_SEED.index(name) + 1] if name in _EACH_SEED else (name,)
