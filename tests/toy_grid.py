"""params.yaml cut down to a toy encoder and a few rows, and the real graph in one process."""

import json
import shutil
from contextlib import nullcontext
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml
from checkout import ROOT

from huaslim.pipeline.parameters import Parameters, dotted
from huaslim.pipeline.paths import Paths

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]


def write_parameters(folder, model, changes):
    toy = {"model": model, "epochs": 1, "learning_rate": 0.005, "max_tokens": 48}
    small = {
        "encoder": {"toy": toy},
        "encoders": ["toy"],
        "finder.encoder": model,
        "compute.precision": "fp32",
        "methods": ["finetune", "huaslim", "huaslim-expert"],
    }
    small |= {"data.max_rows": 200, "data.eval_rows": 60, "gaze.readers": 3, "report.top": 2}
    parameters = Parameters.load(ROOT / "params.yaml").changed(small | changes)
    (folder / "params.yaml").write_text(yaml.safe_dump(parameters.model_dump(mode="json")))
    return parameters


class Stage(NamedTuple):
    name: str
    arguments: list
    deps: list
    params: list
    outs: list

    def reads(self, key):
        whole = {"params.yaml": None} in self.params
        return whole or any(f"{key}.".startswith(f"{each}.") for each in self.params)


def stages_of(parameters):
    values = dict(dotted(parameters.model_dump()))
    for name, stage in STAGES.items():
        axes = {key: values[axis.strip("${}")] for key, axis in stage.get("matrix", {}).items()}
        for place in product(*axes.values()):
            arguments = stage["cmd"].partition(f"stages.{name}")[2].split()
            words = json.dumps([arguments, *(stage.get(key, []) for key in Stage._fields[2:])])
            for key, value in zip(axes, place, strict=True):
                words = words.replace(f"${{item.{key}}}", str(value))
            yield Stage(name, *json.loads(words))


def run_in_process(parameters, around=lambda _, parameters: nullcontext(parameters), until=None):
    """Every stage, with no cache."""
    for stage in stages_of(parameters):
        for out in stage.outs:
            shutil.rmtree(Path(out if isinstance(out, str) else "none"), ignore_errors=True)
        main = import_module(f"stages.{stage.name}").main
        with around(stage, parameters) as given:
            main(given, *([Paths(*stage.arguments)] if stage.arguments else []))
        if stage.name == until:
            break
    return pd.read_csv("metrics/results.csv") if until is None else None
