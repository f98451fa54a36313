"""params.yaml as typed settings."""

import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from huaslim.core.messages import HuaslimError
from huaslim.core.settings import (
    ComputeSettings,
    GazeSettings,
    MethodSettings,
    Settings,
    TrainSettings,
)
from huaslim.data.layout import DataSettings
from huaslim.data.tasks.catalog import TASKS, Task


class Variant(Settings):
    """`method`, and any sections of params.yaml that methods read."""

    model_config = ConfigDict(extra="allow")

    method: str | None = None  # by default the variant's own name

    @property
    def changes(self) -> dict[str, Any]:
        return dict(dotted(self.model_extra or {}))


def dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


# DVC needs `data.dir` to be a real path, so this file stands for "no local folder".
NO_FOLDER = "inputs/download"
Name = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]  # it becomes part of a path and a command


class Encoder(TrainSettings):
    tasks: dict[str, dict[str, Any]] = Field(default_factory=dict)  # changes for single tasks


class StudentSettings(Settings):
    keep_weights: bool = True  # on a pack's node. DVC keeps them, to score other rows later.
    jobs: int = Field(default=1, ge=1)  # experiments that make runs side by side


class Grid(Settings):
    """What ran. It is all that is checked of another experiment, whose code may be older."""

    model_config = ConfigDict(extra="allow")

    tasks: list[Name] = Field(min_length=1)
    encoders: list[Name] = Field(min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(min_length=1)
    methods: list[Name] = Field(min_length=1)
    encoder: dict[str, Encoder]

    @field_validator("tasks", "encoders", "seeds", "methods")
    @classmethod
    def _distinct(cls, values: Sequence[Any]) -> Sequence[Any]:
        if len(set(values)) < len(values):
            raise ValueError("it should name each entry once")
        return values

    @classmethod
    def load(cls, path: Path) -> Self:
        from ruamel.yaml import YAML, YAMLError  # YAML 1.2, as DVC writes it: `no` is a word

        try:
            return cls.parse(YAML(typ="safe").load(path))
        except (YAMLError, HuaslimError) as error:
            raise HuaslimError(f"{path.name}: {error}") from None

    def training(self, task: str, name: str) -> TrainSettings:
        encoder = self.encoder[name]
        shared = encoder.model_dump(include=set(TrainSettings.model_fields))
        try:
            return TrainSettings.parse(shared | encoder.tasks.get(task, {}))
        except HuaslimError as error:
            raise HuaslimError(f"encoder.{name}.tasks.{task}: {error}") from None


class Parameters(MethodSettings, Grid):
    variants: dict[Name, Variant] = Field(default_factory=dict)
    launcher: str = "python"
    data: DataSettings = DataSettings()
    compute: ComputeSettings = ComputeSettings()
    gaze: GazeSettings = GazeSettings()
    student: StudentSettings = StudentSettings()

    @model_validator(mode="after")
    def _known(self) -> Self:
        if unknown := [name for name in self.encoders if name not in self.encoder]:
            raise ValueError(
                f"encoders names {unknown[0]!r}; choose from {', '.join(self.encoder)}"
            )
        for task in self.tasks:  # each raises if its changes are not valid
            for name in self.encoders:
                self.training(task, name)
            for row in self.methods:
                self.row(task, row)
        return self

    @classmethod
    def with_overrides(cls, path: Path, overrides: Sequence[str]) -> "Parameters":
        """As `dvc exp run -S` would leave the file, which stays as it is."""
        from dvc.exceptions import DvcException
        from dvc.utils.hydra import apply_overrides

        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copy(path, folder))
            try:
                apply_overrides(copy, list(overrides))
            except DvcException as error:
                raise HuaslimError(f"{error}: {error.__cause__}") from None
            return cls.load(copy)

    def data_settings(self) -> DataSettings:
        return self.data.changed({"dir": None}) if self.data.dir == NO_FOLDER else self.data

    def method_of(self, row: str) -> str:
        return self.variants.get(row, Variant()).method or row

    def row(
        self, task: str, row: str, sections: Collection[str] | None = None
    ) -> tuple[str, MethodSettings]:
        """A row's method and its settings, with the task's own defaults filled in."""
        method, known = self.method_of(row), TASKS.get(task, Task())
        grid = Parameters.model_fields.keys() - MethodSettings.model_fields.keys()
        read = self.model_dump(include=None if sections is None else {*sections}, exclude=grid)
        settings = MethodSettings.parse(read)
        if method == "auto" and known.balance_auto:
            settings = settings.changed({"balance": True})
        try:
            return method, settings.changed(self.variants.get(row, Variant()).changes)
        except HuaslimError as error:
            raise HuaslimError(f"variants.{row}: {error}") from None

    def asked(self, key: str, default: Any) -> Any:
        """One key of a section of the audit's, which can so be read without importing that."""
        return dict(dotted(self.model_extra or {})).get(key, default)
