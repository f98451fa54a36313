"""How an encoder is fine-tuned."""

from pydantic import Field

from huaslim.core.settings import Settings


class TrainSettings(Settings):
    model: str = Field(min_length=1)
    epochs: float = Field(default=3, gt=0)
    learning_rate: float = Field(default=3e-5, gt=0, lt=1)
    batch_size: int = Field(default=32, ge=1)
    max_tokens: int = Field(default=128, ge=8)
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: float = Field(default=0.01, ge=0)
    max_steps: int | None = Field(default=None, ge=1)
