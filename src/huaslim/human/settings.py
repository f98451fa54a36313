"""The sources of human attention, and the settings of simulated gaze."""

from typing import Literal

from pydantic import Field

from huaslim.core.settings import Settings

HumanSource = Literal[
    "gaze", "piece-gaze", "reader", "explanations", "highlights", "both", "own", "length", "uniform"
]


class GazeSettings(Settings):
    readers: int = Field(default=50, ge=1, le=100_000)
    language: str = "en"
    seed: int = Field(default=0, ge=0)
