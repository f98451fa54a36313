"""The audit's sections of params.yaml."""

from pydantic import Field

from huaslim.core.settings import JudgeSettings, Section, Settings, Texts


class FinderSettings(Section, JudgeSettings):
    key = "finder"

    encoder: str = "intfloat/e5-small-v2"
    language: str = "en"
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    genuine: Texts = ()
    spurious: Texts = ()
    identity: Texts = ()  # more identity terms


class AutoSettings(Section):
    key = "auto"

    strength: float | None = Field(default=None, ge=0)  # with none, it is chosen on held-out rows
    balance: bool = True  # whether the classes are balanced in training
    fine_tune: bool = True  # whether single texts try fine-tuning beside the frozen encoder
    tokens: int = Field(default=300_000, ge=1)  # for the frozen encoder; a GPU reads 50 times that


class PlantSettings(Settings):
    count: int = Field(default=12, ge=2, le=48)
    rate: float = Field(default=0.6, gt=0, le=1)
    strength: float = Field(default=0.95, ge=0, le=1)
