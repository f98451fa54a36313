"""The sections of params.yaml as typed settings. They are frozen, and refuse unknown keys."""

import codecs
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from huaslim.core.messages import HuaslimError


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, os.PathLike | int) else value


def _as_tuple(value: Any) -> Any:
    return (value,) if isinstance(value, str | os.PathLike | int) else value or ()


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_tuple)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, serialize_by_alias=True, allow_inf_nan=False
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise HuaslimError("; ".join(map(_describe, error.errors()))) from None

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy. Keys may be dotted, as in `distill.lambda`."""
        values = self.model_dump()
        for key, value in changes.items():
            *sections, name = key.split(".")
            target = values
            for section in sections:
                target = target.setdefault(section, {})
            target[name] = value
        return self.parse(values)


def _describe(problem: Any) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{name} is not a parameter; check its spelling"
    if problem["type"] == "missing":
        return f"{name} is missing; add it"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{name} is {problem['input']!r}, but {reason}" if name else reason


class Layout(Settings):
    text: Texts = ()
    label: Text | None = None
    join: bool = False
    group: Text | None = None
    source: Text | None = None
    one_label: Text | None = None  # of several in a row, the one to set against the rest
    keep_labels: Texts = ()
    drop_labels: Texts = ()
    encoding: str | None = None
    sheet: Text | None = None
    header: bool | None = None
    quotes: Literal["csv", "text"] | None = None

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str | None) -> str | None:
        try:
            codecs.encode("", encoding or "utf-8").decode(encoding or "utf-8")
        except (LookupError, TypeError, AttributeError):
            raise ValueError("it should name an encoding, such as utf-8 or cp1251") from None
        return encoding

    @property
    def layout(self) -> "Layout":
        """Without the fields that a subclass adds."""
        return Layout.parse(self.model_dump(include=set(Layout.model_fields)))


class DataSettings(Layout):
    """The layout is that of a user's own task."""

    dir: str | None = None  # what it lacks of a public task is downloaded
    mirror: str | None = None
    max_rows: int | None = Field(default=None, ge=10)
    eval_rows: int | None = Field(default=None, ge=10)
    seed: int = Field(default=0, ge=0)
    tune: bool = False
    dev_to_train: float = Field(default=0.0, ge=0, lt=1)


class PlantSettings(Settings):
    count: int = Field(default=12, ge=2, le=48)
    rate: float = Field(default=0.6, gt=0, le=1)
    strength: float = Field(default=0.95, ge=0, le=1)


class TrainSettings(Settings):
    model: str = Field(min_length=1)
    epochs: float = Field(default=3, gt=0)
    learning_rate: float = Field(default=3e-5, gt=0, lt=1)
    batch_size: int = Field(default=32, ge=1)
    max_tokens: int = Field(default=128, ge=8)
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: float = Field(default=0.01, ge=0)
    max_steps: int | None = Field(default=None, ge=1)
    keep_head: bool = False  # train on from the model's own head, which must know the labels
    frozen_layers: int = Field(default=0, ge=0)  # the lowest; with any, the embeddings too


# The model's own head, HuaSLIM's attention layer, that layer before the encoder's pretrained
# pooler, the extra layer of Stacey et al., or a probability for each token.
Head = Literal["standard", "softmax-layer", "pooler-layer", "sigmoid-layer", "tagger"]
LayerStart = Literal["first-token", "random"]


class ComputeSettings(Settings):
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    accumulation: int = Field(default=1, ge=1)
    compile: bool = False
    speedups: bool = True
    length_groups: bool = True  # batches of like length
    checkpoint_seconds: float = Field(default=60, ge=0)


HumanSource = Literal[
    "gaze", "piece-gaze", "reader", "explanations", "highlights", "both", "own", "length", "uniform"
]


class GazeSettings(Settings):
    readers: int = Field(default=50, ge=1, le=100_000)
    language: str = "en"
    seed: int = Field(default=0, ge=0)


NO_READER, OWN_READER = "none", "a function"  # a function stands outside the settings


class FinderSettings(Settings):
    encoder: str = "intfloat/e5-small-v2"
    reader: str = "google/flan-t5-base"  # the judge model, for human.source=reader
    task: str | None = None  # what the labels mean, in a sentence
    false_discovery_rate: float = Field(default=0.05, gt=0, lt=1)
    genuine: Texts = ()
    spurious: Texts = ()
    identity: Texts = ()  # more identity terms


Ranking = Literal["lmi", "attention", "neural-almi", "human-almi", "degree"]


class RankSettings(Settings):
    finder: Literal["degree", "meaning"] = "degree"
    association: Literal["almi", "attention", "lmi"] = "almi"
    against_human: bool = True
    candidates: int | None = Field(default=100, ge=1)
    min_count: int = Field(default=5, ge=1)
    # Half of all common tokens are positive by chance, and they would make up most of beta.
    min_z: float | None = 3.0
    top: int | None = Field(default=None, ge=1)  # N; chosen like T and lambda
    by_label: bool = True


class HumanSettings(Settings):
    source: HumanSource = "gaze"


class DistillSettings(Settings):
    teacher_output: Literal["probabilities", "logits"] = "probabilities"
    teacher: Literal["trained", "fitted"] = "trained"
    # With none, each is chosen to leave the least bias in the targets.
    temperature: float | None = Field(default=None, gt=0)
    lambda_: float | None = Field(default=None, ge=0, le=1, alias="lambda")
    beta: Literal["degree", "zero", "shuffled", "bias"] = "degree"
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


class ExpertSettings(Settings):
    top: int = Field(default=50, ge=1)  # tokens for each label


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
    balance: bool = True  # whether the classes are balanced in training
    fine_tune: bool = True  # whether single texts try fine-tuning beside the frozen encoder
    tokens: int = Field(default=300_000, ge=1)  # for the frozen encoder; a GPU reads 50 times that


class MethodSettings(Settings):
    balance: bool = False
    human: HumanSettings = HumanSettings()
    rank: RankSettings = RankSettings()
    distill: DistillSettings = DistillSettings()
    stacey: StaceySettings = StaceySettings()
    bias: BiasSettings = BiasSettings()
    expert: ExpertSettings = ExpertSettings()
    interpoll: InterpollSettings = InterpollSettings()
    lirex: LirexSettings = LirexSettings()
    mask: MaskSettings = MaskSettings()
    auto: AutoSettings = AutoSettings()
