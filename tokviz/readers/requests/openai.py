"""OpenAI's Chat Completions and Responses bodies, with what compatible servers add to them."""

from typing import Any

from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Call, Json, Message, Request, parsed
from tokviz.readers.requests.reading import Reading, as_json

_TEXT_TYPES = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_PART_TYPES = (
    *("image", "image_url", "input_image", "audio", "audio_url", "input_audio"),
    *("video", "video_url", "input_file", *_TEXT_TYPES),
)
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_MESSAGE_FIELDS = {
    *("role", "content", "name", "tool_calls", "function_call", "tool_call_id", "refusal"),
    *("weight", "prefix", "annotations", "cache_control", *_REASONING_FIELDS),
    *("audio", "images", "tool_name"),
}
_SHARED_FIELDS = ("tools", "tool_choice", "chat_template_kwargs")
_CHAT_FIELDS = {
    *("messages", "functions", "function_call", "response_format", "reasoning_effort"),
    *("system", "documents", "add_generation_prompt", "continue_final_message", *_SHARED_FIELDS),
}
_RESPONSES_FIELDS = {"input", "instructions", "text", "reasoning", *_SHARED_FIELDS}


def read_chat(body: Json) -> Request:
    reading = Reading("OpenAI Chat Completions")
    request = reading.request
    if system := reading.get(body, "system", str):
        reading.add("system", texts=[system])
    for item in reading.each_message(body["messages"]):
        message = reading.add(reading.role_in(item))
        if len(item) == 2 and isinstance(item.get("content"), str):
            message.texts = [item["content"]]
        else:
            _fill_message(reading, message, item)
        if message.role == "function":
            message.role = "tool"
    if len(body) == 1:
        return reading.finish()
    _read_shared_fields(reading, body)
    for function in reading.objects(body, "functions"):
        reading.add_tool(function)
    _read_choice(reading, body, "function_call")
    schema = reading.get(reading.get(body, "response_format", dict), "json_schema", dict)
    request.response_schema = reading.get(schema, "schema", dict) or None
    request.reasoning_effort = reading.get(body, "reasoning_effort", str)
    request.reply_header = body.get("add_generation_prompt") is not False
    request.prefill |= reading.get(body, "continue_final_message", bool)
    if documents := reading.objects(body, "documents"):
        request.options["documents"] = documents
    reading.skip_fields(body, _CHAT_FIELDS)
    return reading.finish()


def _fill_message(reading: Reading, message: Message, item: Json) -> None:
    _read_content(reading, message, item, "content")
    if refusal := reading.get(item, "refusal", str):
        message.texts.append(refusal)
    if field := next(filter(item.get, _REASONING_FIELDS), None):
        message.reasoning.append(reading.get(item, field, str))
    for call in reading.objects(item, "tool_calls"):
        function = reading.get(call, "function", dict) or reading.get(call, "custom", dict) or call
        message.calls.append(_call(reading, function, reading.get(call, "id", str)))
    if function := reading.get(item, "function_call", dict):
        message.calls.append(_call(reading, function, ""))
    # OpenAI's spoken replies and Ollama's images lie beside the content.
    media = [field for field in ("audio", "images") if item.get(field)]
    for kind in media:
        reading.skip_part(kind)
    has_something = message.texts or message.calls or message.reasoning or media
    if item.get("content") is None and not has_something:
        raise TokvizError(f'{reading.where} has no text under "content".')
    message.name = reading.get(item, "name", str) or reading.get(item, "tool_name", str)
    message.call_id = reading.get(item, "tool_call_id", str)
    message.trained = item.get("weight") != 0
    reading.request.prefill |= reading.get(item, "prefix", bool)
    message.extras = {
        name: value
        for name, value in item.items()
        if name not in _MESSAGE_FIELDS and value is not None
    }


def _is_parts(content: Any) -> bool:
    """Whether a result is in an API's parts. A tool's own records can have a "type" too."""
    return (
        isinstance(content, list)
        and all(isinstance(part, dict) and "type" in part for part in content)
        # A listing of files has that type as well, but no field of that name.
        and any(part["type"] in _PART_TYPES or "file" in part for part in content)
    )


