"""Check what could end a long run: names, data sources, the GPU, the disk, a shallow clone."""

from huaslim.core.files import write_json
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import ARTIFACTS
from huaslim.pipeline.preflight import preflight
from stages import run


def main(params: Parameters) -> None:
    preflight(params)
    # Always the same, so that another task or seed makes no finished work stale.
    write_json(ARTIFACTS / "preflight.json", True)


if __name__ == "__main__":
    run(main)
