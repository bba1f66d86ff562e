"""Every API's body is read into the same conversation."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokviz
from tokviz.readers.requests.bodies import parse_request, read_request

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
NAMED = {"name": "weather", "description": "Forecast"}
ARGUMENTS, RESULT = '{"city": "Zürich"}', '{"rain": true}'
CHAT = {
    "model": "gpt-4o",
    "temperature": 0,
    "tools": [{"type": "function", "function": NAMED | {"parameters": SCHEMA}}],
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": t} for t in ("Rain", "today?")]},
        {
            "role": "assistant",
            "content": "Looking.",
            "reasoning_content": "Ask.",
            "tool_calls": [{"id": "c1", "function": {"name": "weather", "arguments": ARGUMENTS}}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": RESULT},
    ],
}
RESPONSES = {
    "instructions": "Be brief.",
    "tools": [{"type": "function", **NAMED, "parameters": SCHEMA}],
    "input": [
        {
            "role": "user",
            "content": [{"type": "input_text", "text": t} for t in ("Rain", "today?")],
        },
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Ask."}]},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]},
        {"type": "function_call", "call_id": "c1", "name": "weather", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "c1", "output": RESULT},
    ],
}
ANTHROPIC = {
    "max_tokens": 9,
    "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
    "tools": [NAMED | {"input_schema": SCHEMA}],
    "messages": [
        CHAT["messages"][1],
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Ask.", "signature": "abc"},
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Zürich"}},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c1", "content": RESULT}],
        },
    ],
}
CAPITALS = {"type": "OBJECT", "properties": {"city": {"type": "STRING"}}}
GEMINI = {
    "systemInstruction": {"parts": [{"text": "Be brief."}]},
    "generationConfig": {"maxOutputTokens": 9},
    "tools": [{"functionDeclarations": [NAMED | {"parameters": CAPITALS}]}],
    "contents": [
        {"role": "user", "parts": [{"text": "Rain"}, {"text": "today?"}]},
        {
            "role": "model",
            "parts": [
                {"text": "Ask.", "thought": True},
                {"text": "Looking."},
                {"functionCall": {"name": "weather", "args": {"city": "Zürich"}}},
            ],
        },
        {"parts": [{"function_response": {"name": "weather", "response": {"rain": True}}}]},
    ],
}
BODIES = [CHAT, RESPONSES, ANTHROPIC, GEMINI]
BATCH_LINES = [
    {"custom_id": "a", "method": "POST", "url": "/v1/responses", "body": RESPONSES},
    {"custom_id": "a", "params": ANTHROPIC},
    {"key": "a", "request": GEMINI},
]


@pytest.mark.parametrize("body", BODIES + BATCH_LINES)
def test_one_conversation(body):
    request = parse_request("\ufeff" + json.dumps(body))
    found = [(m.role, m.texts, m.reasoning, [c[:2] for c in m.calls]) for m in request.messages]
    assert found == [
        ("system", ["Be brief."], [], []),
        ("user", ["Rain", "today?"], [], []),
        ("assistant", ["Looking."], ["Ask."], [("weather", ARGUMENTS)]),
        ("tool", [RESULT], [], []),
    ]
    assert [tool.to_openai() for tool in request.tools] == CHAT["tools"]
    assert request.tool_names() == {3: "weather"} and request.notes == []


@pytest.mark.parametrize(
    "row",
    [
        {"conversations": [{"from": "human", "value": "A"}, {"from": "gpt", "value": "B"}]},
        {
            "prompt": [{"role": "user", "content": "A"}],
            "completion": [{"role": "assistant", "content": "B"}],
        },
        [{"role": "user", "parts": ["A"]}, {"role": "model", "parts": ["B"]}],
    ],
)
def test_rows_of_datasets(row):
    found = [(message.role, message.texts) for message in read_request(row).messages]
    assert found == [("user", ["A"]), ("assistant", ["B"])]


def test_an_sdks_objects_are_read():
    from google.genai import types

    contents = [types.Content.model_validate(content) for content in GEMINI["contents"]]
    assert read_request(GEMINI | {"contents": contents}) == read_request(GEMINI)
    assert read_request(contents).messages == read_request(GEMINI["contents"]).messages


def said(*parts, **fields):
    return {"messages": [{"role": "user", "content": list(parts)}], **fields}


@pytest.mark.parametrize(
    ("body", "note"),
    [
        (said({"type": "image_url", "image_url": {"url": "x"}}), "an image in message 1"),
        (said({"type": "input_audio"}), "audio in message 1"),
        (said({"type": "document", "source": {"type": "base64"}}), "a file in message 1"),
        (said({"type": "hologram"}), 'type "hologram"'),
        (said(prediction={"content": "x"}), 'the field "prediction"'),
        ({"input": "Hi", "previous_response_id": "r"}, "earlier turns"),
        ({"input": "Hi", "tools": [{"type": "web_search"}]}, "web_search"),
        ({"contents": {"parts": {"inlineData": {"mimeType": "image/png"}}}}, "an image"),
        ({"contents": "Hi", "cachedContent": "c"}, "cached_content"),
        ({"contents": "Hi", "tools": [{"googleSearch": {}}]}, "google_search"),
    ],
)
def test_what_is_not_counted_is_named(body, note):
    (found,) = read_request(body).notes
    assert note in found


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("[{role: 'user'}]", "not valid JSON at line 1, column 3"),
        (" ", "no request"),
        ("[]", "list of 1 to"),
        ("7", "list of messages or a whole body"),
        ('{"prompt": "Hi"}', 'no "messages"'),
        ('[{"content": "x"}]', 'Message 1 has no "role"'),
        ('[{"role": "user"}]', "Message 1 has no text"),
        ('[{"role": "user", "content": 7}]', '"content" must be text'),
        ('[{"role": "assistant", "tool_calls": [{}]}]', 'a call with no "name"'),
        ('{"input": "a"}\n{"input": "b"}', "several requests, 2 in all"),
        ("[" * 100_000, "beyond"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(source, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        parse_request(source)


def places(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@settings(max_examples=300)
@given(
    body=st.sampled_from(BODIES),
    place=st.integers(0, 999),
    junk=st.sampled_from([None, 7, "", "x", [], {}, [7], [[]], [{}], {"a": []}, True]),
    name=st.sampled_from(["llama-3", "mistral-v3"]),
)
def test_a_wrong_value_anywhere_is_read_or_refused(body, place, junk, name):
    body = json.loads(json.dumps(body))
    found = list(places(body))
    holder, key = found[place % len(found)]
    holder[key] = junk
    try:
        chat = tokviz.chat(body, name)
    except tokviz.TokvizError as error:
        assert error.problem
    else:
        assert sum(part.tokens for part in chat.parts) == chat.count
