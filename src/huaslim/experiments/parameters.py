"""params.yaml as typed settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from huaslim.core.errors import HuaslimError
from huaslim.core.settings import Settings
from huaslim.experiments.variants import Variant
from huaslim.human.settings import GazeSettings
from huaslim.methods.registry import method_named
from huaslim.methods.settings import MethodSettings
from huaslim.models.settings import ComputeSettings
from huaslim.shortcuts.settings import FinderSettings
from huaslim.tasks.catalog import TASKS, Task
from huaslim.tasks.settings import DataSettings, PlantSettings
from huaslim.training.settings import TrainSettings

# DVC needs `data.dir` to be a real path, so this file stands for "no local folder".
NO_FOLDER = "stages/download"
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]  # it becomes part of a path and a command


class Encoder(TrainSettings):
    megabytes: float = Field(default=0, ge=0)  # for the estimate of disk space
    tasks: dict[str, dict[str, Any]] = Field(default_factory=dict)  # changes for single tasks


class StudentSettings(Settings):
    keep_weights: bool = True


class ReportSettings(Settings):
    top: int = Field(default=25, ge=0)
    examples: bool = True


class PlantedSettings(PlantSettings):
    tasks: list[Name] = Field(default_factory=list)
    methods: list[Name] = Field(default_factory=list)


class Parameters(MethodSettings):
    tasks: list[Name] = Field(min_length=1)
    encoders: list[Name] = Field(min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(min_length=1)
    methods: list[Name] = Field(min_length=1)
    encoder: dict[str, Encoder]
    variants: dict[Name, Variant] = Field(default_factory=dict)
    launcher: str = "python"
    data: DataSettings = DataSettings()
    compute: ComputeSettings = ComputeSettings()
    gaze: GazeSettings = GazeSettings()
    finder: FinderSettings = FinderSettings()
    student: StudentSettings = StudentSettings()
    report: ReportSettings = ReportSettings()
    planted: PlantedSettings = PlantedSettings()

    @field_validator("tasks", "encoders", "seeds", "methods")
    @classmethod
    def _distinct(cls, values: Sequence[Any]) -> Sequence[Any]:
        if len(set(values)) < len(values):
            raise ValueError("it should name each entry once")
        return values

    @model_validator(mode="after")
    def _known(self) -> Self:
        for method in [
            *map(self.method_of, [*self.methods, *self.variants]),
            *self.planted.methods,
        ]:
            method_named(method)
        if absent := [name for name in self.planted.tasks if name not in self.tasks]:
            raise ValueError(f"planted.tasks names {absent[0]!r}; add it to tasks too")
        if unknown := [name for name in self.encoders if name not in self.encoder]:
            raise ValueError(
                f"encoders names {unknown[0]!r}; choose from {', '.join(self.encoder)}"
            )
        return self

    @classmethod
    def load(cls, path: Path) -> "Parameters":
        from ruamel.yaml import YAML, YAMLError  # YAML 1.2, as DVC writes it: `no` is a word

        try:
            return cls.parse(YAML(typ="safe").load(path))
        except (YAMLError, HuaslimError) as error:
            raise HuaslimError(f"{path}: {error}") from None

    def data_settings(self) -> DataSettings:
        return self.data.changed({"dir": None}) if self.data.dir == NO_FOLDER else self.data

    def training(self, task: str, name: str) -> TrainSettings:
        encoder = self.encoder[name]
        shared = encoder.model_dump(include=set(TrainSettings.model_fields))
        try:
            return TrainSettings.parse(shared | encoder.tasks.get(task, {}))
        except HuaslimError as error:
            raise HuaslimError(f"encoder.{name}.tasks.{task}: {error}") from None

    def method_of(self, row: str) -> str:
        return self.variants.get(row, Variant()).method or row

    def shared_settings(self, task: str, method: str) -> MethodSettings:
        """With the task's own defaults filled in."""
        settings = MethodSettings.parse(self.model_dump(include=set(MethodSettings.model_fields)))
        if method == "auto" and TASKS.get(task, Task()).balance_auto:
            settings = settings.changed({"balance": True})
        return settings

    def row_settings(self, task: str, row: str) -> MethodSettings:
        shared = self.shared_settings(task, self.method_of(row))
        try:
            own = shared.changed(self.variants.get(row, Variant()).changes)
        except HuaslimError as error:
            raise HuaslimError(f"variants.{row}: {error}") from None
        searches = "strength" in method_named(self.method_of(row)).needs_under(own)
        for key, differs in (
            ("bias.model", own.bias.model != shared.bias.model),
            ("balance", searches and own.balance != shared.balance),
        ):
            if differs:
                raise HuaslimError(
                    f"variants.{row} changes {key}, which decides work that the whole grid "
                    "shares. Set it outside variants, in an experiment of its own."
                )
        return own
