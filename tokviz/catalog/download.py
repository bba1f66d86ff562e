"""Download a file whole or not at all."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import urlsplit

from tokviz import limits
from tokviz.errors import TokvizError

if TYPE_CHECKING:
    import requests

# Called with the bytes received so far, and the total if the server gave one.
Progress = Callable[[int, int | None], None]

_CACHE_ADVICE = "Free some space, or set TOKVIZ_CACHE to a folder that you can write to."


class RefusedError(TokvizError):
    """The server answered, but not with the file."""

    def __init__(self, host: str, status: int, code: str) -> None:
        super().__init__(f"{host} answered with HTTP {status}.")
        self.status = status
        self.code = code  # The Hub's own name for the error.


@contextmanager
def atomic_file(target: Path, way_out: str = _CACHE_ADVICE) -> Iterator[IO[bytes]]:
    """A file that takes `target`'s place only once it is complete."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
            partial = Path(folder, target.name)
            with partial.open("wb") as file:
                yield file
            partial.replace(target)
    except OSError as error:
        raise TokvizError(f"Can't write to {target.parent}: {error.strerror}. {way_out}") from error


@contextmanager
def open_url(url: str, headers: Mapping[str, str] | None = None) -> Iterator["requests.Response"]:
    """A streaming response. Network failures, during reading too, become a `TokvizError`."""
    import requests
    import urllib3

    host = urlsplit(url).hostname or url
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise TokvizError("It isn't downloaded yet, and HF_HUB_OFFLINE is set.")
    silence = limits.DOWNLOAD_SILENCE_SECONDS
    try:
        response = requests.get(url, headers=headers, stream=True, timeout=(silence / 3, silence))
    except requests.RequestException as error:
        raise TokvizError(f"{host} can't be reached.") from error
    with response:
        if not response.ok:
            raise RefusedError(host, response.status_code, response.headers.get("X-Error-Code", ""))
        try:
            yield response
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise TokvizError(f"The download from {host} stalled or was cut off.") from error


def download(
    url: str,
    target: Path,
    *,
    sha256: str = "",
    headers: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> None:
    deadline = time.monotonic() + limits.DOWNLOAD_SECONDS
    digest, received = hashlib.sha256(), 0
    with open_url(url, headers) as response, atomic_file(target) as file:
        if "text/html" in response.headers.get("Content-Type", ""):
            raise TokvizError("The server sent a web page instead of the file.")
        total = int(response.headers.get("Content-Length", 0)) or None
        # read1 returns what has arrived, so a trickle can't outlast the deadline.
        while chunk := response.raw.read1(1 << 18, decode_content=True):
            received += len(chunk)
            limits.check_size("The file", max(received, total or 0), limits.TOKENIZER_FILE_BYTES)
            if time.monotonic() > deadline:
                raise TokvizError(f"The download took over {limits.DOWNLOAD_SECONDS} seconds.")
            digest.update(chunk)
            file.write(chunk)
            if progress:
                progress(received, total)
        if sha256 and digest.hexdigest() != sha256:
            raise TokvizError("The downloaded file has the wrong SHA-256, so it was discarded.")
