"""Check params.yaml, and give each stage its own settings."""

from pathlib import Path

from huaslim.core.files import write_json
from huaslim.core.messages import say
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.plan import describe, plan
from stages._layout import PLAN, Cell, run


def main(_: Cell) -> None:
    parameters = Parameters.load(Path("params.yaml"))
    files = plan(parameters)
    for name, content in files.items():
        write_json(PLAN / f"{name}.json", content)
    say(describe(parameters, files))


if __name__ == "__main__":
    run(main)
