"""The human attention that a command trains on, or compares a model's with."""

from collections.abc import Callable
from typing import Any

from huaslim.attention.frequencies import has_frequencies
from huaslim.core.settings import (
    OWN_READER,
    GazeSettings,
    HumanSource,
    JudgeSettings,
    Settings,
    Text,
)


class AttentionOptions(Settings):
    attention: HumanSource = "gaze"
    reader: Text | Callable[..., Any] = JudgeSettings().reader
    task: Text | None = None
    language: str = "en"
    seed: int = 0

    @property
    def source(self) -> HumanSource:
        """Word length stands in where the language has no simulated gaze."""
        lacks_gaze = "gaze" in self.attention and not has_frequencies(self.language)
        return "length" if lacks_gaze else self.attention

    @property
    def gaze(self) -> GazeSettings:
        return GazeSettings(language=self.language, seed=self.seed)

    @property
    def judge(self) -> JudgeSettings:
        return JudgeSettings(
            reader=self.reader if isinstance(self.reader, str) else OWN_READER, task=self.task
        )
