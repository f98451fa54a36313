"""Progress and warnings. They go to stderr, so that stdout holds only results."""

import re
import sys
from collections.abc import Iterable
from typing import Any

# Control codes and direction overrides would let a data file rewrite the terminal.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


def listed(names: Iterable[object], most: int = 25) -> str:
    """Names for a message: quoted, shortened and capped in number."""
    shown = [repr(str(name)[:40]) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def progress(label: str, total: int, *, done: int = 0, show: bool = True) -> Any:
    """A bar that appears only if the work takes a while, and is sparing in a log file."""
    from tqdm import tqdm

    live = sys.stderr.isatty()
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        disable=not show,
        delay=1 if live else 10,
        mininterval=0.2 if live else 20,
        maxinterval=60,
    )
