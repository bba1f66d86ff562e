"""A model's call as LiteLLM, Langfuse and OpenTelemetry record it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Json, objects_in, parsed
from tokviz.readers.requests.rows import field_for
from tokviz.readers.requests.usage import Usage, number, usage_in

_LANGFUSE_TYPES = (
    *("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR"),
    *("EMBEDDING", "GUARDRAIL"),
)
# A dataset's rows can have a "type" or "attributes" too, but none of these.
_OF_A_TRACE = {"spanId", "span_id", "traceId", "trace_id", "parent_id", "timeUnixNano"}
_OF_A_GENERATION = {"provided_model_name", "providedModelName", "usage_details", "usageDetails"}
TURN_FIELDS = ("messages", "contents", "input")
_REDACTED = [{"role": "user", "content": "redacted-by-litellm"}]
_MESSAGES, _TOOLS = "gen_ai.input.messages", "gen_ai.tool.definitions"
# An agent's own span repeats the messages of the calls inside it.
_CHAT_OPERATIONS = (None, "chat", "generate_content", "text_completion")
# A client's own settings, which never leave it.
_OF_THE_CLIENT = ("max_retries", "num_retries", "extra_body", "extra_query", "custom_llm_provider")


class Traced(NamedTuple):
    body: Json
    response: Any
    usage: Usage | None
    url: str = ""
    is_unbilled: bool = False


def _value(given: Any, what: str) -> Any:
    """Tracers keep a list or an object as JSON text, and may cut that short."""
    if not isinstance(given, str) or not given.lstrip().startswith(("[", "{")):
        return given
    if (found := parsed(given)) is given and given.lstrip()[1:].lstrip().startswith(("{", '"')):
        raise TokvizError(f"Its {what} isn't whole JSON. The tracer may have cut it short.")
    return found


def _object(given: Any, what: str) -> Json:
    return found if isinstance(found := _value(given, what), dict) else {}


def _is_definition(turn: Any) -> bool:
    """Langfuse's handler for LangChain appends each tool to the messages, like a result."""
    if not isinstance(turn, dict) or turn.get("role") != "tool" or turn.get("tool_call_id"):
        return False
    content = turn.get("content")
    return isinstance(content, dict) and ("function" in content or "input_schema" in content)


def _body(model: Any, said: Any, settings: Json, field: str) -> Json:
    """`said`, from that `field`, is a whole body, its list of messages, or one text."""
    if not said or (isinstance(said, dict) and said.keys().isdisjoint((*TURN_FIELDS, "role"))):
        raise TokvizError(f'It records a call, but has no messages under "{field}".')
    if isinstance(said, str):
        said = [{"role": "user", "content": said}]
    if isinstance(said, dict) and "role" not in said:
        body = said
    else:
        turns = said if isinstance(said, list) else [said]
        tools = [turn["content"] for turn in turns if _is_definition(turn)]
        turns = [turn for turn in turns if not _is_definition(turn)] if tools else turns
        body = {field_for(turns): turns} | ({"tools": tools} if tools else {})
    settings = settings | _object(settings.get("extra_body"), '"extra_body"')
    given = {name: value for name, value in settings.items() if name not in _OF_THE_CLIENT}
    return ({"model": model} if model else {}) | given | body


def _of_litellm(item: Json) -> Traced | None:
    kind = str(item.get("call_type") or "completion")
    if not any(
        word in kind for word in ("completion", "responses", "messages", "generate_content")
    ):
        return None
    settings = _object(item.get("model_parameters"), '"model_parameters"')
    said = _value(item["messages"], '"messages"')
    if said == _REDACTED:
        raise TokvizError("LiteLLM has redacted its messages.")
    if not said:  # The proxy's table of spending has the body here.
        said = _object(item.get("proxy_server_request"), '"proxy_server_request"')
    elif "responses" in kind:  # It logs the input as messages, beside that API's own settings.
        said = {"input": said}
    response, tokens = item.get("response"), number(item, "prompt_tokens")
    usage = usage_in(response) or (Usage(tokens) if tokens else None)
    body = _body(item.get("model"), said, settings, "messages")
    # A reply from LiteLLM's own cache repeats the usage of the call that was billed.
    is_unbilled = item.get("cache_hit") in (True, "True") or item.get("status") == "failure"
    url = str(item.get("api_base") or "")
    return Traced(body, response, usage, url, is_unbilled)


