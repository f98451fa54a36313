"""The sections of params.yaml as typed settings. They are frozen, and refuse unknown keys."""

import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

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
    def parse(cls, values: Mapping[str, Any], *section: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = (_describe(each, section) for each in error.errors())
            raise HuaslimError("; ".join(problems)) from None

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From those of the values that are its own."""
        return cls.parse({name: values[name] for name in values if name in cls.model_fields})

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


def _describe(problem: Any, section: tuple[str, ...]) -> str:
    name = ".".join(map(str, (*section, *problem["loc"])))
    if problem["type"] == "extra_forbidden":
        return f"{name} is not a parameter; check its spelling"
    if problem["type"] == "missing":
        return f"{name} is missing; add it"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{name} is {problem['input']!r}, but {reason}" if name else reason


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


NO_READER = "none"


class JudgeSettings(Settings):
    reader: Text | Callable[..., Any] = "google/flan-t5-base"  # the judge, for human.source=reader
    task: Text | None = None  # what the labels mean, in a sentence


Ranking = Literal["lmi", "attention", "neural-almi", "human-almi", "degree"]


class RankSettings(Settings):
    finder: Literal["degree", "meaning"] = "degree"
    association: Literal["almi", "attention", "lmi"] = "almi"
    against_human: bool = True
    # In - Ih as they are, or the paper's (In - Ih) / In after each is scaled by its own extremes.
    degree: Literal["difference", "ratio"] = "difference"
    candidates: int | None = Field(default=100, ge=1)
    min_count: int = Field(default=5, ge=1)
    # Half of all common tokens are positive by chance, and they would make up most of beta.
    min_z: float | None = 3.0
    top: int = Field(default=50, ge=1)  # N
    by_label: bool = True


class HumanSettings(Settings):
    source: HumanSource = "gaze"


BiasModel = Literal["task", "overlap", "second-text", "shallow"]


class BiasSettings(Settings):
    model: BiasModel = "task"
    strength: float = Field(default=1.0, ge=0)


class MethodSettings(Settings):
    """What several methods read. Any further section is a method's own `Section`."""

    model_config = ConfigDict(extra="allow")

    balance: bool = False
    human: HumanSettings = HumanSettings()
    rank: RankSettings = RankSettings()
    bias: BiasSettings = BiasSettings()


class Section(Settings):
    """A section of params.yaml that is defined beside the code that reads it."""

    key: ClassVar[str]

    @classmethod
    def read(cls, settings: MethodSettings) -> Self:
        return cls.parse((settings.model_extra or {}).get(cls.key, {}), cls.key)
