"""Find the shortcuts that a text classifier leans on, and train one that does not.

The names below are the public interface. Everything in the subpackages may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from huaslim.api.audit import audit
    from huaslim.api.benchmark import benchmark
    from huaslim.api.check import check
    from huaslim.api.clean import clean
    from huaslim.api.estimate import estimate
    from huaslim.api.example import example
    from huaslim.api.gaze import gaze
    from huaslim.api.inspect import inspect
    from huaslim.api.scoring import evaluate, load_model, predict
    from huaslim.api.train import train
    from huaslim.core.messages import HuaslimError

__version__ = "0.1.0"
__all__ = [
    "HuaslimError",
    "audit",
    "benchmark",
    "check",
    "clean",
    "estimate",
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
    "HuaslimError": "core.messages",
    **{name: f"api.{name}" for name in ("audit", "benchmark", "check", "clean", "gaze")},
    **{name: f"api.{name}" for name in ("estimate", "example", "inspect", "train")},
    "evaluate": "api.scoring",
    "load_model": "api.scoring",
    "predict": "api.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'huaslim' has no attribute {name!r}")
    return getattr(import_module(f"huaslim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
