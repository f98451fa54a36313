"""Simulate reading word pieces, if a method takes the paper to the letter."""

from huaslim.core.files import write_json
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    settings = planned(cell.task, "piece-gaze")
    write_json(cell.piece_gaze.with_name("settings.json"), settings)
    if settings is None:
        return
    from huaslim.data.examples import Examples
    from huaslim.human.reading_times import piece_gaze
    from huaslim.human.settings import GazeSettings
    from huaslim.tokens.tokens import Tokens

    train = Examples.load(cell.examples("train"))
    tokens = Tokens.load(cell.tokens("train"), rows=train.checksum)
    spans = piece_gaze(train, tokens, GazeSettings.parse(settings))
    spans.save(cell.piece_gaze, train, simulated=settings)


if __name__ == "__main__":
    run(main)
