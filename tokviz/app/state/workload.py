"""Share the server's time and memory among strangers. Trusted visitors are never refused.

Work is done `for_visitor`, whose share of time it uses up. Within that, each kind of slow work
waits its turn, and starts only if there is memory for it.
"""

import math
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from weakref import WeakValueDictionary

import psutil

from tokviz import limits

# Each second, a visitor is given back this much of the time that they have used.
_SHARE_OF_TIME = 0.25
# Slow work stops first, so that the pages still answer.
_USED_BEFORE_SLOW, _USED_BEFORE_ANY = 30, 60
_AT_ONCE = 8
# For the other visitors' texts, and for the tables that a tokenizer builds on first use.
RESERVE_BYTES = 150 * limits.MEGABYTE
OWN_MACHINE = "For more, run tokviz on your own machine."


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
# Frees what can be made again. The module that can do so imports this one, and sets it.
make_room: Callable[[], None] = lambda: None  # noqa: E731


def is_for_stranger() -> bool:
    return _share.get() is not None


@lru_cache(1)
def _processes(second: int) -> list[psutil.Process]:
    """Finding them takes milliseconds, so it is done once in each `second`."""
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def free_bytes() -> int:
    """Of the limit, by this process and those that it has started."""
    free = limits.STRANGERS_MEMORY_BYTES
    for process in _processes(int(time.monotonic())):
        with suppress(psutil.NoSuchProcess):
            free -= process.memory_info().rss
    return free


def out_of_memory() -> BusyError:
    return BusyError("This server has no memory free for that now. Try again later.")


def check_memory(needed: int = RESERVE_BYTES) -> None:
    if limits.serves_strangers and free_bytes() < needed:
        make_room()
        if free_bytes() < needed:
            raise out_of_memory()


@contextmanager
def for_visitor(share: Share) -> Iterator[None]:
    if not limits.serves_strangers:
        yield
        return
    share.check(_USED_BEFORE_ANY)
    if not share.at_once.acquire(blocking=False):
        raise BusyError("Your earlier requests are still under way. Try again in a moment.")
    # By the clock, a visitor would also pay for downloads, and for waiting on a crowded server.
    started, token = time.thread_time(), _share.set(share)
    try:
        yield
    finally:
        _share.reset(token)
        share.at_once.release()
        share.add(time.thread_time() - started)


_under_way: "WeakValueDictionary[Hashable, threading.RLock]" = WeakValueDictionary()
_finding = threading.Lock()


@contextmanager
def one_at_a_time(work: Hashable) -> Iterator[None]:
    """Wait for whoever is doing this same work. A stranger waits for as long as a job can take."""
    with _finding:
        lock = _under_way.setdefault(work, threading.RLock())
    longest = limits.STRANGER_QUEUE_SECONDS + limits.STRANGER_JOB_SECONDS
    if not lock.acquire(timeout=longest if is_for_stranger() else -1):
        raise BusyError("The server is still working on this. Try again in a moment.")
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _turn(lock: "threading.RLock", megabytes: int, rate: int) -> Iterator[None]:
    """Each second of it adds `rate` seconds to the visitor's own."""
    if (share := _share.get()) is None:
        yield
        return
    if rate:  # No page answers without its tokenizer.
        share.check(_USED_BEFORE_SLOW)
    if not lock.acquire(timeout=limits.STRANGER_QUEUE_SECONDS):
        raise BusyError("The server is busy with another visitor's job. Try again in a moment.")
    started = time.monotonic()
    try:
        check_memory(RESERVE_BYTES + megabytes * limits.MEGABYTE)
        yield
    finally:
        lock.release()
        share.add(rate * (time.monotonic() - started))


_in_this_process, _in_another, _own_templates = (threading.RLock() for _ in range(3))


def turn_to_load() -> AbstractContextManager[None]:
    """For one of the server's tokenizers, of which the largest takes 400 MB."""
    return _turn(_in_this_process, 400, rate=0)


def turn_to_work() -> AbstractContextManager[None]:
    """For a second of work in this process. It slows everyone's keys, so it counts fivefold."""
    return _turn(_in_this_process, 250, rate=4)


@contextmanager
def turn_for_a_job() -> Iterator[None]:
    """For a job in a process of its own, which is stopped if it needs more than is free."""
    # A click starts the page again, while the run before may still have the turn.
    with one_at_a_time(_share.get()), _turn(_in_another, 400, rate=1):
        yield


def turn_for_own_template() -> AbstractContextManager[None]:
    """It may run to the limit on every key, so it leaves a process free for the server's."""
    return _turn(_own_templates, 0, rate=1)
