"""Fetching a public file, with nothing bad left in the cache."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

from huaslim.core.files import cache_folder, digest
from huaslim.core.messages import HuaslimError

RETRIES = 2
TIMEOUT = (10.0, 60.0)  # to connect, and between bytes
Parsed = TypeVar("Parsed")


def mirrored(url: str, mirror: str | None) -> str:
    return url if mirror is None else f"{mirror.rstrip('/')}/{url.split('://', 1)[1]}"


def fetch(url: str, parse: Callable[[Path], Parsed], checksum: str | None = None) -> Parsed:
    """Parse the file at `url`. It stays in the cache only if it parses."""
    import pooch
    import requests

    path = _cached(url)
    cache = pooch.Pooch(
        path.parent, "", {path.name: checksum}, {path.name: url}, retry_if_failed=RETRIES
    )
    check_reachable(url)
    try:
        cache.fetch(path.name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
    except requests.RequestException as error:
        raise _failure(url, error) from None
    except ValueError:
        raise HuaslimError(f"the file at {url} has changed: its checksum differs.") from None
    try:
        return parse(path)
    except HuaslimError as error:
        path.unlink()
        raise HuaslimError(str(error).replace(str(path), url)) from None


def check_reachable(url: str) -> None:
    """Reads only the answer's headers. A file in the cache needs no network."""
    import requests

    if _cached(url).exists():
        return
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT[0]) as response:
            response.raise_for_status()
    except requests.RequestException as error:
        raise _failure(url, error) from None
    if response.headers.get("Content-Type", "").startswith("text/html"):
        raise HuaslimError(f"could not download {url} (a web page came in place of the file).")


def _cached(url: str) -> Path:
    return cache_folder() / f"{digest(url)}-{PurePosixPath(urlsplit(url).path).name}"


def _failure(url: str, error: Any) -> HuaslimError:
    status = getattr(error.response, "status_code", None)
    problem = f"HTTP {status}" if status else f"the connection failed: {type(error).__name__}"
    return HuaslimError(f"could not download {url} ({problem}).")
