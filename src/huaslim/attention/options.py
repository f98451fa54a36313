"""The human attention that a command trains on, or compares a model's with."""

from huaslim.attention.frequencies import has_frequencies
from huaslim.core.settings import GazeSettings, HumanSource, JudgeSettings


class AttentionOptions(JudgeSettings):
    attention: HumanSource = "gaze"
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
