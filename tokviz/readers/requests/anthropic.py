"""Anthropic's Messages body."""

from typing import Any

from tokviz.readers.requests.conversation import Call, Json, Message, Request
from tokviz.readers.requests.reading import Reading, as_json

_OWN_BLOCKS = ("tool_use", "tool_result", "redacted_thinking", "document", "search_result")
_FIELDS = ("messages", "system", "tools", "tool_choice", "chat_template_kwargs")
_OPENAI_FIELDS = (
    *("functions", "response_format", "reasoning_effort", "documents"),
    *("add_generation_prompt", "continue_final_message"),
)


def _dicts(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def is_anthropic(body: Json) -> bool:
    """Whether a body with "messages" is Anthropic's rather than OpenAI's."""
    tools, messages = _dicts(body.get("tools")), _dicts(body["messages"])
    if any("input_schema" in tool for tool in tools):
        return True
    # Bedrock and Vertex take the version in the body, and the model in the address.
    if "anthropic_version" in body or isinstance(body.get("system"), list):
        return True
    for message in messages:
        content = message.get("content")
        if isinstance(content, list):
            for block in content:
                kind = block.get("type") if isinstance(block, dict) else getattr(block, "type", "")
                if kind in _OWN_BLOCKS:
                    return True
    # Gateways take OpenAI's body for Claude too, and some datasets give it a "system" field.
    return (
        (bool(body.get("system")) or str(body.get("model")).startswith("claude"))
        and body.keys().isdisjoint(_OPENAI_FIELDS)
        and not any("function" in tool for tool in tools)
        and all(message.keys() <= {"role", "content"} for message in messages)
        and isinstance(body.get("tool_choice", {}), dict)
    )


def read_anthropic(body: Json) -> Request:
    reading = Reading("Anthropic Messages")
    request = reading.request
    if body.get("system"):
        reading.add("system", texts=_texts(reading, body, "system"))
    for item in reading.each_message(body["messages"]):
        _read_message(reading, item)
    for tool in reading.objects(body, "tools"):
        if "input_schema" in tool:
            function = {name: tool[name] for name in ("name", "description") if name in tool}
            reading.add_tool(function | {"parameters": tool["input_schema"]})
            reading.skip_fields(tool, ("name", "description", "input_schema", "type"))
        else:
            reading.skip(f'the built-in tool "{tool.get("name") or tool.get("type")}"')
    choice = reading.get(body, "tool_choice", dict)
    kind = reading.get(choice, "type", str) or "auto"
    request.tool_choice = "required" if kind in ("any", "tool") else kind
    request.chosen_tool = reading.get(choice, "name", str)
    request.options.update(reading.get(body, "chat_template_kwargs", dict))
    reading.skip_fields(body, _FIELDS)
    # Anthropic's API carries on from a last message that is the assistant's.
    last = reading.finish().messages[-1]
    request.prefill = last.role == "assistant" and any(last.texts) and not last.calls
    return request


def _blocks(reading: Reading, source: Json, field: str) -> list[Json]:
    if isinstance(source.get(field), str):
        return [{"type": "text", "text": source[field]}]
    return reading.objects(source, field)


def _texts(reading: Reading, source: Json, field: str) -> list[str]:
    return [text for block in _blocks(reading, source, field) for text in _text_of(reading, block)]


def _text_of(reading: Reading, block: Json) -> list[str]:
    kind = reading.get(block, "type", str)
    if kind == "text":
        return [reading.get(block, "text", str)]
    if kind not in ("document", "search_result"):
        reading.skip_part(kind)
        return []
    texts = [reading.get(block, name, str) for name in ("title", "context") if block.get(name)]
    if kind == "search_result":
        return [reading.get(block, "source", str), *texts, *_texts(reading, block, "content")]
    source = reading.get(block, "source", dict)
    if source.get("type") == "text":
        return [*texts, reading.get(source, "data", str)]
    if source.get("type") != "content":
        reading.skip("a file")
    return [*texts, *_texts(reading, source, "content")]


def _read_message(reading: Reading, item: Json) -> None:
    message = Message(reading.role_in(item), number=reading.number)
    blocks = _blocks(reading, item, "content")
    results = 0
    for block in blocks:
        kind = block.get("type")
        if kind == "tool_result":
            id_ = reading.get(block, "tool_use_id", str)
            reading.add("tool", texts=_texts(reading, block, "content"), call_id=id_)
            results += 1
            if block.get("is_error"):
                reading.skip("the error flag of a result")
        elif kind == "tool_use":
            name, id_ = reading.name_in(block, "a call"), reading.get(block, "id", str)
            message.calls.append(Call(name, as_json(reading.get(block, "input", dict)), id_))
        elif kind == "thinking":
            message.reasoning.append(reading.get(block, "thinking", str))
        elif kind == "redacted_thinking":
            reading.skip("the hidden reasoning")
        else:
            message.texts += _text_of(reading, block)
    reading.skip_fields(item, ("role", "content"))
    if not results or len(blocks) > results:
        reading.request.messages.append(message)
