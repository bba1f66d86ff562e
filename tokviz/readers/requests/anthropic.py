"""Anthropic's Messages body."""

from tokviz.readers.requests.contents import kind_of_part, text_of_part
from tokviz.readers.requests.conversation import Call, Json, Message, Request, objects_in
from tokviz.readers.requests.memory import RequestMemory
from tokviz.readers.requests.reading import Reading, as_json

_OWN_BLOCKS = ("tool_use", "tool_result", "redacted_thinking", "document", "search_result")
_OPENAI_FIELDS = (
    *("functions", "response_format", "reasoning_effort", "documents"),
    *("add_generation_prompt", "continue_final_message"),
)


def is_anthropic(body: Json) -> bool:
    """Whether a body with "messages" is Anthropic's rather than OpenAI's."""
    tools, messages = objects_in(body.get("tools")), objects_in(body["messages"])
    if any("input_schema" in tool for tool in tools):
        return True
    # Bedrock and Vertex take the version in the body, and the model in the address.
    if "anthropic_version" in body or isinstance(body.get("system"), list):
        return True
    kinds = [
        block.get("type") if isinstance(block, dict) else getattr(block, "type", "")
        for message in messages
        if isinstance(content := message.get("content"), list)
        for block in content
    ]
    if any(kind in _OWN_BLOCKS for kind in kinds):
        return True
    # Gateways take OpenAI's body for Claude too, and some datasets give it a "system" field.
    has_own_field = bool(body.get("system")) or any(
        isinstance(body.get(name), dict) for name in ("output_format", "output_config")
    )
    return (
        (has_own_field or str(body.get("model")).startswith("claude"))
        and body.keys().isdisjoint(_OPENAI_FIELDS)
        and not any("function" in tool or "parameters" in tool for tool in tools)
        and all(m.keys() <= {"role", "content"} and m.get("role") != "tool" for m in messages)
        and all(kind in ("text", "image", "thinking") for kind in kinds)
        and isinstance(body.get("tool_choice", {}), dict)
    )


def read_anthropic(body: Json, memory: RequestMemory | None = None) -> Request:
    reading = Reading("Anthropic Messages", memory)
    request = reading.request
    if body.get("system"):
        reading.add("system", texts=_texts(reading, body, "system"))
    for item in reading.each_message(reading.take(body, "messages")):
        _read_message(reading, item)
    for tool in reading.each_tool(body):
        _read_tool(reading, tool)
    reading.defer_tools()
    choice = reading.section(body, "tool_choice")
    kind = reading.text(choice, "type") or "auto"
    request.tool_choice = "required" if kind in ("any", "tool") else kind
    request.chosen_tool = reading.text(choice, "name")
    # The first is the beta's name for the second.
    reply_format = reading.section(body, "output_format") or reading.section(
        reading.section(body, "output_config"), "format"
    )
    reading.take(reply_format, "type")
    reading.read_reply_schema(reply_format)
    request.options.update(reading.whole(body, "chat_template_kwargs", dict))
    # Anthropic's API carries on from a last message that is the assistant's.
    last = reading.finish(body).messages[-1]
    request.prefill = last.role == "assistant" and any(last.texts) and not last.calls
    return request


def _read_tool(reading: Reading, tool: Json) -> None:
    kind = reading.take(tool, "type")
    if "input_schema" not in tool:
        reading.skip(f'the built-in tool "{tool.get("name") or kind}"', reading.take_rest(tool))
        return
    function = {name: reading.take(tool, name) for name in ("name", "description") if name in tool}
    reading.add_tool(function | {"parameters": reading.take(tool, "input_schema")})
    if reading.whole(tool, "defer_loading", bool):
        reading.deferred.add(function["name"])


def _blocks(reading: Reading, source: Json, field: str) -> list[Json]:
    if isinstance(source.get(field), str):
        return [{"type": "text", "text": reading.text(source, field)}]
    return reading.objects(source, field)


def _texts(reading: Reading, source: Json, field: str) -> list[str]:
    return [text for block in _blocks(reading, source, field) for text in _text_of(reading, block)]


def _text_of(reading: Reading, block: Json) -> list[str]:
    kind = kind_of_part(reading, block)
    if kind == "text":
        return [text_of_part(reading, block)]
    if kind == "tool_reference":
        reading.loaded.add(name := reading.text(block, "tool_name"))
        return [name]
    if kind not in ("document", "search_result"):
        # A search that the server ran has its references further in.
        found = block.get("content")
        references = found.get("tool_references") if isinstance(found, dict) else None
        reading.loaded.update(str(each.get("tool_name")) for each in objects_in(references))
        reading.skip_part(kind, reading.take_rest(block))
        return []
    texts = [reading.text(block, name) for name in ("title", "context") if block.get(name)]
    if kind == "search_result":
        return [reading.text(block, "source"), *texts, *_texts(reading, block, "content")]
    source = reading.section(block, "source")
    held_as = reading.text(source, "type")
    if held_as == "text":
        reading.take(source, "media_type")
        return [*texts, reading.text(source, "data")]
    if held_as == "content":
        return [*texts, *_texts(reading, source, "content")]
    reading.skip("a file", reading.take_rest(source))
    return texts


def _read_message(reading: Reading, item: Json) -> None:
    role, trained = reading.role_in(item), reading.is_trained(item)
    message = Message(role, number=reading.number, trained=trained)
    reading.take(item, "type")  # A reply that is appended as it came says "message".
    blocks = _blocks(reading, item, "content")
    results = 0
    for block in blocks:
        kind = reading.text(block, "type")
        if kind == "tool_result":
            id_ = reading.text(block, "tool_use_id")
            reading.add("tool", texts=_texts(reading, block, "content"), call_id=id_)
            results += 1
            if reading.take(block, "is_error"):
                reading.skip("the error flag of a result", id_, is_billed=False)
        elif kind == "tool_use":
            name, id_ = reading.name_in(block, "a call"), reading.text(block, "id")
            message.calls.append(Call(name, as_json(reading.whole(block, "input", dict)), id_))
        elif kind == "thinking":
            message.reasoning.append(reading.text(block, "thinking"))
        elif kind == "redacted_thinking":
            reading.skip("the hidden reasoning", reading.take_rest(block))
        else:
            message.texts += _text_of(reading, block)
    if not results or len(blocks) > results:
        reading.request.messages.append(message)
