"""IDs equal those of each publisher's own renderer."""

import json
import shutil
import sys
from functools import cache
from importlib import import_module, resources
from unittest.mock import MagicMock

import numpy as np
import pytest
from hypothesis import given, settings

import tokviz
from tests.analysis.prompts.support import (
    AGENT,
    PLAIN,
    TOOLS,
    assistant,
    auto_tokenizer,
    call,
    check_parts,
    conversations,
    learned_text,
    result,
    text_of,
    user,
    with_objects,
)
from tests.support import file_of, load
from tokviz.loading import load_files

few = settings(max_examples=15)
MISTRAL_FILES = {
    "v2": "mistral_instruct_tokenizer_240216.model.v2",
    "v3": "mistral_instruct_tokenizer_240323.model.v3",
    "v7": "mistral_instruct_tokenizer_241114.model.v7",
    "tekken": "tekken_240911.json",
}


def mistral_file(name):
    return resources.files("mistral_common") / "data" / MISTRAL_FILES.get(name, name)


@cache
def mistral(path, mode="test"):
    from mistral_common.protocol.instruct.validator import ValidationMode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    return MistralTokenizer.from_file(path, ValidationMode(mode))


def mistral_ids(path, messages, tools=None, mode="test"):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest

    request = ChatCompletionRequest.from_openai(messages, tools)
    return mistral(path, mode).encode_chat_completion(request).tokens


@pytest.mark.parametrize("name", ["smollm2", "qwen-3"])
@few
@given(body=conversations())
def test_templates_equal_transformers(name, body):
    theirs = auto_tokenizer(name).apply_chat_template(
        with_objects(body["messages"]),
        tools=body["tools"],
        add_generation_prompt=True,
        return_dict=True,
    )
    chat = tokviz.chat(body, load(name))
    assert chat.ids.tolist() == theirs["input_ids"]
    check_parts(chat)


@pytest.mark.parametrize("version", ["v3", "v7", "tekken"])
@few
@given(body=conversations())
def test_mistrals_formats_equal_mistral_commons(version, body):
    chat = tokviz.chat(body, mistral_file(version))
    assert chat.ids.tolist() == mistral_ids(mistral_file(version), **body)
    assert not chat.notes
    check_parts(chat)


@pytest.mark.parametrize("version", ["v3", "v7", "tekken"])
@few
@given(body=conversations(finished=True))
def test_labels_equal_mistrals_fine_tuning_mode(version, body):
    """An assistant's message is learned whole, as mistral-common encodes it on its own."""
    from mistral_common.protocol.instruct.messages import AssistantMessage

    path = mistral_file(version)
    chat = tokviz.chat(body, path, training=True)
    assert chat.ids.tolist() == mistral_ids(path, **body, mode="finetuning")
    encode = mistral(path).instruct_tokenizer.encode_assistant_message
    turns = [AssistantMessage.from_openai(m) for m in body["messages"] if m["role"] == "assistant"]
    assert chat.labels[chat.labels != -100].tolist() == [i for m in turns for i in encode(m, False)]


@pytest.mark.parametrize("version", ["tokenizer.model.v1", "v2"])
def test_mistrals_early_versions_under_any_name(version, tmp_path):
    shutil.copy(mistral_file(version), tmp_path / "tokenizer.model")
    chat = tokviz.chat(PLAIN, tmp_path / "tokenizer.model", training=True)
    assert chat.ids.tolist() == mistral_ids(mistral_file(version), PLAIN, mode="finetuning")
    assert learned_text(chat).split("</s>")[:2] in (
        ["In Japan.", " Welcome."],
        ["In Japan.", "Welcome."],
    )


def test_a_recent_tekken_as_an_upload(tmp_path):
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    document = json.loads(mistral_file("tekken").read_bytes())
    names = [token["token_str"] for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    names += ["[ARGS]", "[CALL_ID]", "[THINK]", "[/THINK]"]
    small = {
        "config": document["config"] | {"version": "v13", "default_vocab_size": 3000},
        "vocab": document["vocab"][:2000],
        "special_tokens": [
            {"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(names)
        ],
    }
    (path := tmp_path / "tekken.json").write_text(json.dumps(small))
    messages = [*AGENT[:-1], assistant("Welcome.", reasoning_content="Be kind.")]
    upload = load_files({"tekken.json": path.read_bytes()})
    chat = tokviz.chat({"messages": messages, "tools": TOOLS}, upload, training=True)
    assert chat.ids.tolist() == mistral_ids(path, messages, TOOLS, "finetuning")
    assert text_of(chat, "Call 3: get_weather") == 'get_weather{"city": "Zürich", "days": 73}'
    assert learned_text(chat).endswith("[THINK]Be kind.[/THINK]Welcome.</s>")


def test_a_fine_tunes_template_beats_its_base_models_format(tmp_path):
    shutil.copy(file_of("mistral-v3"), tmp_path / "tokenizer.model")
    (tmp_path / "chat_template.jinja").write_text("Q: {{ messages[0].content }} A:")
    assert tokviz.chat([user("Hi")], tmp_path).tokens.text == "Q: Hi A:"


def test_what_mistral_refuses_is_mapped_and_named():
    def messages(id_, role, said):
        calls = [call("get_weather", id_, city="Oslo")]
        opening = [{"role": role, "content": "Be brief."}, user("Rain?")]
        return [*opening, assistant(said, tool_calls=calls), result("No", id_)]

    chat = tokviz.chat(messages("call_9xK2mQ7pLw3e", "developer", "One moment."), "mistral-v3")
    notes = " ".join(chat.notes)
    new_id = notes.partition("call_9xK2mQ7pLw3e as ")[2][:9]
    assert chat.ids.tolist() == mistral_ids(mistral_file("v3"), messages(new_id, "system", None))
    assert '"developer"' in notes and "leaves it out: Assistant 3" in notes


@cache
def meta(generation):
    # Meta's module imports these for images alone.
    with pytest.MonkeyPatch.context() as patch:
        for name in ("torch", "llama_models.llama4.preprocess"):
            patch.setitem(sys.modules, name, MagicMock())
        module = import_module(f"llama_models.llama{generation}.chat_format")
    return module.ChatFormat(module.Tokenizer.get_instance())


@pytest.mark.parametrize("generation", [3, 4])
@few
@given(body=conversations())
def test_llamas_formats_equal_metas(generation, body):
    from llama_models.datatypes import RawMessage, ToolCall

    raw = [
        RawMessage(
            role=message["role"],
            content=message["content"],
            tool_calls=[
                ToolCall(call_id="", tool_name=f["name"], arguments=f["arguments"])
                for f in (each["function"] for each in message.get("tool_calls", []))
            ],
        )
        for message in with_objects(body["messages"])
    ]
    if body["tools"]:
        guide = (resources.files("llama_models") / "llama3_1/prompt_format.md").read_text("utf-8")
        example = guide[guide.index("Answer the user's question by") :].partition("<|eot_id|>")[0]
        tools = "\n".join(json.dumps(each, indent=4) for each in body["tools"])
        listing = example[: example.index("{")] + tools + example[example.rindex("}") + 1 :]
        raw.insert(raw[0].role == "system", RawMessage(role="user", content=listing))
    chat = tokviz.chat(body, f"llama-{generation}")
    assert chat.ids.tolist() == meta(generation).encode_dialog_prompt(raw).tokens
    check_parts(chat)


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
