"""Gemini's generateContent body, in the REST API's spelling or an SDK's."""

import re
from typing import Any

from tokviz.readers.requests.conversation import Call, Json, Message, Request
from tokviz.readers.requests.reading import Reading, as_json, as_object

_FIELDS = (
    *("contents", "system_instruction", "tools", "tool_config", "response_schema"),
    *("response_mime_type", "candidate_count", "thinking_config", "response_modalities"),
)
_PART_FIELDS = (
    *("text", "thought", "thought_signature", "function_call", "function_response"),
    *("inline_data", "file_data"),
)
_ROLES = {"model": "assistant", "assistant": "assistant", "system": "system"}
_CHOICES = {"ANY": "required", "NONE": "none"}


def _snake_case(source: Json) -> Json:
    return {re.sub("(?<=[a-z])([A-Z])", r"_\1", str(k)).lower(): v for k, v in source.items()}


def _section(reading: Reading, source: Json, name: str) -> Json:
    return _snake_case(reading.get(source, name, dict))


def _as_list(value: Any) -> list[Any]:
    """The API takes one item in place of a list of them."""
    return value if isinstance(value, list) else [value]


def _content(value: Any, where: str) -> Json:
    """A content, or the text or part that the SDKs take for one."""
    content = {"text": value} if isinstance(value, str) else as_object(value, where)
    return content if "parts" in content or "role" in content else {"parts": [content]}


def read_gemini(body: Json) -> Request:
    reading = Reading("Gemini")
    request = reading.request
    body = _snake_case(body)
    for name in ("config", "generation_config"):
        body |= _section(reading, body, name)
        body.pop(name, None)
    if instruction := body.get("system_instruction"):
        for item in _as_list(instruction):
            _read_content(reading, _content(item, "The system instruction"), "system")
    contents = [_content(item, 'Each item of "contents"') for item in _as_list(body["contents"])]
    for content in reading.each_message(contents):
        _read_content(reading, content, _ROLES.get(reading.get(content, "role", str), "user"))
    for tool in _as_list(body.get("tools") or []):
        _read_tool(reading, _snake_case(as_object(tool, 'Each item of "tools"')))
    calling = _section(reading, _section(reading, body, "tool_config"), "function_calling_config")
    request.tool_choice = _CHOICES.get(reading.get(calling, "mode", str).upper(), "auto")
    request.response_schema = _json_schema(reading.get(body, "response_schema", dict)) or None
    reading.skip_fields(body, _FIELDS)
    return reading.finish()


def _read_content(reading: Reading, content: Json, role: str) -> None:
    message = Message(role, number=reading.number)
    parts = _as_list(content.get("parts") or [])
    results = 0
    for item in parts:
        where = f"{reading.where}: each part"
        part = {"text": item} if isinstance(item, str) else _snake_case(as_object(item, where))
        if part.get("text") is not None:
            texts = message.reasoning if part.get("thought") else message.texts
            texts.append(reading.get(part, "text", str))
        if call := reading.get(part, "function_call", dict):
            name, arguments = reading.name_in(call, "a call"), reading.get(call, "args", dict)
            message.calls.append(Call(name, as_json(arguments), reading.get(call, "id", str)))
        if result := reading.get(part, "function_response", dict):
            reading.add(
                "tool",
                texts=[as_json(result.get("response") or {})],
                name=reading.name_in(result, "a result"),
                call_id=reading.get(result, "id", str),
            )
            reading.skip_fields(result, ("name", "response"))
            results += 1
        for field in ("inline_data", "file_data"):
            if media := _section(reading, part, field):
                reading.skip_part(f"{media.get('mime_type')} file")
        if part.get("thought_signature"):
            reading.skip("the hidden reasoning")
        reading.skip_fields(part, _PART_FIELDS)
    if not results or len(parts) > results:
        reading.request.messages.append(message)


def _read_tool(reading: Reading, tool: Json) -> None:
    for declaration in map(_snake_case, reading.objects(tool, "function_declarations")):
        function: Json = {
            key: declaration[key] for key in ("name", "description") if key in declaration
        }
        for key in ("parameters", "response"):
            if schema := reading.get(declaration, key, dict):
                function[key] = _json_schema(schema)
        if plain := reading.get(declaration, "parameters_json_schema", dict):
            function["parameters"] = plain
        reading.add_tool(function, has_json_schema=bool(plain))
        reading.skip_fields(declaration, (*function, "parameters", "parameters_json_schema"))
    for name, value in tool.items():
        if name != "function_declarations" and value is not None:
            reading.skip(f'the built-in tool "{name}"')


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
