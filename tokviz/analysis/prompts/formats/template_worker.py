"""The program that runs chat templates. It is started by path, and imports nothing of tokviz.

A template is a stranger's code. Jinja's sandbox keeps it from the machine, but not from looping
or filling the memory, and only a process can be stopped in the middle of that.
"""

import faulthandler
import marshal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO


def send(stream: BinaryIO, value: Any) -> None:
    data = marshal.dumps(value)
    stream.write(len(data).to_bytes(8) + data)
    stream.flush()


def receive(stream: BinaryIO) -> Any:
    """Raises EOFError once the other side has gone."""
    return marshal.loads(stream.read(int.from_bytes(stream.read(8))))


def _environment() -> Any:
    """transformers' own, with its filters, globals and tags."""
    from transformers.utils.chat_template_utils import _compile_jinja_template

    return _compile_jinja_template("").environment


def _render(template: Any, variables: dict[str, Any], most_bytes: int) -> Any:
    """The text, and the spans of its `{% generation %}` blocks. None if it is too long."""
    blocks, spans, size = [], [], 0
    latest: list[tuple[int, int]] = []
    # Given the blocks so far, the tracker would join them all again for each span. Given none
    # at all, transformers 4 would take it to be switched off.
    with template.environment.activate_tracker([""], latest):
        for block in template.generate(variables):
            if latest:
                spans += [(size + start, size + end) for start, end in latest]
                latest.clear()
            blocks.append(block)
            size += len(block)
            if size > most_bytes:
                return None
    text = "".join(blocks)
    if 4 * size > most_bytes and len(text.encode(errors="replace")) > most_bytes:
        return None
    return text, spans


def _outcome(work: Any, *arguments: Any) -> Any:
    """The result, None if that is too large, or a string that says why it failed."""
    try:
        return work(*arguments)
    except MemoryError:
        return None
    except Exception as error:
        return str(error)[:1000] or type(error).__name__


def _answers(
    environment: Any, source: str | bytes, rows: list[Any], most_bytes: int
) -> Iterator[Any]:
    """Compile a template's source, or render its code. The caller keeps that, and this nothing."""
    if isinstance(source, str):
        yield _outcome(lambda: marshal.dumps(environment.compile(source)))
        return
    template = environment.template_class.from_code(
        environment, marshal.loads(source), dict(environment.globals)
    )
    for variables in rows:
        yield _outcome(_render, template, variables, most_bytes)


def _in_time(answers: Iterator[Any], seconds: float) -> list[Any]:
    """End the process if one answer takes longer than `seconds`."""
    # This timer runs outside the interpreter, so it also ends one long multiplication.
    faulthandler.dump_traceback_later(seconds, exit=True)
    found, set_at = [], time.monotonic()
    for answer in answers:
        found.append(answer)
        # Setting it takes as long as a short rendering.
        if time.monotonic() - set_at > seconds / 100:
            faulthandler.dump_traceback_later(seconds, exit=True)
            set_at = time.monotonic()
    faulthandler.cancel_dump_traceback_later()
    return found


def main(memory_bytes: int) -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    environment = _environment()
    # Windows has no such limit, and macOS may refuse it.
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    send(replies, "ready")
    with suppress(EOFError):
        while True:
            seconds, *job = receive(requests)
            send(replies, _in_time(_answers(environment, *job), seconds))
            del job


if __name__ == "__main__":
    main(int(sys.argv[1]))
