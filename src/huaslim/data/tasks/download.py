"""Fetching a public file, with nothing bad left in the cache."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

from huaslim.core.files import cache_folder, digest
from huaslim.core.messages import HuaslimError

HUB = "https://huggingface.co"
RETRIES = 3
TIMEOUT = (10.0, 60.0)  # to connect, and between bytes
_BUSY = (429, 500, 502, 503, 504)
Parsed = TypeVar("Parsed")


def _hub() -> str:
    return os.environ.get("HF_ENDPOINT", HUB).rstrip("/")


def address(url: str, mirror: str | None) -> str:
    if mirror:
        return f"{mirror.rstrip('/')}/{url.split('://', 1)[1]}"
    return _hub() + url.removeprefix(HUB) if url.startswith(HUB) else url


def _response(url: str) -> Any:
    """A busy server is asked again, after the pause that it names. Only the Hub gets its token."""
    import requests
    from huggingface_hub import get_token
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        RETRIES, connect=0, status_forcelist=_BUSY, backoff_factor=1, raise_on_status=False
    )
    session = requests.Session()
    token = url.startswith(f"{_hub()}/") and get_token()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    response = session.get(url, headers=headers, stream=True, timeout=TIMEOUT)
    if not response.ok or response.headers.get("Content-Type", "").startswith("text/html"):
        response.close()
        cause = (
            "a web page came in place of the file"
            if response.ok
            else f"HTTP {response.status_code}"
        )
        raise HuaslimError(f"could not download {url} ({cause}).")
    return response


@contextmanager
def _connecting(url: str) -> Iterator[None]:
    import requests

    try:
        yield
    except requests.RequestException as error:
        cause = f"the connection failed: {type(error).__name__}"
        raise HuaslimError(f"could not download {url} ({cause}).") from None


def _download(url: str, path: str, _: Any) -> None:
    with _response(url) as response, Path(path).open("wb") as file:
        file.writelines(response.iter_content(2**20))


def fetch(url: str, parse: Callable[[Path], Parsed], checksum: str | None = None) -> Parsed:
    """Parse the file at `url`. It stays in the cache only if it parses."""
    import pooch

    path = _cached(url)
    cache = pooch.Pooch(
        path.parent, "", {path.name: checksum}, {path.name: url}, retry_if_failed=RETRIES - 1
    )
    try:
        with _connecting(url):
            cache.fetch(path.name, downloader=_download)
    except ValueError:
        raise HuaslimError(f"the file at {url} has changed: its checksum differs.") from None
    try:
        return parse(path)
    except HuaslimError as error:
        path.unlink()
        raise HuaslimError(str(error).replace(str(path), url)) from None


def lines_of(blob: str, path: Path) -> list[str]:
    """Of a file that git knows by this id."""
    content = path.read_bytes()
    if hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() != blob:
        raise HuaslimError(f"the file at {path} has changed: its checksum differs.")
    return [line.decode() for line in content.splitlines()]  # a text may hold U+2028


def check_reachable(url: str) -> None:
    """Reads only the answer's headers. A file in the cache needs no network."""
    if not _cached(url).exists():
        with _connecting(url):
            _response(url).close()


def _cached(url: str) -> Path:
    return cache_folder() / f"{digest(url)}-{PurePosixPath(urlsplit(url).path).name}"
