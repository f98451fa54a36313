"""The base of every group of settings: typed, frozen and strict about unknown keys."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from huaslim.core.errors import HuaslimError


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, os.PathLike | int) else value


def _as_tuple(value: Any) -> Any:
    return (value,) if isinstance(value, str | os.PathLike | int) else value or ()


Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_tuple)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        populate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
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
