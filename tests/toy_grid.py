"""params.yaml, cut down to a toy encoder and a few rows."""

import yaml
from imports import ROOT

from huaslim.experiments.parameters import Parameters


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
