"""Run a pack's grid, and write its scores. After a kill, the same command goes on."""

import argparse
import json
import os
from pathlib import Path

from huaslim.core.errors import exit_on_error
from huaslim.core.files import read_json
from huaslim.core.messages import say
from huaslim.experiments.node import PARAMETERS, adjusted, narrowed, run_grid, write_scores
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.results import results_in
from huaslim.report.paper_layout import paper_tables

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python3 PACK.pyz", description=__doc__)
    parser.add_argument("folder", help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="default: PACK-scores.zip")
    parser.add_argument("--seeds", nargs="+", type=int, help="only these of the packed ones")
    parser.add_argument("--methods", nargs="+", help="only these of the packed ones")
    parser.add_argument("--jobs", type=int, default=1, help="runs that share the GPU (default 1)")
    parser.add_argument(
        "--set", type=json.loads, default={}, help='JSON, as in {"encoder.small.batch_size": 128}'
    )
    arguments = parser.parse_args()
    out = arguments.out.absolute()
    with exit_on_error():
        os.chdir(arguments.folder)
        packed = adjusted(Parameters.parse(read_json(PARAMETERS)), arguments.set)
        run_grid(narrowed(packed, arguments.seeds, arguments.methods), arguments.jobs)
        write_scores(packed.tasks[0], out)
        for sheet in paper_tables(results_in()):
            print(f"\n{sheet.printed()}")
        say(f"Take {out} back, and run: make tables FROM={out.name}")
