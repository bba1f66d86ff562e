"""Download within a time limit, whole or not at all, over huggingface_hub's connection."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar
from urllib.parse import urlsplit

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.progress import Progress

Value = TypeVar("Value")

RETRIED_STATUSES = (429, 500, 502, 503, 504)
_UNREACHED = {"ConnectError", "ConnectTimeout", "ProxyError"}
_CUT_OFF = {"RequestError", "ConnectionError", "ChunkedEncodingError", "Timeout"}
_CACHE_ADVICE = "Free some space, or set TOKVIZ_CACHE to a folder that you can write to."


class RefusedError(TokvizError):
    """The server answered, but not with the file."""

    def __init__(self, host: str, status: int, code: str, reason: str) -> None:
        reason = "".join(filter(str.isprintable, " ".join(reason.split())))[:300].rstrip(".")
        super().__init__(f"{host} answered with HTTP {status}{f' ({reason})' if reason else ''}.")
        self.reason = reason  # In the server's own words.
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


def request_options() -> dict[str, Any]:
    """Retry a busy server, and fail at once on one that can't be reached."""
    silence = limits.DOWNLOAD_SILENCE_SECONDS
    return {
        "timeout": (silence / 3, silence),
        "retry_on_exceptions": (),
        "retry_on_status_codes": RETRIED_STATUSES,
    }


def _in_plain_words(error: BaseException, host: str) -> BaseException:
    """Errors are told by class name, since huggingface_hub's versions use other HTTP libraries."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, TokvizError):
        if (response := getattr(cause, "response", None)) is not None:
            code = response.headers.get("X-Error-Code", "")
            # huggingface_hub has looked for one in the body too.
            reason = response.headers.get("X-Error-Message") or getattr(cause, "server_message", "")
            return RefusedError(host, response.status_code, code, str(reason or ""))
        kinds = {kind.__name__ for kind in type(cause).__mro__}
        if "CERTIFICATE_VERIFY_FAILED" in str(cause):
            return TokvizError(
                f"{host}'s certificate isn't trusted. Set SSL_CERT_FILE to its CA's."
            )
        if kinds & _UNREACHED or "NewConnection" in str(cause):
            return TokvizError(f"{host} can't be reached.")
        if kinds & _CUT_OFF or "Consistency check failed" in str(cause):
            return TokvizError(f"The download from {host} stalled or was cut off.")
        if "FileMetadataError" in kinds:
            return TokvizError(f"{host} doesn't answer as the Hub does. Check HF_ENDPOINT.")
        cause = cause.__cause__
    return cause or error


def over_network(
    url: str,
    work: Callable[[Progress], Value],
    progress: Progress | None = None,
    size: int = 0,
) -> Value:
    """Run `work`, which talks to `url`'s host, and give up on it at the time limit.

    It runs on a thread, because huggingface_hub's retries have no limit in time. `progress` is
    still called on this one, and `work` stops at its next report once nobody is waiting.
    """
    from huggingface_hub import constants

    is_offline = os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")
    if is_offline or constants.HF_HUB_OFFLINE:
        raise TokvizError("A file that this needs isn't downloaded yet, and HF_HUB_OFFLINE is set.")
    seconds = limits.DOWNLOAD_SECONDS * max(size // limits.TOKENIZER_FILE_BYTES, 1)
    deadline, abandoned = time.monotonic() + seconds, threading.Event()
    events: SimpleQueue[tuple[str, Any]] = SimpleQueue()

    def report(done: int, total: int | None) -> None:
        if abandoned.is_set():
            raise TokvizError("The download was abandoned.")
        events.put(("progress", (done, total)))

    def run() -> None:
        try:
            events.put(("result", work(report)))
        except BaseException as error:
            events.put(("error", error))

    threading.Thread(target=run, daemon=True).start()
    try:
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                kind, value = events.get(timeout=left)
                if kind == "result":
                    return value
                if kind == "error":
                    raise _in_plain_words(value, urlsplit(url).hostname or url)
                if progress:
                    progress(*value)
        raise TokvizError(f"The download took over {seconds} seconds.")
    finally:
        abandoned.set()


@contextmanager
def _streamed(url: str, headers: dict[str, str]) -> Iterator[tuple[Any, Iterator[bytes]]]:
    from huggingface_hub import utils

    options = {"headers": headers, **request_options()}
    if hasattr(utils, "http_stream_backoff"):
        with utils.http_stream_backoff("GET", url, **options) as response:
            yield response, response.iter_bytes()
    else:  # Before version 1, huggingface_hub used requests.
        older: Any = utils.http_backoff("GET", url, stream=True, **options)
        with older:
            yield older, older.iter_content(1 << 16)


def receive(
    url: str,
    write: Callable[[bytes], object],
    *,
    headers: Callable[[], Mapping[str, str]] = dict,
    byte_range: tuple[int, int] | None = None,
    progress: Progress | None = None,
) -> int:
    """Pass a file to `write`, or its `byte_range` (a start and a size). Returns the bytes sent."""
    from huggingface_hub.utils import hf_raise_for_status

    start, most = byte_range or (0, limits.TOKENIZER_FILE_BYTES)

    def work(report: Progress) -> int:
        sent = dict(headers())
        if byte_range:
            sent |= {"Range": f"bytes={start}-{start + most - 1}", "Accept-Encoding": "identity"}
        with _streamed(url, sent) as (response, chunks):
            if byte_range and response.status_code == 416:  # The file ends before `start`.
                return 0
            hf_raise_for_status(response)
            if "text/html" in response.headers.get("Content-Type", ""):
                raise TokvizError("The server sent a web page instead of the file.")
            if byte_range and response.status_code != 206:
                raise TokvizError(
                    f"{urlsplit(url).hostname} won't send part of a file. Download the model, "
                    "and name its folder."
                )
            total, received = int(response.headers.get("Content-Length", 0)) or None, 0
            for chunk in chunks:
                received += len(chunk)
                limits.check_size("The file", max(received, total or 0), most)
                report(received, total)
                write(chunk)
            return received

    return over_network(url, work, progress, most)
