"""Tell one API's body from another's, and read it."""

import json
from collections.abc import Sequence
from typing import Any

from tokviz.errors import TokvizError
from tokviz.readers.requests.anthropic import is_anthropic, read_anthropic
from tokviz.readers.requests.conversation import Json, Request
from tokviz.readers.requests.gemini import read_gemini
from tokviz.readers.requests.openai import read_chat, read_responses
from tokviz.readers.requests.reading import EXAMPLE, as_object
from tokviz.readers.requests.sharegpt import from_sharegpt

# Whatever `read_request` takes.
RequestLike = Request | Json | Sequence[Any]

# A line of a batch holds its request under one of these: OpenAI's, Anthropic's and Gemini's.
_WRAPPERS = ("body", "params", "request", "generateContentRequest")
_ITEM_TYPES = ("function_call", "function_call_output", "reasoning")


def parse_request(source: str) -> Request:
    """The request that a JSON text holds."""
    try:
        return read_request(json.loads(source.removeprefix("\ufeff")))
    except json.JSONDecodeError as error:
        if not source.strip():
            raise TokvizError(
                f"There is no request. Give one in JSON, such as {EXAMPLE}."
            ) from None
        if error.msg == "Extra data" and source.startswith(("{", "["), error.pos):
            raise TokvizError(
                f"This holds several requests: the second starts at line {error.lineno}. "
                "Give one at a time."
            ) from None
        raise TokvizError(
            f"The request is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at').removesuffix(' starting')}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise TokvizError(f"The request is beyond what Python reads as JSON: {error}.") from error


def read_request(source: RequestLike) -> Request:
    """Read a list of messages, a whole body, or a line of a batch or of a dataset."""
    if isinstance(source, Request):
        return source
    body = _body_of(source)
    try:
        request = _read(body)
    except RecursionError as error:
        raise TokvizError("The request is nested too deeply.") from error
    model = body.get("model")
    request.model = model if isinstance(model, str) else ""
    return request


def _body_of(source: Any) -> Json:
    if isinstance(source, list | tuple):
        return {_field_for(source): list(source)}
    if not isinstance(source, dict) and not hasattr(source, "model_dump"):
        raise TokvizError(f"A request is a list of messages or a whole body, such as {EXAMPLE}.")
    body = as_object(source, "A request")
    for name in _WRAPPERS:
        if isinstance(body.get(name), dict) and not {"messages", "contents"} & body.keys():
            return body[name]
    return {"messages": [body]} if "role" in body else body


def _field_for(items: Sequence[Any]) -> str:
    """The field of a body in which a bare list of these would be."""
    for item in items:
        if hasattr(item, "parts"):
            return "contents"
        if isinstance(item, dict):
            if "parts" in item:
                return "contents"
            if "from" in item and "role" not in item:
                return "conversations"
            if item.get("type") in _ITEM_TYPES:
                return "input"
    return "messages"


def _read(body: Json) -> Request:
    if "messages" in body:
        return read_anthropic(body) if is_anthropic(body) else read_chat(body)
    if "contents" in body:
        return read_gemini(body)
    if "input" in body:
        return read_responses(body)
    rest = dict(body)
    if isinstance(body.get("conversations"), list):
        return read_chat({"messages": list(map(from_sharegpt, rest.pop("conversations"))), **rest})
    if isinstance(body.get("prompt"), list) and isinstance(body.get("completion"), list):
        return read_chat({"messages": rest.pop("prompt") + rest.pop("completion"), **rest})
    raise TokvizError(
        f'The request has no "messages", "input" or "contents". The simplest one is {EXAMPLE}.'
    )
