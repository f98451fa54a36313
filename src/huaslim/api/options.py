"""Keywords, each of which is a flag on the command line, as the settings that they belong to."""

from collections.abc import Mapping
from typing import Any, TypeVar

from huaslim.core.settings import Settings

Kind = TypeVar("Kind", bound=Settings)


class Keywords:
    """Several settings may read one keyword, such as `seed`. Each keyword must be read by some."""

    def __init__(self, given: Mapping[str, Any], *kinds: type[Settings]) -> None:
        known = {name for kind in kinds for name in kind.model_fields}
        Settings.parse({name: value for name, value in given.items() if name not in known})
        self._parsed = {kind: kind.among(given) for kind in kinds}

    def __getitem__(self, kind: type[Kind]) -> Kind:
        return self._parsed[kind]  # type: ignore[return-value]
