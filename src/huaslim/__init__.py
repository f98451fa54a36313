"""Find the shortcuts that a text classifier leans on, and train one that does not.

The names below are the public interface. Everything in the subpackages may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from huaslim.commands.auditing import audit
    from huaslim.commands.benchmarking import benchmark
    from huaslim.commands.checking import check
    from huaslim.commands.cleaning import clean
    from huaslim.commands.example_rows import example
    from huaslim.commands.inspecting import inspect
    from huaslim.commands.loaded_model import load_model
    from huaslim.commands.reading_times import gaze
    from huaslim.commands.scoring import evaluate, predict
    from huaslim.commands.training import train
    from huaslim.core.errors import HuaslimError

__version__ = "0.1.0"
__all__ = [
    "HuaslimError",
    "audit",
    "benchmark",
    "check",
    "clean",
    "evaluate",
    "example",
    "gaze",
    "inspect",
    "load_model",
    "predict",
    "train",
]

# Imported on first use, because most of them bring in torch.
_HOMES = {
    "HuaslimError": "core.errors",
    "audit": "commands.auditing",
    "benchmark": "commands.benchmarking",
    "check": "commands.checking",
    "clean": "commands.cleaning",
    "evaluate": "commands.scoring",
    "example": "commands.example_rows",
    "gaze": "commands.reading_times",
    "inspect": "commands.inspecting",
    "load_model": "commands.loaded_model",
    "predict": "commands.scoring",
    "train": "commands.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'huaslim' has no attribute {name!r}")
    return getattr(import_module(f"huaslim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
