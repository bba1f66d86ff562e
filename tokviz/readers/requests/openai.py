"""OpenAI's Chat Completions and Responses bodies, with what compatible servers add to them."""

from typing import Any

from tokviz.errors import TokvizError
from tokviz.readers.requests.contents import read_call, read_content
from tokviz.readers.requests.conversation import Json, Message, Request, parsed
from tokviz.readers.requests.memory import RequestMemory
from tokviz.readers.requests.reading import Reading

_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def read_chat(body: Json, memory: RequestMemory | None = None) -> Request:
    reading = Reading("OpenAI Chat Completions", memory)
    request = reading.request
    if system := reading.setting(body, "system", str):
        reading.add("system", texts=[system])
    for item in reading.each_message(reading.take(body, "messages")):
        role, content = item.get("role"), item.get("content")
        # Nearly all of a dataset's messages are such, and they have no other field to track.
        if len(item) == 2 and isinstance(content, str) and role in ("system", "user", "assistant"):
            reading.add(role, texts=[content])
        else:
            _read_message(reading, item)
    if len(body) == 1:
        return reading.finish(body)
    _read_shared_fields(reading, body)
    for function in reading.objects(body, "functions"):
        reading.add_tool(function)
    reading.defer_tools()
    _read_choice(reading, body, "function_call")
    if (search := reading.take(body, "web_search_options")) is not None:
        reading.skip("the web search", search)
    if reply_format := reading.setting(body, "response_format", dict):
        reading.take(reply_format, "type")
        reading.read_reply_schema(reading.section(reply_format, "json_schema") or reply_format)
    request.reasoning_effort = reading.setting(body, "reasoning_effort", str)
    request.reply_header = reading.take(body, "add_generation_prompt") is not False
    request.prefill |= reading.setting(body, "continue_final_message", bool)
    if documents := reading.setting(body, "documents", list):
        request.options["documents"] = documents
    return reading.finish(body)


def _read_message(reading: Reading, item: Json) -> None:
    role = reading.role_in(item)
    message = Message("tool" if role == "function" else role, number=reading.number)
    before = len(reading.request.messages)
    # OpenTelemetry's messages have parts in place of content.
    field = "parts" if item.get("content") is None and "parts" in item else "content"
    read_content(reading, message, item, field)
    if refusal := reading.text(item, "refusal"):
        message.texts.append(refusal)
    if reasoning := reading.first_text(item, *_REASONING_FIELDS):
        message.reasoning.append(reasoning)
    for call in reading.objects(item, "tool_calls"):
        reading.take(call, "type")
        function = reading.section(call, "function") or reading.section(call, "custom") or call
        message.calls.append(read_call(reading, function, reading.text(call, "id")))
    if function := reading.section(item, "function_call"):
        message.calls.append(read_call(reading, function, ""))
    # OpenAI's spoken replies and Ollama's images lie beside the content.
    media = [kind for kind in ("audio", "images") if reading.take(item, kind)]
    for kind in media:
        reading.skip_part(kind, item[kind])
    has_something = message.texts or message.calls or message.reasoning or media
    if len(reading.request.messages) > before and not has_something:
        return  # Its parts were all results, which are messages of their own.
    if item.get(field) is None and not has_something and message.role != "tool":
        raise TokvizError(f'{reading.where} has no text under "content".')
    message.name = reading.first_text(item, "name", "tool_name")
    message.call_id = reading.text(item, "tool_call_id")
    if item.get("type") == "message":
        reading.take(item, "type")
    _read_switches(reading, message, item)
    reading.request.prefill |= reading.whole(item, "prefix", bool)
    rest = reading.take_rest(item)
    message.extras = {name: value for name, value in rest.items() if value is not None}
    reading.request.messages.append(message)


def _read_switches(reading: Reading, message: Message, item: Json) -> None:
    message.trained = reading.is_trained(item)
    if item.get("phase") in ("commentary", "final_answer"):
        message.is_commentary = reading.take(item, "phase") == "commentary"


