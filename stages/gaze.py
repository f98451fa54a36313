"""Simulate reading a task's training texts."""

from huaslim.core.messages import warn
from huaslim.data.examples import Examples
from huaslim.human.frequencies import language_warnings
from huaslim.human.reading_times import word_gaze
from huaslim.human.settings import GazeSettings
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    settings, train = GazeSettings.parse(planned("gaze")), Examples.load(cell.examples("train"))
    for warning in language_warnings(train.texts[0], settings.language):
        warn(warning)
    word_gaze(train, settings).save(cell.gaze, train, simulated=settings.model_dump())


if __name__ == "__main__":
    run(main)
