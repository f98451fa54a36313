"""A user's own function, named on the command line."""

import re
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from huaslim.core.messages import HuaslimError


def names_a_function(name: str) -> bool:
    return bool(re.fullmatch(r"[\w./-]{2,}:[\w.]+", name)) and not Path(name).exists()


def function_named(name: str) -> Any:
    """`MODULE:FUNCTION`, with the module looked for in the current folder first."""
    module, _, attribute = name.partition(":")
    sys.path.insert(0, folder := str(Path.cwd()))
    try:
        found = import_module(module.removesuffix(".py").strip("./").replace("/", "."))
        return reduce(getattr, attribute.split("."), found)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise HuaslimError(
            f"cannot load {name} ({type(error).__name__}: {error}). Write it as MODULE:FUNCTION, "
            "for a function in MODULE.py in this folder."
        ) from error
    finally:
        sys.path.remove(folder)
