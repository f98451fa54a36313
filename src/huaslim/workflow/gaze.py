"""Simulated gaze, and every other source of human attention on the training rows."""

from pathlib import Path

from huaslim.core.code import code_checksum
from huaslim.core.files import digest
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.human.settings import GazeSettings, HumanSource
from huaslim.human.sources import HumanAttention
from huaslim.human.spans import Spans
from huaslim.tokens.tokens import Tokens
from huaslim.workflow.given import TRAIN
from huaslim.workflow.relevance import word_relevance
from huaslim.workflow.tokenize import TOKENS
from huaslim.workflow.work import Files, Step, Work

READERS = Step("gaze", parse=GazeSettings.parse)
SOURCE = Step[HumanSource]("source", parse=lambda name: name)


def _simulate(work: Work) -> Spans:
    from huaslim.human.reading_times import word_gaze  # Numba takes a second

    return word_gaze(work[TRAIN], work[READERS])


def _save(work: Work, path: Path, spans: Spans) -> None:
    spans.save(path, work[TRAIN], simulated=work[READERS].model_dump())


_FILES = Files("gaze/{task}.parquet", _save, lambda w, path: Spans.load(path, w[TRAIN].checksum))
GAZE = Step("simulated gaze", _simulate, _FILES)


def piece_gaze(work: Work) -> Spans:
    def simulate() -> Spans:
        from huaslim.human import reading_times

        return reading_times.piece_gaze(work[TRAIN], work[TOKENS], work[READERS])

    inputs = (work[TRAIN].checksum, work[TOKENS].checksum, work[READERS].model_dump())
    return work.once(f"piece-gaze-{digest(code_checksum(__name__), *inputs)}", simulate, _FILES)


def human_attention(work: Work, source: HumanSource) -> Array:
    simulated: dict[str, Spans] = {}
    if source in ("gaze", "piece-gaze"):
        simulated[source] = work[GAZE] if source == "gaze" else piece_gaze(work)
    elif source == "reader":
        simulated[source] = word_relevance(work, work[TRAIN])
    return HumanAttention(work[TRAIN], work[TOKENS], simulated).weights(source)


def human_attention_on(work: Work, examples: Examples, tokens: Tokens) -> Array:
    """The same on a few rows, without simulating the rest."""
    from huaslim.human import reading_times

    source, simulated = work[SOURCE], dict[str, Spans]()
    if source == "gaze":
        simulated[source] = reading_times.word_gaze(examples, work[READERS])
    elif source == "piece-gaze":
        simulated[source] = reading_times.piece_gaze(examples, tokens, work[READERS])
    elif source == "reader":
        simulated[source] = word_relevance(work, examples)
    return HumanAttention(examples, tokens, simulated).weights(source)
