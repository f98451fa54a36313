"""The settings that methods read. Each section is one of params.yaml."""

from typing import Annotated, Literal

from pydantic import Field

from huaslim.core.settings import Settings
from huaslim.degree.settings import RankSettings
from huaslim.human.settings import HumanSource
from huaslim.models.settings import LayerStart


class HumanSettings(Settings):
    source: HumanSource = "gaze"


class DistillSettings(Settings):
    teacher_output: Literal["probabilities", "logits"] = "probabilities"
    temperature: float = Field(default=1.0, gt=0)
    lambda_: float = Field(default=0.8, ge=0, le=1, alias="lambda")
    beta: Literal["degree", "zero", "shuffled"] = "degree"
    attention_layer: bool = True
    layer_start: LayerStart = "first-token"
    layer_pooler: bool = False
    attention_weight: float = Field(default=1.0, ge=0)


class StaceySettings(Settings):
    source: HumanSource = "both"
    weight: float = Field(default=1.0, ge=0)  # times each variant's published weight
    heads: tuple[Annotated[int, Field(ge=0)], ...] = ()  # with none, they are selected


BiasModel = Literal["task", "overlap", "second-text", "shallow"]


class BiasSettings(Settings):
    model: BiasModel = "task"
    strength: float = Field(default=1.0, ge=0)


class InterpollSettings(Settings):
    model: BiasModel = "shallow"
    ratio: float = Field(default=0.5, gt=0, le=1)


class LirexSettings(Settings):
    """Of its generator. Its other three models train as the encoder does."""

    generator: str = Field(default="distilbert/distilgpt2", min_length=1)
    epochs: float = Field(default=1, gt=0)
    learning_rate: float = Field(default=1e-4, gt=0, lt=1)
    batch_size: int = Field(default=8, ge=1)


class MaskSettings(Settings):
    share: float = Field(default=0.05, gt=0, lt=1)
    of: Literal["occurrences", "types"] = "occurrences"


class AutoSettings(Settings):
    strength: float | None = Field(default=None, ge=0)  # with none, it is chosen on held-out rows
    # The rest are for single texts.
    fine_tune: bool = True  # whether fine-tuning is tried beside the frozen encoder
    balance: bool = True  # whether every label counts alike
    tokens: int = Field(
        default=300_000, ge=1
    )  # read frozen, for training; a GPU reads 50 times as many


class MethodSettings(Settings):
    balance: bool = False
    human: HumanSettings = HumanSettings()
    rank: RankSettings = RankSettings()
    distill: DistillSettings = DistillSettings()
    stacey: StaceySettings = StaceySettings()
    bias: BiasSettings = BiasSettings()
    interpoll: InterpollSettings = InterpollSettings()
    lirex: LirexSettings = LirexSettings()
    mask: MaskSettings = MaskSettings()
    auto: AutoSettings = AutoSettings()
