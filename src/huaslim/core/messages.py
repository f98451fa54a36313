"""What the user is told: progress, warnings and errors. All of it goes to stderr."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# Control codes and direction overrides would let a data file rewrite the terminal.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


_PRIVATE = ContextVar("private", default=False)
_HIDDEN = "[hidden]"
_QUOTED_TEXT = re.compile(r"""(?<!\w)(['"])(?:\\.|(?!\1).)*\1""")


@contextmanager
def texts_hidden(hidden: bool) -> Iterator[None]:
    """For --no-examples. Messages and errors then quote no text of the user's."""
    token = _PRIVATE.set(hidden)
    try:
        yield
    except HuaslimError as error:
        if hidden:
            error.args = (_scrubbed(str(error)),)
            raise error from None
        raise
    finally:
        _PRIVATE.reset(token)


def _scrubbed(message: str) -> str:
    """Without what is quoted and is longer than a label or a column's name."""

    def hide(match: re.Match[str]) -> str:
        return _HIDDEN if match[0].count(" ") > 1 or len(match[0].encode()) > 30 else match[0]

    return _QUOTED_TEXT.sub(hide, message) if _PRIVATE.get() else message


def private(detail: object) -> str:
    """What may hold a user's text, however short: a sample, a model's answer or its error."""
    return _HIDDEN if _PRIVATE.get() else str(detail)


def quoted(text: object) -> str:
    return private(repr(str(text)[:60]))


def say(message: str) -> None:
    print(printable(_scrubbed(message)), file=sys.stderr, flush=True)


_WARNINGS = ContextVar[list[str] | None]("warnings", default=None)


def warn(message: str) -> None:
    say(f"warning: {message}")
    if (given := _WARNINGS.get()) is not None:
        given.append(_scrubbed(message))


@contextmanager
def recording_warnings() -> Iterator[None]:
    """For a report. An inner block starts with the outer one's, and keeps its own to itself."""
    token = _WARNINGS.set(recorded_warnings())
    try:
        yield
    finally:
        _WARNINGS.reset(token)


def recorded_warnings() -> list[str]:
    return list(dict.fromkeys(_WARNINGS.get() or ()))


def listed(names: Iterable[object], most: int = 25) -> str:
    """Names for a message: quoted, shortened and capped in number."""
    shown = [_quoted(shortened(str(name), 60)) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def _quoted(name: str) -> str:
    """Unlike repr, it leaves the joiners that Persian and Hindi are written with."""
    return repr(name).replace("\\u200c", "\u200c").replace("\\u200d", "\u200d")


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


class HuaslimError(Exception):
    """Bad input or a bad environment. The message names the cause and the mend."""


def is_disk_full(error: BaseException) -> bool:
    # safetensors and pyarrow report it in their own exception types.
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return full or any(text in str(error) for text in ("No space left on device", "File too large"))


def is_out_of_memory(error: BaseException) -> bool:
    # torch and safetensors, too, report it in their own types.
    signs = ("out of memory", "allocate memory")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the program with a message in place of a traceback. Bugs keep their traceback."""
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Run the same command again to resume.")
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except Exception as error:
        if isinstance(error, HuaslimError):
            message = str(error)
        elif is_disk_full(error):
            message = "the disk is full. Free some space and run the same command again."
        elif is_out_of_memory(error):
            message = "out of memory. Use fewer rows, a smaller encoder, or the device cpu."
        elif isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}. Check the path and its permissions."
        else:
            raise
        say(f"error: {message}")
        sys.exit(2)
