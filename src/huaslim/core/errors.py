"""The one exception for problems that a user can mend, and how programs end on it."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from huaslim.core.messages import say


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
