"""The one exception that callers need to catch."""

from collections.abc import Iterator
from contextlib import contextmanager


class TokvizError(Exception):
    """An expected failure. Its message names the cause and the way out."""


@contextmanager
def reported_as(problem: str) -> Iterator[None]:
    """Turn whatever another library raises into a `TokvizError` that starts with `problem`."""
    try:
        yield
    except BaseException as error:
        # A Rust panic is not an Exception, and its class can't be imported.
        is_failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, TokvizError) or not is_failure:
            raise
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise TokvizError(f"{problem} ({detail})") from error
