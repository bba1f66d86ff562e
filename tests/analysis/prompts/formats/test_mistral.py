"""Mistral's formats give the IDs of mistral-common."""

import json
import shutil
from functools import cache
from importlib import resources

import pytest
from hypothesis import given

import tokviz
from tests.analysis.prompts.support import (
    AGENT,
    PLAIN,
    REPLY_FORMAT,
    TOOLS,
    assistant,
    call,
    check_parts,
    conversations,
    few,
    learned_text,
    result,
    text_of,
    user,
)
from tests.support import file_of
from tokviz.loading import load_files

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


@pytest.mark.parametrize("version", ["v3", "v7", "tekken"])
@few
@given(body=conversations())
def test_mistrals_formats_equal_mistral_commons(version, body):
    chat = tokviz.chat(body, mistral_file(version))
    assert chat.ids.tolist() == mistral_ids(mistral_file(version), **body)
    assert all(note.startswith("Found in the tool results") for note in chat.notes)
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


def recent_tekken(folder, version, **fields):
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    document = json.loads(mistral_file("tekken").read_bytes())
    names = [token["token_str"] for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    names += ["[ARGS]", "[CALL_ID]", "[THINK]", "[/THINK]", "[MODEL_SETTINGS]", "[/MODEL_SETTINGS]"]
    small = {
        "config": document["config"] | {"version": version, "default_vocab_size": 3000},
        "vocab": document["vocab"][:2000],
        "special_tokens": [
            {"rank": rank, "token_str": name, "is_control": True} for rank, name in enumerate(names)
        ],
    }
    (path := folder / "tekken.json").write_text(json.dumps(small | fields))
    return path


def test_a_recent_tekken_writes_the_replys_schema(tmp_path):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest

    builder = {"json_schema": {"type": "json_schema", "accepts_none": False, "default": None}}
    path = recent_tekken(tmp_path, "v15", model_settings_builder=builder)
    body = {"messages": [user("Hi")], "response_format": REPLY_FORMAT}
    chat = tokviz.chat(body, path)
    theirs = mistral(path).encode_chat_completion(ChatCompletionRequest.from_openai(**body))
    assert chat.ids.tolist() == theirs.tokens and "Süß" in text_of(chat, "Reply schema")
    assert tokviz.chat(body, "tekken").lacking == ["the reply's schema"]


def test_a_recent_tekken_as_an_upload(tmp_path):
    path = recent_tekken(tmp_path, "v13")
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
