"""Rows of the grid that run a method under settings of their own."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ConfigDict

from huaslim.core.settings import Settings


class Variant(Settings):
    """`method`, and any sections of params.yaml that methods read."""

    model_config = ConfigDict(extra="allow")

    method: str | None = None  # by default the variant's own name

    @property
    def changes(self) -> dict[str, Any]:
        return dict(_dotted(self.model_extra or {}))


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
