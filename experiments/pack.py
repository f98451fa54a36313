"""Pack one task's grid for a node that has no network: make pack TASK=fever"""

import argparse
import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from huaslim.core.messages import HuaslimError, exit_on_error
from huaslim.output.folders import atomic_output_file
from huaslim.pipeline.packs import WHEELS, download_wheels, prepare_for_node, write_pack
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import PARAMETERS, Paths
from huaslim.pipeline.rows import check_names, sharing_heads
from stages import gaze, prepare, tokenize


def main(parameters: Parameters, out: Path, wheels: Sequence[str], python: str) -> None:
    if len(parameters.tasks) > 1 or len(parameters.encoders) > 1:
        raise HuaslimError("a pack holds one task and one encoder. Make one for each.")
    check_names(parameters)
    if "lirex" in map(parameters.method_of, parameters.methods):
        raise HuaslimError("a pack cannot carry lirex's generator. Leave lirex out of METHODS.")
    parameters, (encoder,) = sharing_heads(parameters), parameters.encoders
    paths = {
        "data.dir": parameters.data_settings().dir,
        "finder.encoder": parameters.asked("finder.encoder", None),
    }
    paths[f"encoder.{encoder}.model"] = parameters.encoder[encoder].model
    local = {key: Path(name) for key, name in paths.items() if name and Path(name).exists()}
    parameters = parameters.changed({key: str(path.resolve()) for key, path in local.items()})
    out = out.absolute()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.pop("DVC_ROOT", None)
        if wheels:
            download_wheels(wheels, python, Path("wheels"))
        place = Paths(parameters.tasks[0], encoder)
        for stage in (prepare, tokenize, gaze):
            stage.main(parameters, place)
        prepare_for_node(parameters, place)
        with atomic_output_file(out) as scratch:
            write_pack(Path(folder), scratch)
    print(f"{out.name}: {out.stat().st_size / 1e6:.1f} MB. On the node: python3 {out.name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("-S", action="append", default=[], help="as for `dvc exp run`")
    parser.add_argument("--wheels", nargs="*", default=WHEELS, help="what the node lacks")
    parser.add_argument("--python", default="3.12", help="the node's version (default 3.12)")
    arguments = parser.parse_args()
    with exit_on_error():
        chosen = Parameters.with_overrides(PARAMETERS, arguments.S)
        main(chosen, arguments.out, arguments.wheels, arguments.python)
