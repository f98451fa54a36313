"""Time a few steps, and say what the grid will cost. No training starts before this passes."""

from huaslim.core.files import write_json
from huaslim.core.messages import say
from huaslim.experiments.forecast import forecast
from huaslim.experiments.stored import ARTIFACTS, Grid, run_stage


def main(grid: Grid) -> None:
    say(forecast(grid))
    # Always the same, so that another task does not make finished training stale.
    write_json(ARTIFACTS / "checked.json", True)


if __name__ == "__main__":
    run_stage(main, "estimate")
