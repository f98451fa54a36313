"""Run a pack's stages on a node that has no DVC. After a kill, the same command goes on."""

import argparse
import json
import os
import shutil
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

from huaslim.core.files import read_json, write_json
from huaslim.core.messages import HuaslimError, exit_on_error, listed, say
from huaslim.core.outputs import atomic_output_file
from huaslim.core.process import side_by_side
from huaslim.pipeline.packs import PARAMETERS, adjusted, machine, restore_on_node
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS, METRICS, Paths
from huaslim.pipeline.tables import paper_tables, results_in
from stages import almi, analyse, bias, estimate, evaluate, heads, rank, student, teacher, tokenize

RUN = Path("run.json")


def run_seed(params: Parameters, seed: int) -> None:
    for stage in (teacher, almi, rank, student):
        stage.main(params, Paths(params.tasks[0], params.encoders[0], seed))


def run_grid(params: Parameters, jobs: int) -> None:
    """The jobs go first to seeds, and then to each seed's students."""
    paths, at_once = Paths(params.tasks[0], params.encoders[0]), min(jobs, len(params.seeds))
    params = params.changed({"student.jobs": jobs // at_once})
    for folder in ("tables", "figures"):  # of a run with other methods
        shutil.rmtree(ARTIFACTS / folder, ignore_errors=True)
    restore_on_node(paths)
    tokenize.main(params, paths)
    estimate.main(params)
    bias.main(params, paths)
    heads.main(params, paths)
    # Each seed's students start jobs of their own, so the cores are shared among all the jobs.
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // jobs, 1)))
    side_by_side(partial(run_seed, params), params.seeds, at_once)
    evaluate.main(params)
    analyse.main(params)
    write_json(RUN, {"parameters": params.model_dump(mode="json"), **machine(params.compute)})


def narrowed(packed: Parameters, chosen: dict[str, list[Any]]) -> Parameters:
    for name, wanted in chosen.items():
        if not {*wanted} <= {*(held := getattr(packed, name))}:
            raise HuaslimError(f"this pack has the {name} {listed(held)}. Choose among them.")
    return packed.changed({name: wanted for name, wanted in chosen.items() if wanted})


def write_scores(task: str, out: Path) -> None:
    analysis = [*ARTIFACTS.glob("tables/*"), *ARTIFACTS.glob("figures/*")]
    with (
        atomic_output_file(out) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as z,
    ):
        for path in (*METRICS.iterdir(), *analysis, Paths(task).summary, RUN):
            z.write(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python3 PACK.pyz", description=__doc__)
    parser.add_argument("folder", help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="default: PACK-scores.zip")
    parser.add_argument("--seeds", nargs="+", type=int, default=[], help="only these")
    parser.add_argument("--methods", nargs="+", default=[], help="only these")
    parser.add_argument("--jobs", type=int, default=1, help="runs that share the GPU (default 1)")
    parser.add_argument(
        "--set", type=json.loads, default={}, help='JSON, as in {"encoder.small.batch_size": 128}'
    )
    arguments = parser.parse_args()
    out = arguments.out.absolute()
    with exit_on_error():
        os.chdir(arguments.folder)
        packed = adjusted(Parameters.parse(read_json(PARAMETERS)), arguments.set)
        chosen = {"seeds": arguments.seeds, "methods": arguments.methods}
        run_grid(narrowed(packed, chosen), max(arguments.jobs, 1))
        write_scores(packed.tasks[0], out)
        for sheet in paper_tables(results_in()):
            print(f"\n{sheet.printed()}")
        say(f"Take {out} back, and run: make tables FROM={out.name}")
