"""Check what could end a long run, and plan the optional stages. It runs every time."""

from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.plan import write_plan
from huaslim.pipeline.preflight import preflight
from stages import run


def main(params: Parameters) -> None:
    preflight(params)
    write_plan(params)


if __name__ == "__main__":
    run(main)
