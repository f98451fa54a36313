"""Run a pack's stages on a node that has no DVC. After a kill, the same command goes on."""

import argparse
import json
import os
import shutil
import zipfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from types import ModuleType
from typing import Any

from experiments import share_cores
from huaslim.core.files import digest, read_json, write_json, write_text
from huaslim.core.messages import HuaslimError, exit_on_error, listed, say
from huaslim.core.process import claim_process
from huaslim.methods.stacey import StaceySettings
from huaslim.output.folders import atomic_output_file
from huaslim.pipeline.packs import adjusted, machine, restore_on_node
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, METRICS, PARAMETERS, Paths
from huaslim.pipeline.scores import load_runs
from stages import almi, bias, evaluate, heads, rank, student, tables, targets, teacher, tokenize

RUN, DONE = Path("run.json"), Path("done")


def resume(
    stages: Sequence[ModuleType], params: Parameters, paths: Paths, given: Path, *more: Any
) -> None:
    """Unless they last ran under these settings, and were `given` the same file."""
    settings = params.model_dump(mode="json", include={"encoder", "compute"})
    mark, key = (
        DONE / paths.origin / f"{stages[0].__name__}-{paths.row}",
        digest(settings, given.read_bytes(), *more),
    )
    if not mark.exists() or mark.read_text() != key:
        mark.unlink(missing_ok=True)
        for stage in stages:
            stage.main(params, paths)
        write_text(mark, key)


def run_seed(params: Parameters, paths: Paths) -> None:
    resume([teacher], params, paths, paths.tokens())
    almi.main(params, paths)
    shutil.rmtree(paths.shortcuts.parent, ignore_errors=True)
    rank.main(params, paths)
    targets.main(params, paths)


def run_student(params: Parameters, paths: Paths) -> None:
    resume([student, evaluate], params, paths, paths.targets)
    if not params.student.keep_weights:
        shutil.rmtree(paths.student, ignore_errors=True)


def run_grid(params: Parameters, jobs: int) -> None:
    paths = Paths(params.tasks[0], params.encoders[0])
    seeds = [Paths(paths.task, paths.encoder, seed) for seed in params.seeds]
    for folder in ("tables", "figures"):  # of a run with other methods
        shutil.rmtree(ARTIFACTS / folder, ignore_errors=True)
    restore_on_node(paths)
    tokenize.main(params, paths)
    bias.main(params, paths)
    for source in StaceySettings.read(params).select:
        resume([heads], params, paths.of(source), paths.tokens(), params.asked("stacey.weight", 1))
    share_cores(jobs)
    try:
        with ProcessPoolExecutor(jobs, get_context("spawn"), claim_process) as pool:
            each: Any = pool.map if jobs > 1 else map
            list(each(partial(run_seed, params), seeds))
            list(
                each(
                    partial(run_student, params),
                    [own.of(row) for own in seeds for row in params.methods],
                )
            )
    except BrokenProcessPool:
        raise HuaslimError("a job was killed, perhaps for memory. Run fewer at once.") from None
    tables.main(params)
    write_json(RUN, machine(params.compute))


def narrowed(packed: Parameters, chosen: dict[str, list[Any]]) -> Parameters:
    for name, wanted in chosen.items():
        if not {*wanted} <= {*(held := getattr(packed, name))}:
            raise HuaslimError(f"this pack has the {name} {listed(held)}. Choose among them.")
    return packed.changed({name: wanted for name, wanted in chosen.items() if wanted})


def write_scores(params: Parameters, out: Path) -> None:
    """With the predictions, so that `make tables` can set them beside those of other runs."""
    files = {RUN, *METRICS.iterdir(), *ARTIFACTS.glob("tables/*"), *ARTIFACTS.glob("figures/*")}

    def noted(path: Path) -> Path:
        files.add(path)
        return path

    list(load_runs(params, noted))
    with (
        atomic_output_file(out) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        archive.writestr(PARAMETERS.name, params.model_dump_json())
        for path in sorted(files):
            archive.write(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python3 PACK.pyz", description=__doc__)
    parser.add_argument("folder", help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="default: PACK-scores.zip")
    parser.add_argument("--seeds", nargs="+", type=int, default=[], help="only these")
    parser.add_argument("--methods", nargs="+", default=[], help="only these")
    parser.add_argument("--jobs", type=int, help="runs that share the GPU (default 1)")
    parser.add_argument(
        "--set", type=json.loads, default={}, help='JSON, as in {"encoder.small.batch_size": 128}'
    )
    arguments = parser.parse_args()
    out = arguments.out.absolute()
    with exit_on_error():
        os.chdir(arguments.folder)
        packed = adjusted(Parameters.parse(read_json(PARAMETERS)), arguments.set)
        chosen = {"seeds": arguments.seeds, "methods": arguments.methods}
        run_grid(params := narrowed(packed, chosen), max(arguments.jobs or params.student.jobs, 1))
        write_scores(params, out)
        say(f"Take {out} back, and run: make tables FROM={out.name}")
