"""Every method by name. Any file of this package may have a table of them, named METHODS."""

import difflib
import pkgutil
from collections.abc import Iterable, Mapping
from importlib import import_module

from huaslim import methods
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import MethodSettings, Section
from huaslim.methods.method import Method

METHODS: dict[str, Method] = {}
for _module in pkgutil.iter_modules(methods.__path__, f"{methods.__name__}."):
    if _module.name != __name__:
        METHODS |= getattr(import_module(_module.name), "METHODS", {})


def method_named(name: str, among: Mapping[str, Method] = METHODS) -> Method:
    if name not in among:
        close = difflib.get_close_matches(name, among, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(among)}."
        raise HuaslimError(f"there is no method {name!r}. {hint}")
    return among[name]


def check_sections(settings: MethodSettings, unchecked: Iterable[str] = ()) -> None:
    """Each further section must be one that some code reads, and must suit it."""
    sections = {each.key: each for each in Section.__subclasses__()}
    for key in settings.model_extra or {}:
        if key in sections:
            sections[key].read(settings)
        elif key not in unchecked:
            raise HuaslimError(f"{key} is not a parameter; check its spelling")
