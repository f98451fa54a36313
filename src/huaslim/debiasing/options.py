"""What a user may say of the encoder, and the section of params.yaml that `auto` reads."""

from pydantic import Field

from huaslim.core.settings import Section, Settings, Text
from huaslim.data.examples import Examples


class EncoderOptions(Settings):
    model: Text | None = None
    epochs: float | None = Field(default=None, gt=0)
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    batch_size: int = Field(default=32, ge=1)
    max_tokens: int | None = Field(default=None, ge=8)
    language: str = "en"
    seed: int = 0

    def freezes(self, train: Examples) -> bool:
        """Whether `auto` starts from a frozen encoder. Pairs need a fine-tuned one."""
        return not (train.paired or self.model or self.epochs or self.learning_rate)


class AutoSettings(Section):
    key = "auto"

    strength: float | None = Field(default=None, ge=0)  # with none, it is chosen on held-out rows
    balance: bool = True  # whether the classes are balanced in training
    fine_tune: bool = True  # whether single texts try fine-tuning beside the frozen encoder
    tokens: int = Field(default=300_000, ge=1)  # for the frozen encoder; a GPU reads 50 times that
