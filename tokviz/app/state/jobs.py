"""Run a stranger's slow job in a process of its own.

There it can be stopped at the limits of time and memory, and it holds up nobody's keys, which a
thread of this process would. The process ends with the job, so it keeps nothing of it.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, ParamSpec, TypeVar, cast

import psutil

import tokviz
from tokviz import limits
from tokviz.app.state import workload
from tokviz.errors import TokvizError

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_WATCH_SECONDS = 0.05


def run(
    function: Callable[Arguments, Value], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Value:
    """An option that is a function, such as `progress`, is called here and returns nothing."""
    if not workload.is_for_stranger():
        return function(*arguments, **options)
    callbacks: dict[str, Any] = {name: value for name, value in options.items() if callable(value)}
    plain = {name: value for name, value in options.items() if name not in callbacks}
    nested = (each if isinstance(each, list | tuple) else [each] for each in arguments)
    tokenizers = [one for each in nested for one in each if isinstance(one, tokviz.Tokenizer)]
    with workload.turn_for_a_job(), _Process() as process:
        process.send((function, arguments, plain, list(callbacks), tokenizers))
        while (reply := process.receive(tokenizers))[0] in callbacks:
            callbacks[reply[0]](*reply[1])
    if reply[0] == "raised":
        raise reply[1]
    return reply[1]


def run_on(documents: object, function: Callable[..., Value], *given: Any, **options: Any) -> Value:
    """With no `documents`, the job is on an example, and quicker than a process is to start."""
    return run(function, *given, **options) if documents else function(*given, **options)


class _Process(subprocess.Popen[bytes]):
    def __init__(self) -> None:
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        super().__init__(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | settings,
        )
        self._refusal: Exception = TokvizError("This job's process stopped before it was done.")
        threading.Thread(target=self._watch, daemon=True).start()

    def __exit__(self, *raised: Any) -> None:
        self._stop()
        with suppress(OSError):
            super().__exit__(*raised)

    def _stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self.pid).children():
                child.kill()
        self.kill()

    def _watch(self) -> None:
        deadline = time.monotonic() + limits.STRANGER_JOB_SECONDS
        while self.poll() is None:
            if time.monotonic() > deadline:
                self._refusal = workload.BusyError(
                    f"This was stopped at the server's limit of {limits.STRANGER_JOB_SECONDS} "
                    "seconds. Try less at a time, or run tokviz on your own machine."
                )
                self._stop()
            elif workload.free_bytes() < workload.RESERVE_BYTES:
                self._refusal = workload.out_of_memory()
                self._stop()
                workload.make_room()
            time.sleep(_WATCH_SECONDS)

    def send(self, job: object) -> None:
        with suppress(OSError):  # `receive` says why the process has gone.
            pickle.dump(job, pipe := cast(IO[bytes], self.stdin))
            pipe.flush()

    def receive(self, tokenizers: "list[tokviz.Tokenizer]") -> tuple[str, Any]:
        class Reader(pickle.Unpickler):
            def persistent_load(self, reference: tuple[int, str]) -> "tokviz.Tokenizer":
                ours, name = tokenizers[reference[0]], reference[1]
                return (
                    ours if name == ours.name else tokviz.Tokenizer(name, ours.engine, ours.origin)
                )

        try:
            return Reader(cast(IO[bytes], self.stdout)).load()
        except (EOFError, pickle.UnpicklingError):
            raise self._refusal from None


def _do_the_job() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    limits.lower_for_strangers()
    if hasattr(os, "nice"):
        os.nice(6)  # The visitors' keys come first.
    function, arguments, options, callbacks, tokenizers = pickle.load(sys.stdin.buffer)
    # Each is rebuilt with an engine of its own, which a renamed copy shares.
    places = {id(tokenizer.engine): place for place, tokenizer in enumerate(tokenizers)}

    class Writer(pickle.Pickler):
        def persistent_id(self, value: object) -> tuple[int, str] | None:
            """The server has these tokenizers, and must not build them again."""
            if isinstance(value, tokviz.Tokenizer) and id(value.engine) in places:
                return places[id(value.engine)], value.name
            return None

    def reply(kind: str, content: object) -> None:
        Writer(replies).dump((kind, content))
        replies.flush()

    def call_back(name: str, *given: object) -> None:
        reply(name, given)

    try:
        options |= {name: partial(call_back, name) for name in callbacks}
        reply("returned", function(*arguments, **options))
    except TokvizError as error:
        reply("raised", TokvizError(error.problem, error.remedy))
    except Exception as error:
        # For the server's log, so without its message, which may quote a visitor's text.
        stack = "".join(traceback.format_tb(error.__traceback__))
        reply("raised", RuntimeError(f"{type(error).__name__} in a job:\n{stack}"))


if __name__ == "__main__":
    _do_the_job()
