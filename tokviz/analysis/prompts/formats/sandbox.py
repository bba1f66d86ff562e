"""Run a chat template within limits on its time and output, from any thread."""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import nullcontext, suppress
from typing import Any, BinaryIO, cast

from tokviz import limits
from tokviz.analysis.prompts.formats import template_worker
from tokviz.analysis.prompts.formats.base import Span
from tokviz.errors import TokvizError, reported_as
from tokviz.readers.requests.conversation import Json
from tokviz.readers.requests.reading import as_json

_KEPT_WORKERS = 3


def out_of_time() -> TokvizError:
    return TokvizError(
        f"The chat template was stopped at the limit of {limits.TEMPLATE_SECONDS:g} seconds."
    )


class _Worker:
    def __init__(self) -> None:
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        with reported_as("The process that runs chat templates didn't start."):
            self.process = subprocess.Popen(
                [sys.executable, "-P", template_worker.__file__, str(limits.TEMPLATE_MEMORY_BYTES)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | settings,
            )
        self.requests = cast(BinaryIO, self.process.stdin)
        self.replies = cast(BinaryIO, self.process.stdout)
        self._is_ready = False

    def ask(self, *job: Any) -> list[Any]:
        if not self._is_ready:
            with reported_as("Chat templates need transformers and jinja2, which didn't load."):
                self._is_ready = template_worker.receive(self.replies) == "ready"
        try:
            template_worker.send(self.requests, (limits.TEMPLATE_SECONDS, *job))
            return template_worker.receive(self.replies)
        except (EOFError, OSError):
            raise out_of_time() from None

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:
            pass


_idle: list[_Worker] = []
_for_strangers = threading.Semaphore(limits.STRANGERS_TEMPLATES)


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def _free_worker() -> _Worker:
    with suppress(IndexError):
        while (worker := _idle.pop()).process.poll() is not None:
            worker.stop()
        return worker
    return _Worker()


def start_worker() -> None:
    """Have one ready. It takes 0.5 s to start, which the caller can spend on other work."""
    if not _idle:
        # Whatever stops it is reported when a template needs it.
        with suppress(TokvizError):
            _idle.append(_Worker())


def _ask(source: str | bytes, rows: list[Json]) -> list[Any]:
    with _for_strangers if limits.serves_strangers else nullcontext():
        worker = _free_worker()
        try:
            answer = worker.ask(source, rows, limits.TEMPLATE_OUTPUT_BYTES)
        except BaseException:
            worker.stop()
            raise
        if len(_idle) < _KEPT_WORKERS:
            _idle.append(worker)
        else:
            worker.stop()
    limit = f"{limits.TEMPLATE_OUTPUT_BYTES / limits.MEGABYTE:g} MB"
    return [each or f"Its output is over the limit of {limit}" for each in answer]


class Template:
    def __init__(self, source: str) -> None:
        (self._code,) = _ask(source, [])
        if isinstance(self._code, str):
            raise TokvizError(f"The chat template is not valid Jinja. ({self._code})")

    def render(self, rows: list[Json]) -> list[tuple[str, list[Span]] | str]:
        """For each set of variables, the text and its generated spans, or the reason it failed."""
        try:
            return _ask(self._code, rows)
        except ValueError:
            # marshal takes no subclass of str or dict, such as an enum or an OrderedDict.
            return _ask(self._code, json.loads(as_json(rows)))
