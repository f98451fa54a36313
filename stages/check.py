"""Hold training back until every task is read and has what the methods need."""

from huaslim.core.files import write_json
from huaslim.data.examples import Examples
from huaslim.human.sources import check_source
from stages._layout import ARTIFACTS, Cell, planned, run


def main(_: Cell) -> None:
    grid = planned("grid")
    for task in grid["tasks"]:
        train = Examples.load(Cell(task).examples("train"))
        for need in grid["needs"]:
            check_source(need, train)
    # Always the same, so that another task does not make finished training stale.
    write_json(ARTIFACTS / "checked.json", True)


if __name__ == "__main__":
    run(main)
