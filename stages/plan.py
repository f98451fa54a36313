"""Check params.yaml, and give each stage its own settings and a checksum of its own code."""

from pathlib import Path

from huaslim.core.errors import exit_on_error
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.plan import write_plan
from huaslim.experiments.preflight import preflight

if __name__ == "__main__":
    with exit_on_error():
        write_plan(parameters := Parameters.load(Path("params.yaml")))
        preflight(parameters)