def _read_shared_fields(reading: Reading, body: Json) -> None:
    tools = reading.take(body, "tools")
    # Datasets keep tools as JSON text, since each row's have another shape.
    holder = {"tools": parsed(tools or "[]")} if isinstance(tools, str) else body
    for tool in reading.each_tool(holder):
        kind = reading.text(tool, "type") or "function"
        if kind != "function":
            reading.skip(f'a tool of type "{kind}"', reading.take_rest(tool))
            continue
        is_deferred = reading.whole(tool, "defer_loading", bool)
        function = reading.whole(tool, "function", dict) or {
            name: value for name, value in tool.items() if name not in ("type", "defer_loading")
        }
        if not tool.get("function"):
            reading.take_rest(tool)
        reading.add_tool(function)
        if is_deferred:
            reading.deferred.add(function["name"])
    _read_choice(reading, body, "tool_choice")
    reading.request.options.update(reading.whole(body, "chat_template_kwargs", dict))


def _read_choice(reading: Reading, body: Json, field: str) -> None:
    request = reading.request
    if isinstance(body.get(field), str):
        request.tool_choice = reading.text(body, field) or "auto"
    elif choice := reading.section(body, field):
        kind = reading.text(choice, "type")
        inner = reading.section(choice, kind or "function") or choice
        if kind == "allowed_tools":
            request.tool_choice = reading.text(inner, "mode") or "auto"
            reading.skip("the list of allowed tools", reading.take(inner, "tools"), is_billed=False)
        else:
            request.tool_choice, request.chosen_tool = "required", reading.text(inner, "name")


def read_responses(body: Json, memory: RequestMemory | None = None) -> Request:
    reading = Reading("OpenAI Responses", memory)
    if instructions := reading.text(body, "instructions"):
        reading.add("system", texts=[instructions])
    items: Any = reading.take(body, "input")
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    for item in reading.each_message(items, _is_of_a_reply):
        _read_item(reading, item)
    _read_shared_fields(reading, body)
    reading.defer_tools(kept=("name", "description"))
    reply_format = reading.section(reading.setting(body, "text", dict), "format")
    reading.take(reply_format, "type")
    reading.read_reply_schema(reply_format)
    reasoning = reading.setting(body, "reasoning", dict)
    reading.request.reasoning_effort = reading.text(reasoning, "effort")
    reading.take(reasoning, "summary")  # It asks for something in the reply.
    reading.take(reasoning, "context")  # It governs the hidden reasoning, which has its own note.
    for name in ("previous_response_id", "conversation"):
        if earlier := reading.take(body, name):
            reading.skip("the earlier turns that OpenAI's server keeps", earlier)
    if stored := reading.setting(body, "prompt", dict):
        reading.skip("the prompt that OpenAI's server keeps", stored)
    return reading.finish(body)


def _is_of_a_reply(item: Any) -> bool:
    """Reasoning, text and calls are items of their own, which make one message together."""
    if not isinstance(item, dict):
        return True
    is_result = item.get("type") in ("function_call_output", "custom_tool_call_output")
    return item.get("role") in (None, "assistant") and not is_result


def _read_item(reading: Reading, item: Json) -> None:
    is_reference = "id" in item and item.keys() <= {"id", "type"}
    kind = reading.text(item, "type") or ("item_reference" if is_reference else "message")
    if kind == "message":
        role = reading.role_in(item)
        message = _open_turn(reading) if role == "assistant" else reading.add(role)
        read_content(reading, message, item, "content")
        _read_switches(reading, message, item)
    elif kind in ("function_call", "custom_tool_call"):
        call = read_call(reading, item, reading.text(item, "call_id"))
        _open_turn(reading, for_call=True).calls.append(call)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        result = reading.add("tool", call_id=reading.text(item, "call_id"))
        read_content(reading, result, item, "output")
    elif kind == "reasoning":
        thought = Message("assistant")
        read_content(reading, thought, item, "content" if item.get("content") else "summary")
        if thought.texts:
            _open_turn(reading).reasoning.extend(thought.texts)
        hidden = reading.take(item, "encrypted_content")
        if not item.get("content"):
            reading.skip("the hidden reasoning", hidden or item.get("id"))
    elif kind == "item_reference":
        reading.skip("an item that OpenAI's server keeps", reading.take_rest(item))
    else:
        if kind == "tool_search_output":
            reading.loaded.update(str(tool.get("name")) for tool in reading.objects(item, "tools"))
        reading.skip(f'an item of type "{kind}"', reading.take_rest(item))


def _open_turn(reading: Reading, *, for_call: bool = False) -> Message:
    """The assistant's message that the next item joins: reasoning, then text, then calls."""
    messages = reading.request.messages
    last = messages[-1] if messages else None
    if last and last.role == "assistant" and (for_call or not (last.texts or last.calls)):
        return last
    return reading.add("assistant")
