"""The records in which logs keep a request: pairs, batch lines, HAR entries, and tracers' rows."""

import base64
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tokviz.errors import TokvizError, reported_as
from tokviz.readers.requests import traces
from tokviz.readers.requests.conversation import Json, objects_in, parsed
from tokviz.readers.requests.credentials import without_credentials
from tokviz.readers.requests.usage import Usage, events_of, number, usage_in

OTHER_TRAFFIC = "Records of something other than a chat request, left out"
# The first four are those of a batch's line: OpenAI's, Anthropic's, Gemini's and Bedrock's.
_WRAPPERS = ("body", "params", "request", "modelInput", "request_body", "generateContentRequest")
_RESPONSES = ("response", "response_body", "result", "modelOutput")
_NO_CHAT = re.compile(r"embed|moderation|rerank|/audio/|/images/|count_?tokens", re.IGNORECASE)
_MODEL_IN_PATH = re.compile(r"/models?/([^/:]+)[:/]")


class OtherTrafficError(TokvizError):
    """A sound record of something else, such as a tool's span or a request for embeddings."""


class Record(NamedTuple):
    # None for a line of a batch's output, which has only the response.
    body: Json | None
    response: Any = None
    usage: Usage | None = None
    # Without its path and query, which can hold a key.
    host: str = ""
    # What joins a batch's output to its input.
    id: str = ""
    # Whether it failed, or a gateway answered it from a cache of its own.
    is_unbilled: bool = False


def _is_body(value: Any) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(traces.TURN_FIELDS)


def _wrapped(item: Json) -> tuple[Any, str] | None:
    """The body inside, and the address that it was sent to."""
    for name in _WRAPPERS:
        inner = item.get(name)
        inner = parsed(inner) if isinstance(inner, str) and inner.startswith("{") else inner
        if not isinstance(inner, dict):
            continue
        url = str(inner.get("url") or item.get("url") or "")
        if _is_body(inner):
            return inner, url
        if deeper := _wrapped(inner):
            return deeper[0], deeper[1] or url
        if "url" in inner and "method" in inner:  # HAR's.
            posted = inner.get("postData")
            return parsed(str(posted.get("text"))) if isinstance(posted, dict) else None, url
    return None


def _response(item: Json) -> Any:
    response = next(filter(None, map(item.get, _RESPONSES)), None)
    content = response.get("content") if isinstance(response, dict) else None
    if not isinstance(content, dict) or "text" not in content:
        return response
    if content.get("encoding") != "base64":  # HAR's.
        return content["text"]
    with reported_as("The response isn't the base64 that it says it is."):
        return base64.b64decode(content["text"]).decode(errors="replace")


def _is_for_a_chat(body: Json, path: str) -> bool:
    if _NO_CHAT.search(path) or ("input" in body and _NO_CHAT.search(str(body.get("model")))):
        return False
    # A browser's capture has other sites' requests too, and many of those have an "input".
    is_unmistakable = not body.keys().isdisjoint(("model", "messages", "contents"))
    return is_unmistakable or not path or "responses" in path


def _has_failed(item: Json) -> bool:
    return number(item.get("response"), "status", "status_code") >= 400


def _record(body: Any, url: str, response: Any, usage: Usage | None, id_: Any = "") -> Record:
    with reported_as("The request's address isn't a URL."):
        address = urlsplit(url)
    if isinstance(body, str) and body.startswith("{") and '"messages"' in body:
        raise TokvizError("The request's body isn't whole JSON. The log may have cut it short.")
    if not _is_body(body) or not _is_for_a_chat(body, address.path):
        raise OtherTrafficError("This is a request, but not one to a chat model.")
    body = without_credentials(body)
    if not body.get("model"):
        named = [match[1]] if (match := _MODEL_IN_PATH.search(address.path)) else []
        events = objects_in(events_of(response))
        named += [event.get("model") or event.get("modelVersion") for event in events]
        body |= {"model": model} if (model := next(filter(None, named), None)) else {}
    host = f"{address.scheme}://{address.hostname}" if address.hostname else ""
    return Record(body, response, usage or usage_in(response), host, str(id_ or ""))


def record_of(item: Json) -> Record | None:
    """None for what is no more than a body, or is a dataset's row."""
    if read := traces.reader_of(item):
        if (found := read(item)) is None:
            raise OtherTrafficError("This is a trace's record, but not one of a chat model's call.")
        record = _record(found.body, found.url, found.response, found.usage)
        return record._replace(usage=None, is_unbilled=True) if found.is_unbilled else record
    id_ = item.get("custom_id") or item.get("key")
    if "messages" in item or "contents" in item or ("input" in item and "model" in item):
        beside = [name for name in (*_RESPONSES, "usage") if isinstance(item.get(name), dict)]
        usage = usage_in([item[name] for name in beside])
        if not usage and not any("choices" in item[name] for name in beside):
            return None
        body = {name: value for name, value in item.items() if name not in beside}
        return _record(body, str(item.get("url") or ""), _response(item), usage)
    if wrapped := _wrapped(item):
        response = _response(item)
        record = _record(*wrapped, response, usage_in(response) or usage_in(item.get("usage")), id_)
        return record._replace(is_unbilled=_has_failed(item))
    if id_ and any(isinstance(item.get(name), dict) for name in (*_RESPONSES, "error")):
        usage = usage_in(response := _response(item))
        # Many a dataset has a "key" and a "result".
        if usage or "custom_id" in item or item.keys() <= {"key", "response", "error"}:
            return Record(None, response, usage, id=str(id_))
    return None


def as_record(item: Json) -> Record:
    """A record of a log, where a bare body is one too."""
    if record := record_of(item):
        return record
    if "role" in item:
        raise TokvizError("This is one message, and not a whole request.")
    return _record(item, "", None, None) if _is_body(item) else Record(item)


def is_record(item: Any) -> bool:
    try:
        return isinstance(item, dict) and (
            _collected(item) is not None or record_of(item) is not None
        )
    except TokvizError:
        return True


def _collected(value: Json) -> list[Any] | None:
    har = value.get("log")
    if isinstance(har, dict) and isinstance(har.get("entries"), list):
        return har["entries"]
    for name in ("data", "requests"):  # A page of Langfuse's API, and a batch for Anthropic's.
        if isinstance(rows := value.get(name), list) and rows and is_record(rows[0]):
            return rows
    return traces.spans_in(value)


def items_in(value: Any) -> Iterator[Any]:
    """The records of a HAR file, a trace's export or an array. A list of messages is one."""
    if isinstance(value, dict) and (items := _collected(value)) is not None:
        yield from items
    elif isinstance(value, list) and any(map(_is_whole, value)):
        for item in value:
            yield from items_in(item)
    else:
        yield value


def _is_whole(item: Any) -> bool:
    if isinstance(item, list):
        return bool(item) and isinstance(item[0], dict) and "role" in item[0]
    is_turn = isinstance(item, dict) and ("role" in item or "call_id" in item)
    return not is_turn and (_is_body(item) or is_record(item))
