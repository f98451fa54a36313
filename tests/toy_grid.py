"""params.yaml cut down to a toy encoder and a few rows, and the real graph in one process."""

import json
from contextlib import nullcontext
from importlib import import_module
from itertools import product
from operator import attrgetter

import pandas as pd
import yaml
from checkout import ROOT

from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]


def write_parameters(folder, model, changes):
    toy = {"model": model, "epochs": 1, "learning_rate": 0.005, "max_tokens": 48}
    small = {
        "encoder": {"toy": toy},
        "encoders": ["toy"],
        "finder.encoder": model,
        "compute.precision": "fp32",
    }
    small |= {"data.max_rows": 200, "data.eval_rows": 60, "gaze.readers": 3, "report.top": 2}
    parameters = Parameters.load(ROOT / "params.yaml").changed(small | changes)
    (folder / "params.yaml").write_text(yaml.safe_dump(parameters.model_dump(mode="json")))
    return parameters


def stages_of(parameters):
    """Each stage of dvc.yaml, in order: its name, its arguments, its deps and its params."""
    for name, stage in STAGES.items():
        axes = {
            key: attrgetter(value.strip("${}"))(parameters)
            for key, value in stage.get("matrix", {}).items()
        }
        for values in product(*axes.values()):
            arguments = stage["cmd"].partition(f"stages.{name}")[2].split()
            words = json.dumps([arguments, stage["deps"], stage["params"]])
            for key, value in zip(axes, values, strict=True):
                words = words.replace(f"${{item.{key}}}", str(value))
            yield name, *json.loads(words.replace("${seeds[0]}", str(parameters.seeds[0])))


def run_in_process(parameters, around=lambda *_: nullcontext()):
    """A stage is given only the sections of params.yaml that it declares."""
    for name, place, deps, declared in stages_of(parameters):
        visible = parameters.model_copy()
        for section in vars(parameters).keys() - {key.split(".")[0] for key in declared}:
            del vars(visible)[section]
        with around(name, deps):
            import_module(f"stages.{name}").main(visible, *([Paths(*place)] if place else []))
    return pd.read_csv("metrics/results.csv")
