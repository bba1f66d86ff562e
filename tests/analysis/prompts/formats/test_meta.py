"""Llama's formats give the IDs of Meta's own code."""

import json
import re
import sys
from functools import cache
from importlib import import_module, resources
from unittest.mock import MagicMock

import pytest
from hypothesis import given

import tokviz
from tests.analysis.prompts.support import (
    TOOLS,
    assistant,
    call,
    check_parts,
    conversations,
    few,
    text_of,
    tool,
    user,
    with_objects,
)


@cache
def meta(generation):
    # Meta's module imports these for images alone.
    with pytest.MonkeyPatch.context() as patch:
        for name in ("torch", "llama_models.llama4.preprocess"):
            patch.setitem(sys.modules, name, MagicMock())
        module = import_module(f"llama_models.llama{generation}.chat_format")
    return module.ChatFormat(module.Tokenizer.get_instance())


def raw_messages(messages):
    from llama_models.datatypes import RawMessage, ToolCall

    return [
        RawMessage(
            role=message["role"],
            content=message["content"],
            tool_calls=[
                ToolCall(call_id="", tool_name=f["name"], arguments=f["arguments"])
                for f in (each["function"] for each in message.get("tool_calls", []))
            ],
        )
        for message in with_objects(messages)
    ]


@few
@given(body=conversations())
def test_llama_3_equals_metas(body):
    raw = raw_messages(body["messages"])
    if body["tools"]:
        guide = (resources.files("llama_models") / "llama3_1/prompt_format.md").read_text("utf-8")
        example = guide[guide.index("Answer the user's question by") :].partition("<|eot_id|>")[0]
        tools = "\n".join(json.dumps(each, indent=4) for each in body["tools"])
        listing = example[: example.index("{")] + tools + example[example.rindex("}") + 1 :]
        raw.insert(raw[0].role == "system", *raw_messages([user(listing)]))
    chat = tokviz.chat(body, "llama-3")
    assert chat.ids.tolist() == meta(3).encode_dialog_prompt(raw).tokens
    check_parts(chat)


@few
@given(body=conversations())
def test_llama_4_equals_metas(body):
    """Meta's code has no list of several calls, so its calls are this test's own."""
    from llama_models.datatypes import ToolPromptFormat

    one_call = [call("get_weather", city="Zürich", days=[1, 2], wet=True)]
    messages = [m | {"tool_calls": one_call} if "tool_calls" in m else m for m in body["messages"]]
    theirs = meta(4).encode_dialog_prompt(raw_messages(messages), ToolPromptFormat.python_list)
    chat = tokviz.chat(messages, "llama-4")
    assert chat.ids.tolist() == theirs.tokens
    check_parts(chat)
    check_parts(tokviz.chat(body, "llama-4"))


def test_llama_4s_tools_follow_the_question_and_its_calls_are_python():
    calls = [call("get_weather", city='O"slo'), call("book_table", guests=[{"age": None}])]
    body = {"messages": [user("Rain?"), assistant("", tool_calls=calls)], "tools": TOOLS}
    chat = tokviz.chat(body, "llama-4")
    asked, written = re.findall(r"end\|>\n\n(.+?)<\|eo", chat.tokens.text, re.DOTALL)
    listing = json.dumps([each["function"] for each in TOOLS], indent=4)
    assert asked.startswith("Questions: Rain?\n") and f":\n{listing}\n\n" in asked
    assert "call(s), put them in" in asked and asked.endswith("text in the response.")
    assert written == '[get_weather(city="O\\"slo"), book_table(guests=[{"age": None}])]'
    assert text_of(chat, "User 1").strip() == "Rain?" and "age" in text_of(
        chat, "Call 2: book_table"
    )


def test_llama_3_takes_nested_arguments():
    made = call("plan", todos=[{"c": "x"}])
    chat = tokviz.chat([user("Hi"), assistant("", tool_calls=[made])], "llama-3")
    written = json.loads(text_of(chat, "Call 2: plan"))
    assert written == {"type": "function", "name": "plan", "parameters": {"todos": [{"c": "x"}]}}


@pytest.mark.parametrize("name", ["brave_search", "code_interpreter"])
def test_llama_3s_own_tools_and_a_users_of_the_same_name(name):
    argument = "query" if name == "brave_search" else "code"
    messages = [user("Hi"), assistant("", tool_calls=[call(name, **{argument: "1 + 1"})])]
    theirs = meta(3).encode_dialog_prompt(raw_messages(messages)).tokens
    assert tokviz.chat(messages, "llama-3").ids.tolist() == theirs
    declared = tokviz.chat({"messages": messages, "tools": [tool(name)]}, "llama-3")
    assert json.loads(text_of(declared, f"Call 2: {name}"))["parameters"] == {argument: "1 + 1"}
    other = [user("Hi"), assistant("", tool_calls=[call(name, q="x")])]
    assert '{"q": "x"}' in tokviz.chat(other, "llama-3").tokens.text
