"""Tell one API's body from another's, and read it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from tokviz.errors import TokvizError
from tokviz.readers.requests.anthropic import is_anthropic, read_anthropic
from tokviz.readers.requests.cells import plain
from tokviz.readers.requests.conversation import Json, Request
from tokviz.readers.requests.credentials import only_prompt
from tokviz.readers.requests.gemini import read_gemini
from tokviz.readers.requests.memory import RequestMemory
from tokviz.readers.requests.openai import read_chat, read_responses
from tokviz.readers.requests.pasted import is_request, value_of
from tokviz.readers.requests.reading import EXAMPLE, as_object
from tokviz.readers.requests.records import (
    OtherTrafficError,
    Record,
    as_record,
    items_in,
    record_of,
)
from tokviz.readers.requests.rows import PLAIN_PAIR, Shape, field_for, shape_of_row

# Whatever `read_request` takes.
RequestLike = Request | Json | Sequence[Any]

_LIST_OF_MESSAGES = Shape("conversations", "messages")


def parse_request(source: str) -> Request:
    """The request that a text holds: in JSON, as Python prints it, or in a curl command."""
    return _read_value(value_of(source))


def read_request(source: RequestLike) -> Request:
    """Read a list of messages, a whole body, a log's record or a dataset's row."""
    if isinstance(source, Request):
        return source
    return (
        parse_request(source)
        if isinstance(source, str) and is_request(source)
        else _read_value(source)
    )


def _read_value(value: Any) -> Request:
    try:
        return read_body(as_body(_only_request(value)))
    except RecursionError as error:
        raise TokvizError("The request is nested too deeply.") from error


def _only_request(value: Any) -> Any:
    """Out of its record, and from among any other traffic that was captured with it."""
    found = []
    for item in items_in(value):
        with suppress(OtherTrafficError):
            record = record_of(item) if isinstance(item, dict) else None
            if record is None or record.body:
                found.append(record.body if record else item)
    if len(found) > 1:
        raise TokvizError(
            f"This holds several requests, {len(found):,} in all. To count them, give it as a log: "
            "to request_log, to `tokviz chat -i`, or in the Log view."
        )
    if not found:
        raise TokvizError("This holds responses or other traffic, but no request to a chat model.")
    return found[0]


def as_body(source: Any) -> Json:
    """An API's own body, for any way of giving a conversation."""
    if hasattr(source, "tolist"):  # A cell of a frame that came from Parquet.
        source = plain(source)
    if isinstance(source, list | tuple):
        return _LIST_OF_MESSAGES.body({"messages": source}) if source else {"messages": source}
    if not isinstance(source, dict) and not hasattr(source, "model_dump"):
        raise TokvizError(f"A request is a list of messages or a whole body, such as {EXAMPLE}.")
    body = as_object(source, "A request")
    if "role" in body and ("content" in body or "parts" in body or not shape_of_row(body)):
        return {field_for([body]): [body]}
    return shape.body(body) if (shape := shape_of_row(body)) else body


def read_body(body: Json, memory: RequestMemory | None = None) -> Request:
    """With a `memory`, what earlier requests had too isn't read again."""
    if isinstance(pair := body.get(PLAIN_PAIR), list) and list(map(type, pair)) == [str, str]:
        request = read_body({name: body[name] for name in body if name != PLAIN_PAIR}, memory)
        request.plain_pair = pair[0], pair[1]
        return request
    if "messages" in body:
        request = (read_anthropic if is_anthropic(body) else read_chat)(body, memory)
    elif "contents" in body:
        request = read_gemini(body, memory)
    elif "input" in body:
        request = read_responses(body, memory)
    else:
        raise TokvizError(
            f'The request has no "messages", "input" or "contents". The simplest one is {EXAMPLE}.'
        )
    model = body.get("model")
    request.model = model if isinstance(model, str) else ""
    return request


def to_show(body: Json) -> Json:
    """A log's request, without anything that can hold a key."""
    return only_prompt(body, read_body(body))


def _read_record(item: Any) -> Record | TokvizError:
    try:
        record = as_record(item if isinstance(item, dict) else as_body(item))
        return record._replace(body=record.body and as_body(record.body))
    except TokvizError as error:
        return error.with_traceback(None)
    except RecursionError:
        return TokvizError("The record is nested too deeply.")


def records_in(value: Any) -> Iterator[tuple[str, Record | TokvizError]]:
    """Each record of a log's row, with an API's own body. Several are named, as "record 2"."""
    records = list(map(_read_record, items_in(value)))
    for number, record in enumerate(records, 1):
        yield f"record {number:,}" if len(records) > 1 else "", record