def _langfuse_usage(details: Json) -> Usage | None:
    """Each sort of input has a count of its own, unless the total shows that "input" has all."""
    inputs = {name: number(details, name) for name in details if "input" in name}
    outputs = sum(number(details, name) for name in details if "output" in name)
    cached = sum(n for name, n in inputs.items() if "cached" in name or "cache_read" in name)
    written = sum(n for name, n in inputs.items() if "cache_creation" in name)
    plain = number(details, "input")
    totals = (plain + outputs, plain + number(details, "output"))
    tokens = (
        plain if number(details, "total") in totals and plain >= cached else sum(inputs.values())
    )
    return Usage(tokens, cached, written) if tokens else None


def _of_langfuse(item: Json) -> Traced | None:
    if item["type"] != "GENERATION":
        return None

    def field(name: str, in_api: str) -> Json:
        return _object(item.get(name) or item.get(in_api), f'"{name}"')

    parameters = field("model_parameters", "modelParameters")
    # It writes a limit that isn't set as "Infinity", and may write any number as text.
    settings = {n: parsed(v) if isinstance(v, str) else v for n, v in parameters.items()}
    if definitions := field("tool_definitions", "toolDefinitions"):
        tools = [{"name": name} | _object(each, "tool") for name, each in definitions.items()]
        settings["tools"] = [
            {
                "type": "function",
                "function": t | {"parameters": _value(t.get("parameters"), "tool") or None},
            }
            for t in tools
        ]
    model = item.get("provided_model_name") or item.get("providedModelName") or item.get("model")
    body = _body(model, _value(item.get("input"), '"input"'), settings, "input")
    usage = _langfuse_usage(field("usage_details", "usageDetails") or field("usage", "usage"))
    return Traced(body, item.get("output"), usage)


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if isinstance(value, list):
        return {pair.get("key"): _plain(pair.get("value")) for pair in objects_in(value)}
    if not isinstance(value, dict) or len(value) != 1:
        return None
    ((kind, inner),) = value.items()
    if kind not in ("arrayValue", "kvlistValue"):
        return inner
    values = inner.get("values", []) if isinstance(inner, dict) else []
    return _plain(values) if kind == "kvlistValue" else list(map(_plain, objects_in(values)))


def _of_span(item: Json) -> Traced | None:
    given = _value(item.get("attributes", item), '"attributes"')
    fields = _plain(given) if isinstance(given, list) else _object(given, '"attributes"')
    tokens = number(fields, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")
    is_call = _MESSAGES in fields or "gen_ai.request.model" in fields
    if not is_call or fields.get("gen_ai.operation.name") not in _CHAT_OPERATIONS:
        return None

    def field(name: str) -> Any:
        return _value(fields.get(name), f'"{name}"')

    said = field(_MESSAGES)
    if (instructions := field("gen_ai.system_instructions")) and isinstance(said, list) and said:
        said = [{"role": "system", "content": instructions}, *said]
    tools = {"tools": field(_TOOLS)} if fields.get(_TOOLS) else {}
    model = fields.get("gen_ai.request.model") or fields.get("gen_ai.response.model")
    cached = number(fields, "gen_ai.usage.cache_read.input_tokens")
    written = number(fields, "gen_ai.usage.cache_creation.input_tokens")
    usage = Usage(tokens, cached, written) if tokens else None
    return Traced(_body(model, said, tools, _MESSAGES), fields.get("gen_ai.output.messages"), usage)


def reader_of(item: Json) -> Callable[[Json], Traced | None] | None:
    """What reads this record, if it is a tracer's. That gives None for anything but a chat."""
    if "messages" in item:
        return _of_litellm if "model_parameters" in item or "call_type" in item else None
    is_traced = not _OF_A_TRACE.isdisjoint(item)
    if item.get("type") in _LANGFUSE_TYPES:
        is_call = not _OF_A_GENERATION.isdisjoint(item) or {"model", "input"} <= item.keys()
        return _of_langfuse if is_traced or is_call else None
    if "attributes" in item and "input" not in item:
        return _of_span if is_traced or "gen_ai." in str(item["attributes"]) else None
    return _of_span if _MESSAGES in item else None


def spans_in(export: Json) -> list[Json] | None:
    """The spans or log records of an OTLP export."""
    for path in (
        ("resourceSpans", "scopeSpans", "spans"),
        ("resourceLogs", "scopeLogs", "logRecords"),
    ):
        if path[0] in export:
            found = [export]
            for name in path:
                found = [inner for outer in found for inner in objects_in(outer.get(name))]
            return [{"attributes": [], "spanId": ""} | span for span in found]
    return None
