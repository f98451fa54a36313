"""Human attention on a cell's training rows."""

from collections.abc import Collection
from dataclasses import replace

from huaslim.data.examples import Examples
from huaslim.human.settings import GazeSettings
from huaslim.human.sources import HumanAttention
from huaslim.human.spans import Spans
from huaslim.tokens.tokens import Tokens
from stages._layout import Cell, planned


def stored_attention(cell: Cell, sources: Collection[str]) -> HumanAttention:
    examples = Examples.load(cell.examples("train"))
    tokens = Tokens.load(cell.tokens("train"), rows=examples.checksum)
    paths = {"gaze": cell.gaze, "piece-gaze": cell.piece_gaze}
    simulated = {
        name: Spans.load(path, tokens.rows) for name, path in paths.items() if name in sources
    }
    return HumanAttention(examples, tokens, simulated)


def attention_with(cell: Cell, source: str) -> HumanAttention:
    """For stages that must not rerun when another method turns the piece-gaze stage on."""
    human = stored_attention(cell, {source} - {"piece-gaze"})
    if source != "piece-gaze":
        return human
    from huaslim.human.reading_times import piece_gaze

    spans = piece_gaze(human.examples, human.tokens, GazeSettings.parse(planned("gaze")))
    return replace(human, simulated={source: spans})
