"""Fetching a public file: with time-outs, a few retries, and nothing bad left in the cache."""

import os
import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import urlsplit

import requests

from huaslim.core.errors import HuaslimError
from huaslim.core.files import atomic, digest
from huaslim.core.messages import say

PAUSES = (1.0, 4.0)  # before the second and third attempts
TIMEOUT = (10.0, 60.0)  # to connect, and between bytes
Parsed = TypeVar("Parsed")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huaslim"


def mirrored(url: str, mirror: str | None) -> str:
    return url if mirror is None else f"{mirror.rstrip('/')}/{url.split('://', 1)[1]}"


def fetch(url: str, parse: Callable[[Path], Parsed]) -> Parsed:
    """Parse the file at `url`. It enters the cache only once it has parsed."""
    path = cache_folder() / f"{digest(url)}-{PurePosixPath(urlsplit(url).path).name}"
    if path.exists():
        return parse(path)
    say(f"Downloading {url}")
    with atomic(path) as scratch:
        _download(url, scratch)
        try:
            return parse(scratch)
        except HuaslimError as error:
            raise HuaslimError(str(error).replace(str(scratch), url)) from None


def _download(url: str, path: Path) -> None:
    for pause in (*PAUSES, None):
        try:
            with (
                requests.get(url, stream=True, timeout=TIMEOUT) as response,
                path.open("wb") as file,
            ):
                response.raise_for_status()
                for block in response.iter_content(2**20):
                    file.write(block)
            return
        except requests.RequestException as error:
            status = getattr(error.response, "status_code", None)
            if pause is None or (status and status < 500 and status != 429):
                problem = (
                    f"HTTP {status}" if status else f"the connection failed: {type(error).__name__}"
                )
                raise HuaslimError(f"could not download {url} ({problem}).") from None
            time.sleep(pause)
