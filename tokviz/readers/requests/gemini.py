"""Gemini's generateContent body, in the REST API's spelling or an SDK's."""

import re
from functools import lru_cache
from itertools import groupby
from types import UnionType
from typing import Any

from tokviz.errors import reported_as
from tokviz.readers.requests.conversation import Call, Json, Message, ReplySchema, Request
from tokviz.readers.requests.memory import RequestMemory
from tokviz.readers.requests.reading import UNUSED_FIELDS, Reading, as_json, as_object

# These shape the reply, and add nothing to the prompt.
_ABOUT_THE_REPLY = ("response_mime_type", "thinking_config", "response_modalities")
_ROLES = {"model": "assistant", "assistant": "assistant", "system": "system"}
_CHOICES = {"ANY": "required", "NONE": "none"}


@lru_cache(1000)
def _in_snake_case(name: str) -> str:
    return re.sub("(?<=[a-z])([A-Z])", r"_\1", name).lower()


def _snake_case(source: Json) -> Json:
    return {_in_snake_case(str(name)): value for name, value in source.items()}


def _section(reading: Reading, source: Json, name: str) -> Json:
    return reading.section({name: _snake_case(reading.whole(source, name, dict))}, name)


def _as_list(value: Any) -> list[Any]:
    """The API takes one item in place of a list of them."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_fields(value: Any, where: str) -> Json:
    """A content or a part. The SDKs also take a bare text, and a picture from Pillow."""
    if isinstance(value, str):
        return {"text": value}
    if type(value).__module__.startswith("PIL."):
        return {"inline_data": {"mime_type": "image"}}
    return _snake_case(as_object(value, where))


def _contents(given: Any, where: str) -> list[Json]:
    """As the SDK gathers them: a list of parts is one content, and so is a run of loose ones."""

    def speaker(item: Json) -> str | None:
        if "parts" in item or "role" in item:
            return None
        return "model" if item.get("function_call") else "user"

    items = [
        {"parts": item} if isinstance(item, list | tuple) else _as_fields(item, where)
        for item in _as_list(given)
    ]
    contents: list[Json] = []
    for role, run in groupby(items, speaker):
        found = list(run)
        contents += [{"role": role, "parts": found}] if role else found
    return contents


def _with_config(body: Json) -> Json:
    """The SDK's config, and the API's, beside the body's other fields."""
    merged = _snake_case(body)
    for name in ("config", "generation_config"):
        config = merged.get(name)
        if hasattr(config, "model_dump"):
            # That would fail on a class or a function, which a config can hold.
            config = {key: value for key, value in config or () if value is not None}
        if isinstance(config, dict):
            fields = _snake_case(config)
            if hidden := {key: merged[key] for key in fields if key in merged}:
                merged[UNUSED_FIELDS] = merged.get(UNUSED_FIELDS, {}) | hidden
            del merged[name]
            merged |= fields
    return merged


def read_gemini(body: Json, memory: RequestMemory | None = None) -> Request:
    reading = Reading("Gemini", memory)
    body = _with_config(body)
    if instruction := reading.take(body, "system_instruction"):
        for content in _contents(instruction, "The system instruction"):
            reading.take(content, "role")
            _read_content(reading, content, "system")
    contents = _contents(reading.take(body, "contents"), 'Each item of "contents"')
    for content in reading.each_message(contents):
        _read_content(reading, content, _ROLES.get(reading.text(content, "role"), "user"))
    tools = list(map(_declared, _as_list(reading.take(body, "tools") or [])))
    for tool in reading.each_tool({"tools": tools}):
        _read_tool(reading, tool)
    calling = _section(reading, _section(reading, body, "tool_config"), "function_calling_config")
    reading.request.tool_choice = _CHOICES.get(reading.text(calling, "mode").upper(), "auto")
    name = "response_json_schema" if body.get("response_schema") is None else "response_schema"
    if schema := _reply_schema(reading.take(body, name)):
        is_json = name == "response_json_schema"
        reading.request.reply_schema = ReplySchema(_json_schema(schema), is_json_schema=is_json)
    if stored := reading.take(body, "cached_content"):
        reading.skip('the turns stored as "cached_content"', stored)
    for name in _ABOUT_THE_REPLY:
        reading.take(body, name)
    return reading.finish(body)


def _reply_schema(given: Any) -> Json | None:
    """The SDK also takes a Python type, such as a Pydantic class or a list of one."""
    if given is None:
        return None
    if not callable(given) and not isinstance(given, UnionType):
        return as_object(given, "The reply's schema")
    from pydantic import TypeAdapter

    with reported_as("The reply's type has no JSON schema."):
        return TypeAdapter(given).json_schema()


def _declared(tool: Any) -> Json:
    """The SDK also takes a Python function, and declares it from its signature."""
    if not callable(tool):
        return _snake_case(as_object(tool, 'Each item of "tools"'))
    with reported_as(f"google-genai can't declare {tool!r} as a tool."):
        from google.genai.types import FunctionDeclaration

        declaration = FunctionDeclaration.from_callable_with_api_option(callable=tool)
    return {"function_declarations": [declaration]}


def _read_content(reading: Reading, content: Json, role: str) -> None:
    message = Message(role, number=reading.number)
    parts = _as_list(reading.take(content, "parts") or [])
    results = 0
    for item in parts:
        part = _as_fields(item, f"{reading.where}: each part")
        texts = message.reasoning if reading.take(part, "thought") else message.texts
        if part.get("text") is not None:
            texts.append(reading.text(part, "text"))
        if call := reading.section(part, "function_call"):
            name, arguments = reading.name_in(call, "a call"), reading.whole(call, "args", dict)
            message.calls.append(Call(name, as_json(arguments), reading.text(call, "id")))
        if result := reading.section(part, "function_response"):
            reading.add(
                "tool",
                texts=[as_json(reading.take(result, "response") or {})],
                name=reading.name_in(result, "a result"),
                call_id=reading.text(result, "id"),
            )
            results += 1
        for field in ("inline_data", "file_data"):
            if media := _snake_case(reading.whole(part, field, dict)):
                reading.skip_part(f"{media.get('mime_type')} file", media)
        if signature := reading.take(part, "thought_signature"):
            reading.skip("the hidden reasoning", signature)
    if not results or len(parts) > results:
        reading.request.messages.append(message)


def _read_tool(reading: Reading, tool: Json) -> None:
    for item in _as_list(reading.take(tool, "function_declarations") or []):
        declared = _snake_case(as_object(item, "Each function's declaration"))
        function: Json = {
            key: reading.take(declared, key) for key in ("name", "description") if key in declared
        }
        for key in ("parameters", "response"):
            field = key if declared.get(key) else f"{key}_json_schema"
            if schema := reading.whole(declared, field, dict):
                function[key] = _json_schema(schema)
        reading.add_tool(function)
    for name, value in reading.take_rest(tool).items():
        if value is not None:
            reading.skip(f'the built-in tool "{name}"', value)


def _json_schema(schema: Any) -> Any:
    """A schema with its types in lower case, as every other API writes them."""
    if isinstance(schema, list):
        return list(map(_json_schema, schema))
    if not isinstance(schema, dict):
        return schema
    converted = dict(schema)
    if isinstance(schema.get("type"), str):
        converted["type"] = schema["type"].lower()
    if isinstance(properties := schema.get("properties"), dict):
        converted["properties"] = {name: _json_schema(each) for name, each in properties.items()}
    for name in {"items", "anyOf", "any_of"} & schema.keys():
        converted[name] = _json_schema(schema[name])
    return converted
