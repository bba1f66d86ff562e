"""Download a file whole or not at all."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.progress import Progress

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


def receive(
    url: str,
    headers: Mapping[str, str],
    progress: Progress | None,
    byte_range: tuple[int, int] | None = None,
) -> Iterator[bytes]:
    """A file as it arrives, or the `byte_range` (a start and a size) of a large one."""
    import requests
    import urllib3

    host = urlsplit(url).hostname or url
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise TokvizError("A file that this needs isn't downloaded yet, and HF_HUB_OFFLINE is set.")
    start, most = byte_range or (0, limits.TOKENIZER_FILE_BYTES)
    if byte_range:
        headers = {
            **headers,
            "Range": f"bytes={start}-{start + most - 1}",
            "Accept-Encoding": "identity",
        }
    seconds = limits.DOWNLOAD_SECONDS * max(most // limits.TOKENIZER_FILE_BYTES, 1)
    deadline, silence, received = time.monotonic() + seconds, limits.DOWNLOAD_SILENCE_SECONDS, 0
    try:
        response = requests.get(url, headers=headers, stream=True, timeout=(silence / 3, silence))
    except requests.RequestException as error:
        raise TokvizError(f"{host} can't be reached.") from error
    with response:
        if not response.ok:
            raise RefusedError(host, response.status_code, response.headers.get("X-Error-Code", ""))
        if "text/html" in response.headers.get("Content-Type", ""):
            raise TokvizError("The server sent a web page instead of the file.")
        if byte_range and response.status_code != 206:
            raise TokvizError(
                f"{host} won't send part of a file. Download the model, and name its folder."
            )
        total = int(response.headers.get("Content-Length", 0)) or None
        try:
            # read1 returns what has arrived, so a trickle can't outlast the deadline.
            while chunk := response.raw.read1(1 << 18, decode_content=True):
                received += len(chunk)
                limits.check_size("The file", max(received, total or 0), most)
                if time.monotonic() > deadline:
                    raise TokvizError(f"The download took over {seconds} seconds.")
                yield chunk
                if progress:
                    progress(received, total)
        except urllib3.exceptions.HTTPError as error:
            raise TokvizError(f"The download from {host} stalled or was cut off.") from error
    if byte_range and received < most:
        raise TokvizError(f"The file on {host} is shorter than its header says.")


def download(
    url: str,
    target: Path,
    *,
    sha256: str = "",
    headers: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> None:
    chunks, digest = receive(url, headers or {}, progress), hashlib.sha256()
    first = next(chunks, b"")  # A refusal then leaves no folder behind.
    with atomic_file(target) as file:
        for chunk in chain([first], chunks):
            digest.update(chunk)
            file.write(chunk)
        if sha256 and digest.hexdigest() != sha256:
            raise TokvizError("The downloaded file has the wrong SHA-256, so it was discarded.")
