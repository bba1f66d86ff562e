"""What only one API, SDK or dataset has: its own fields, items and objects."""

import json

import pytest

import tokviz
from tests.readers.test_requests import ANTHROPIC, CHAT, RESPONSES, SCHEMA
from tokviz.readers.requests.bodies import read_request

ASKED = {"role": "user", "content": "Hi"}


def test_anthropics_body_is_known_without_a_model():
    started = {"role": "assistant", "content": "{"}
    assert read_request({"anthropic_version": "1", "messages": [ASKED, started]}).prefill
    cached = ASKED | {"cache_control": {"type": "ephemeral"}}
    request = read_request(
        {"system": [{"type": "text", "text": "Be brief."}], "messages": [cached]}
    )
    assert request.messages[0].texts == ["Be brief."]


def test_a_gateways_body_for_claude_keeps_openais_fields():
    request = read_request({"model": "claude-x", "messages": [ASKED], "reasoning_effort": "low"})
    assert request.reasoning_effort == "low" and not request.notes


@pytest.mark.parametrize("value", [[], [{"type": "hotel"}], [{"type": "file", "path": "a"}]])
def test_a_results_own_records_are_not_taken_for_parts(value):
    request = read_request([{"role": "tool", "content": value}])
    assert request.messages[0].texts == [json.dumps(value)] and not request.notes


def test_media_beside_the_content_is_noted():
    spoken = {"role": "assistant", "content": None, "audio": {"id": "audio_1"}}
    assert read_request([ASKED | {"images": ["aGk="]}, spoken]).notes == [
        "Not counted: an image in message 1.",
        "Not counted: audio in message 2.",
    ]


def test_sharegpts_calls_are_the_assistants():
    made = json.dumps({"name": "weather", "arguments": {"city": "Oslo"}})
    turns = [{"from": "function_call", "value": made}, {"from": "observation", "value": "Wet"}]
    request = read_request({"conversations": turns})
    assert request.messages[0].role == "assistant" and request.tool_names() == {1: "weather"}
    assert request.messages[0].calls[0].values == {"city": "Oslo"}


def test_geminis_contents_can_hold_a_system_text():
    contents = [{"role": role, "parts": [{"text": "Hi"}]} for role in ("system", "user")]
    assert [message.role for message in read_request(contents).messages] == ["system", "user"]


def test_a_request_knows_the_speakers_that_a_dataset_does():
    turns = [{"from": "Human", "value": "Hi"}, {"from": "bot", "value": "Hello"}]
    assert [message.role for message in read_request(turns).messages] == ["user", "assistant"]


def summary(body):
    return [(m.role, m.texts, [c.name for c in m.calls]) for m in read_request(body).messages]


@pytest.mark.parametrize(
    ("item", "note"),
    [
        ({"id": "msg_1"}, "an item that OpenAI's server keeps"),
        ({"type": "item_reference", "id": "msg_1"}, "an item that OpenAI's server keeps"),
        ({"type": "web_search_call", "id": "ws_1", "action": {"query": "x"}}, "web_search_call"),
    ],
)
def test_items_that_only_the_server_can_read(item, note):
    for body in ([ASKED, item], {"input": [item, ASKED]}):
        assert summary(body) == [("user", ["Hi"], [])] and note in read_request(body).notes[0]
    with pytest.raises(tokviz.TokvizError, match=f"it has only.*{note}"):
        read_request({"input": [item]})


def test_a_list_whose_only_call_is_a_custom_tools():
    made = {"type": "custom_tool_call", "call_id": "c", "name": "shell", "input": "ls"}
    assert read_request([ASKED, made]).messages[1].calls == [("shell", "ls", "c")]


def test_a_functions_result_can_be_null():
    assert summary([{"role": "function", "name": "f", "content": None}]) == [("tool", [], [])]


def test_opentelemetrys_parts():
    made = {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Zürich"}}
    messages = [
        {"role": "assistant", "parts": [{"type": "reasoning", "content": "Ask."}, made]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Wet"}]},
    ]
    request = read_request(messages)
    assert summary(messages) == [("assistant", [], ["weather"]), ("tool", ["Wet"], [])]
    assert request.messages[0].reasoning == ["Ask."] and request.tool_names() == {1: "weather"}
    assert not request.notes


def test_geminis_contents_are_gathered_as_its_sdk_gathers_them():
    from google.genai import _transformers

    made = {"function_call": {"name": "weather", "args": {}}}
    contents = ["A", {"text": "B"}, made, ["C", "D"], {"role": "model", "parts": [{"text": "E"}]}]
    assert summary({"contents": contents}) == summary(_transformers.t_contents(contents))
    assert len(summary({"contents": contents})) == 4


def test_geminis_config_with_a_class_and_a_function():
    from google.genai import types
    from pydantic import BaseModel

    class Recipe(BaseModel):
        dish: str

    def weather(city: str) -> str:
        """Forecast"""

    for schema in (Recipe, list[Recipe]):
        fields = {"response_schema": schema, "tools": [weather], "system_instruction": "Be."}
        for config in (fields, types.GenerateContentConfig(**fields)):
            request = read_request({"contents": "Hi", "config": config})
            assert "dish" in json.dumps(request.reply_schema) and not request.notes
            assert request.tools[0].function["parameters"]["properties"] == SCHEMA["properties"]


@pytest.mark.parametrize("mode", ["auto", "required"])
def test_allowed_tools_keep_their_mode(mode):
    allowed = {"mode": mode, "tools": [{"type": "function", "name": "weather"}]}
    for body in (
        CHAT | {"tool_choice": {"type": "allowed_tools", "allowed_tools": allowed}},
        RESPONSES | {"tool_choice": {"type": "allowed_tools", **allowed}},
    ):
        request = read_request(body)
        assert (request.tool_choice, request.chosen_tool) == (mode, "")


def test_a_deferred_tool_counts_once_it_is_loaded():
    def tools_of(body, *more):
        deferred = [tool | {"defer_loading": True} for tool in body["tools"]]
        field = "input" if "input" in body else "messages"
        request = read_request(body | {"tools": deferred, field: [ASKED, *more]})
        return [list(tool.function) for tool in request.tools], request.notes

    whole = [["name", "description", "parameters"]]
    assert tools_of(ANTHROPIC) == ([], ["Not counted: the deferred tool weather."])
    assert tools_of(ANTHROPIC, ANTHROPIC["messages"][1])[0] == whole
    reference = [{"type": "tool_reference", "tool_name": "weather"}]
    assert (
        tools_of(ANTHROPIC, ASKED | {"content": [{"type": "tool_result", "content": reference}]})[0]
        == whole
    )
    assert tools_of(RESPONSES)[0] == [["name", "description"]]
    assert tools_of(RESPONSES, RESPONSES["input"][3]) == (whole, [])


def test_settings_that_no_model_reads_get_no_note():
    settings = {"reasoning": {"context": "all_turns"}, "prompt_cache_options": {"mode": "explicit"}}
    assert read_request({"input": "Hi"} | settings).notes == []


def test_geminis_schema_can_be_a_union_of_types():
    request = read_request({"contents": "Hi", "config": {"response_schema": int | str}})
    assert request.reply_schema.schema == {"anyOf": [{"type": "integer"}, {"type": "string"}]}