def _read_content(reading: Reading, message: Message, item: Json, field: str) -> None:
    content = item.get(field)
    # transformers' datasets hold a result as the value itself.
    if message.role == "tool" and content is not None and not _is_parts(content):
        message.texts.append(as_json(content))
    elif content is None or isinstance(content, list):
        for part in reading.objects(item, field):
            _read_part(reading, message, part)
    else:
        message.texts.append(reading.get(item, field, str))


def _read_part(reading: Reading, message: Message, part: Json) -> None:
    kind = reading.get(part, "type", str) or ("text" if "text" in part else ", ".join(part))
    if kind in _TEXT_TYPES:
        message.texts.append(reading.get(part, "text", str))
    elif kind == "refusal":
        message.texts.append(reading.get(part, "refusal", str))
    elif kind == "thinking":
        thought = Message("assistant")
        _read_content(reading, thought, part, "thinking")
        message.reasoning += thought.texts
    else:
        reading.skip_part(kind)


def _call(reading: Reading, function: Json, id_: str) -> Call:
    arguments = function.get("arguments", function.get("input"))
    name = reading.name_in(function, "a call")
    return Call(name, "" if arguments is None else as_json(arguments), id_)


def _read_shared_fields(reading: Reading, body: Json) -> None:
    # Datasets keep tools as JSON text, since each row's have another shape.
    if isinstance(body.get("tools"), str):
        body = body | {"tools": parsed(body["tools"] or "[]")}
    for tool in reading.objects(body, "tools"):
        kind = reading.get(tool, "type", str) or "function"
        if kind == "function":
            flat = {name: value for name, value in tool.items() if name != "type"}
            reading.add_tool(reading.get(tool, "function", dict) or flat)
        else:
            reading.skip(f'a tool of type "{kind}"')
    _read_choice(reading, body, "tool_choice")
    reading.request.options.update(reading.get(body, "chat_template_kwargs", dict))


def _read_choice(reading: Reading, body: Json, field: str) -> None:
    if isinstance(body.get(field), str):
        reading.request.tool_choice = body[field]
    elif choice := reading.get(body, field, dict):
        reading.request.tool_choice = "required"
        function = reading.get(choice, "function", dict) or choice
        reading.request.chosen_tool = reading.get(function, "name", str)


def read_responses(body: Json) -> Request:
    reading = Reading("OpenAI Responses")
    request = reading.request
    if instructions := reading.get(body, "instructions", str):
        reading.add("system", texts=[instructions])
    items: Any = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    for item in reading.each_message(items):
        _read_item(reading, item)
    _read_shared_fields(reading, body)
    output_format = reading.get(reading.get(body, "text", dict), "format", dict)
    request.response_schema = reading.get(output_format, "schema", dict) or None
    request.reasoning_effort = reading.get(reading.get(body, "reasoning", dict), "effort", str)
    if body.get("previous_response_id") or body.get("conversation"):
        reading.skip("the earlier turns that OpenAI's server keeps")
    reading.skip_fields(body, {*_RESPONSES_FIELDS, "previous_response_id", "conversation"})
    return reading.finish()


def _read_item(reading: Reading, item: Json) -> None:
    kind = reading.get(item, "type", str) or "message"
    if kind == "message":
        role = reading.role_in(item)
        message = _open_turn(reading) if role == "assistant" else reading.add(role)
        _read_content(reading, message, item, "content")
    elif kind in ("function_call", "custom_tool_call"):
        call = _call(reading, item, reading.get(item, "call_id", str))
        _open_turn(reading, for_call=True).calls.append(call)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        result = reading.add("tool", call_id=reading.get(item, "call_id", str))
        _read_content(reading, result, item, "output")
    elif kind == "reasoning":
        thought = Message("assistant")
        _read_content(reading, thought, item, "content" if item.get("content") else "summary")
        if thought.texts:
            _open_turn(reading).reasoning.extend(thought.texts)
        if not item.get("content"):
            reading.skip("the hidden reasoning")
    else:
        reading.skip(f'an item of type "{kind}"')


def _open_turn(reading: Reading, *, for_call: bool = False) -> Message:
    """The assistant's message that the next item joins: reasoning, then text, then calls."""
    messages = reading.request.messages
    last = messages[-1] if messages else None
    if last and last.role == "assistant" and (for_call or not (last.texts or last.calls)):
        return last
    return reading.add("assistant")
