"""gpt-oss's format gives the IDs of OpenAI's harmony library."""

import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given

import tokviz
from tests.analysis.prompts.support import (
    PLAIN,
    REPLY_FORMAT,
    SCHEMA,
    assistant,
    check_parts,
    conversations,
    few,
    learned_text,
    text_of,
    user,
)
from tests.support import file_of, load


@pytest.mark.parametrize("opening", [[], [{"role": "developer", "content": "Be brief."}]])
def test_harmony_writes_the_replys_schema(opening):
    body = {"messages": [*opening, user("Hi")], "response_format": REPLY_FORMAT}
    chat = tokviz.chat(body, load("o200k_harmony"))
    schema = "## recipe\n\n// To cook\n" + json.dumps(
        SCHEMA, ensure_ascii=False, separators=(",", ":")
    )
    instructions = "# Instructions\n\nBe brief.\n\n" * len(opening)
    assert (
        f"developer<|message|>{instructions}# Response Formats\n\n{schema}<|end|>"
        in chat.tokens.text
    )
    assert text_of(chat, "Reply schema") == schema and not chat.notes
    assert (
        chat.ids.tolist()
        == load("o200k_harmony").encode(chat.tokens.text, parse_special=True).tolist()
    )


def test_harmonys_commentary_has_its_own_channel():
    said = [assistant("Looking.", phase="commentary"), assistant("Wet.", phase="final_answer")]
    text = tokviz.chat({"input": [user("Rain?"), *said]}, load("o200k_harmony")).tokens.text
    assert "commentary<|message|>Looking." in text and "final<|message|>Wet." in text


@cache
def harmony_encoding():
    import openai_harmony

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TIKTOKEN_ENCODINGS_BASE", str(file_of("o200k_harmony").parent))
        return openai_harmony.load_harmony_encoding("HarmonyGptOss")


@few
@given(body=conversations())
def test_gpt_oss_equals_harmony(body):
    import openai_harmony as h

    said = h.Message.from_role_and_content
    theirs, developer = [said(h.Role.SYSTEM, h.SystemContent.new())], h.DeveloperContent.new()
    if body["tools"]:
        developer.with_function_tools([h.ToolDescription(**t["function"]) for t in body["tools"]])
    if body["messages"][0]["role"] == "system":
        developer.with_instructions(body["messages"][0]["content"])
    if developer.tools or developer.instructions:
        theirs.append(said(h.Role.DEVELOPER, developer))
    for message in body["messages"]:
        for each in message.get("tool_calls", []):
            made = said(h.Role.ASSISTANT, each["function"]["arguments"]).with_channel("commentary")
            made.with_recipient("functions.get_weather").with_content_type("<|constrain|>json")
            theirs.append(made)
        if message["role"] == "tool":
            author = h.Author.new(h.Role.TOOL, "functions.get_weather")
            made = h.Message.from_author_and_content(author, message["content"])
            theirs.append(made.with_channel("commentary").with_recipient("assistant"))
        elif message["role"] == "user":
            theirs.append(said(h.Role.USER, message["content"]))
        elif message["role"] == "assistant" and message["content"]:
            theirs.append(said(h.Role.ASSISTANT, message["content"]).with_channel("final"))
    conversation = h.Conversation.from_messages(theirs)
    expected = harmony_encoding().render_conversation_for_completion(conversation, h.Role.ASSISTANT)
    chat = tokviz.chat(body, load("o200k_harmony"))
    assert np.array_equal(chat.ids, expected)
    check_parts(chat)


def test_gpt_oss_is_trained_on_its_last_reasoning():
    messages = [
        *(user("A?"), assistant("B.", reasoning="Early.")),
        *(user("C?"), assistant("D.", reasoning="Late.")),
    ]
    body = {"messages": messages, "reasoning_effort": "high"}
    chat = tokviz.chat(body, load("o200k_harmony"), training=True)
    assert "Reasoning: high" in chat.tokens.text and "Reasoning 2" in chat.notes[0]
    assert learned_text(chat) == (
        "<|channel|>final<|message|>B.<|end|><|channel|>analysis<|message|>Late.<|end|>"
        "<|start|>assistant<|channel|>final<|message|>D.<|return|>"
    )


@pytest.mark.parametrize("name", ["gpt2", "p50k_base"])
def test_no_published_format(name):
    with pytest.raises(tokviz.TokvizError, match="No chat format is published"):
        tokviz.chat(PLAIN, load(name))
