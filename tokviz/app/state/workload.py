"""Share the server's time and memory among strangers. For trusted visitors, this does nothing.

Work is done `for_visitor`, whose share of time it uses up. Within that, `heavy` jobs run one at a
time over all visitors, and only while there is memory for one.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import psutil

from tokviz import limits

# Each second, a visitor is given back this much of the time that they have used.
_SHARE_OF_TIME = 0.25
# Heavy jobs stop first, so that the pages still work.
_USED_BEFORE_HEAVY, _USED_BEFORE_ANY = 30, 60
_AT_ONCE = 8
# The largest job, a diff of the two largest vocabularies, takes about this much while it runs.
_JOB_BYTES = 750 * limits.MEGABYTE


class BusyError(Exception):
    """A refusal that holds only for now.

    It is no TokvizError, which the library may take for a fault in a file and keep in a result.
    """


class Share:
    """One visitor's use of the server's time."""

    def __init__(self) -> None:
        self._seconds, self._since = 0.0, time.monotonic()
        self.at_once = threading.BoundedSemaphore(_AT_ONCE)

    def add(self, seconds: float) -> float:
        now = time.monotonic()
        left = max(self._seconds - _SHARE_OF_TIME * (now - self._since), 0)
        self._seconds, self._since = left + seconds, now
        return self._seconds

    def check(self, most: float) -> None:
        if (excess := self.add(0) - most) > 0:
            raise BusyError(
                "You have used your share of this server's time. Try again in "
                f"{math.ceil(excess / _SHARE_OF_TIME) + 1} seconds."
            )


_share: ContextVar[Share | None] = ContextVar("share", default=None)
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
_heavy_turn = threading.Lock()
# Frees what can be made again. The module that can do so imports this one, and sets it.
make_room: Callable[[], None] = lambda: None  # noqa: E731


def _free_bytes() -> int:
    """Of the limit, by this process and those that run chat templates."""
    stated = os.environ.get("TOKVIZ_MEMORY_MB")
    free = int(stated) * limits.MEGABYTE if stated else limits.STRANGERS_MEMORY_BYTES
    for process in (psutil.Process(), *psutil.Process().children()):
        with suppress(psutil.NoSuchProcess):
            free -= process.memory_info().rss
    return free


def check_memory(needed: int = _JOB_BYTES // 3) -> None:
    if limits.serves_strangers and _free_bytes() < needed:
        make_room()
        if _free_bytes() < needed:
            raise BusyError("This server has no memory free for that now. Try again later.")


@contextmanager
def for_visitor(share: Share) -> Iterator[None]:
    if not limits.serves_strangers:
        yield
        return
    share.check(_USED_BEFORE_ANY)
    if not share.at_once.acquire(blocking=False):
        raise BusyError("Your earlier requests are still under way. Try again in a moment.")
    started, token = time.monotonic(), _share.set(share)
    try:
        yield
    finally:
        _share.reset(token)
        share.at_once.release()
        # Only a download takes longer than a job may, and that is no visitor's doing.
        share.add(min(time.monotonic() - started, limits.STRANGER_JOB_SECONDS))


@contextmanager
def heavy() -> Iterator[None]:
    """A job that may take seconds, or hundreds of megabytes. One inside another is part of it."""
    if (share := _share.get()) is None or _deadline.get() is not None:
        yield
        return
    share.check(_USED_BEFORE_HEAVY)
    if not _heavy_turn.acquire(timeout=limits.STRANGER_QUEUE_SECONDS):
        raise BusyError("The server is busy with another visitor's job. Try again in a moment.")
    token = _deadline.set(time.monotonic() + limits.STRANGER_JOB_SECONDS)
    try:
        check_memory(_JOB_BYTES)
        yield
    finally:
        _deadline.reset(token)
        _heavy_turn.release()


def check_progress() -> None:
    """Stop a heavy job that has outrun its time, or is about to fill the memory."""
    if (deadline := _deadline.get()) is None:
        return
    if time.monotonic() > deadline:
        raise BusyError(
            f"This was stopped at the server's limit of {limits.STRANGER_JOB_SECONDS} seconds. "
            "Try fewer files or tokenizers."
        )
    check_memory(_JOB_BYTES // 5)
