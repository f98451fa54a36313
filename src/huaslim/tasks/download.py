"""Fetching a public file, with nothing bad left in the cache."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import urlsplit

from huaslim.core.errors import HuaslimError
from huaslim.core.files import cache_folder, digest

RETRIES = 2
TIMEOUT = (10.0, 60.0)  # to connect, and between bytes
Parsed = TypeVar("Parsed")


def mirrored(url: str, mirror: str | None) -> str:
    return url if mirror is None else f"{mirror.rstrip('/')}/{url.split('://', 1)[1]}"


def fetch(url: str, parse: Callable[[Path], Parsed]) -> Parsed:
    """Parse the file at `url`. It stays in the cache only if it parses."""
    import pooch
    import requests

    name = f"{digest(url)}-{PurePosixPath(urlsplit(url).path).name}"
    cache = pooch.Pooch(cache_folder(), "", {name: None}, {name: url}, retry_if_failed=RETRIES)
    try:
        path = Path(cache.fetch(name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT)))
    except requests.RequestException as error:
        status = getattr(error.response, "status_code", None)
        problem = f"HTTP {status}" if status else f"the connection failed: {type(error).__name__}"
        raise HuaslimError(f"could not download {url} ({problem}).") from None
    try:
        return parse(path)
    except HuaslimError as error:
        path.unlink()
        raise HuaslimError(str(error).replace(str(path), url)) from None
