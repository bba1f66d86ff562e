"""What was read from earlier requests of a log, most of which the next one repeats."""

from typing import Any, NamedTuple

import msgspec

from tokviz.readers.requests.conversation import Json, Request

# Of JSON. Past this it starts afresh, which costs one more reading of each open conversation.
_MOST_BYTES = 50_000_000
_encode = msgspec.json.Encoder().encode


class Opened(NamedTuple):
    """An object of a body, the fields of it that nobody has asked for, and its message."""

    source: Json
    unread: set[str]
    number: int


class Fragment(NamedTuple):
    """All that reading some of a body's messages or tools adds to a request."""

    request: Request
    unread: list[Opened]
    deferred: set[str]
    loaded: set[str]
    # Whether it has nothing but messages.
    is_plain: bool


def fingerprint(value: Any) -> tuple[int, int] | None:
    """The hash and the size of a value's JSON, or None if it has none."""
    try:
        written = _encode(value)
    except (msgspec.EncodeError, TypeError, ValueError, RecursionError):
        return None
    return hash(written), len(written)


class RequestMemory:
    def __init__(self) -> None:
        self.fragments: dict[Any, Fragment] = {}
        self._size = 0

    def keep(self, key: Any, size: int, fragment: Fragment) -> None:
        self._size += size
        if self._size > _MOST_BYTES:
            self.fragments.clear()
            self._size = size
        self.fragments[key] = fragment
