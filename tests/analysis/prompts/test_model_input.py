"""Batches and chats equal what their publishers' libraries make."""

import json
import sys
from functools import cache
from importlib import import_module
from unittest.mock import MagicMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import file_of, load, shared
from tokviz.analysis.prompts.chats import parse_messages

MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Where is 東京?"},
    {"role": "assistant", "content": "In Japan."},
    {"role": "user", "content": "Thanks!"},
]
sentences = st.lists(
    st.sampled_from(["I", "love", "tokenizers", "naïve", "2024!"]), min_size=1, max_size=9
).map(" ".join)
sides = st.sampled_from(["left", "right"])


@cache
def auto_tokenizer(name):
    from transformers import AutoTokenizer

    origin = load(name).origin
    for filename in ("config.json", "tokenizer_config.json"):
        origin.repo.file(filename)
    origin.repo.fetch_tokenizer()
    return AutoTokenizer.from_pretrained(origin.repo.folder)


def test_known_batch():
    batch = tokviz.batch(["I love AI", "Hello"], load("bert"))
    assert batch.input_ids == [[101, 1045, 2293, 9932, 102], [101, 7592, 102, 0, 0]]
    assert batch.attention_mask[1] == [1, 1, 1, 0, 0]
    assert batch.padding_share == pytest.approx(0.2)


@pytest.mark.parametrize("name", ["bert", "roberta", "t5", "gpt2"])
@given(
    rows=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4),
    paired=st.booleans(),
    length=st.none() | st.integers(6, 20),
    fixed=st.booleans(),
    add_special=st.booleans(),
    padding_side=sides,
    truncation_side=sides,
)
def test_batches_equal_transformers(
    name, rows, paired, length, fixed, add_special, padding_side, truncation_side
):
    texts, pairs = map(list, zip(*rows, strict=True))
    pairs, fixed = pairs if paired else None, fixed and length is not None
    theirs = auto_tokenizer(name)
    theirs.padding_side, theirs.truncation_side = padding_side, truncation_side
    theirs.pad_token = theirs.pad_token or "<|endoftext|>"
    expected = theirs(
        texts,
        pairs,
        padding="max_length" if fixed else "longest",
        truncation=length is not None,
        max_length=length,
        add_special_tokens=add_special,
        return_token_type_ids=True,
    )
    ours = tokviz.batch(
        texts,
        load(name),
        pairs=pairs,
        padding=length if fixed else "longest",
        padding_side=padding_side,
        pad_token="<|endoftext|>" if name == "gpt2" else None,
        truncation=length,
        truncation_side=truncation_side,
        add_special=add_special,
    )
    assert {key: ours.to_dict()[key] for key in expected} == dict(expected)


def test_what_was_cut_is_kept():
    assert tokviz.batch(["one two three"], load("bert"), truncation=4).cut == [["three"]]
    left = tokviz.batch(["one two three"], load("bert"), truncation=3, truncation_side="left")
    assert left.cut == [["one two"]]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gpt2", {}, "no pad token.*endoftext"),
        ("gpt2", {"pad_token": "two words"}, "must be one"),
        ("bert", {"truncation": True}, "a length"),
        ("bert", {"padding": True}, "a length"),
        ("bert", {"truncation": 1}, "at least 2"),
        ("bert", {"pairs": ["x"]}, "First: 2. Second: 1"),
        ("bert", {"padding": 10**9}, "over the limit"),
    ],
)
def test_bad_batches(name, options, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.batch(["a", "b c"], load(name), **options)


def check_chat(name, expected):
    chat = tokviz.chat(MESSAGES, load(name))
    assert chat.to_dict()["ids"] == list(expected)
    assert chat.count == len(expected) == chat.overhead + (~chat.from_template).sum()
    content = load(name).decode(chat.tokens.ids[~chat.from_template])
    assert sorted("".join(content.split())) == sorted(
        "".join("".join(m["content"] for m in MESSAGES).split())
    )


@pytest.mark.parametrize("name", ["smollm2", "qwen-3"])
def test_chat_templates_equal_transformers(name):
    from transformers import AutoTokenizer

    theirs = (
        auto_tokenizer(name)
        if name == "smollm2"
        else AutoTokenizer.from_pretrained(shared("vocabularies/qwen3"))
    )
    check_chat(name, theirs.apply_chat_template(MESSAGES, add_generation_prompt=True)["input_ids"])


@pytest.mark.parametrize("version", [3, 4])
def test_chats_equal_metas(version):
    from llama_models.datatypes import RawMessage

    # Meta's module imports these for images alone.
    with pytest.MonkeyPatch.context() as patch:
        for name in ("torch", "llama_models.llama4.preprocess"):
            patch.setitem(sys.modules, name, MagicMock())
        module = import_module(f"llama_models.llama{version}.chat_format")
    meta = module.ChatFormat(module.Tokenizer.get_instance())
    check_chat(
        f"llama-{version}", meta.encode_dialog_prompt([RawMessage(**m) for m in MESSAGES]).tokens
    )


@pytest.mark.parametrize("name", ["mistral-v3", "tekken"])
def test_chats_equal_mistrals(name):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    mistral = MistralTokenizer.v3(is_tekken=name == "tekken")
    check_chat(
        name, mistral.encode_chat_completion(ChatCompletionRequest(messages=MESSAGES)).tokens
    )


def test_a_tool_call_equals_mistrals():
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    call = {"id": "abcdefghi", "type": "function", "function": {"name": "now", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Time?"},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "abcdefghi", "content": "noon"},
    ]
    expected = MistralTokenizer.v3().encode_chat_completion(
        ChatCompletionRequest.from_openai(messages)
    )
    assert tokviz.chat(messages, file_of("mistral-v3")).tokens.ids.tolist() == expected.tokens


def test_a_live_tokenizer_brings_its_settings():
    live = auto_tokenizer("smollm2")
    assert tokviz.chat(MESSAGES, live).count == tokviz.chat(MESSAGES, load("smollm2")).count
    assert tokviz.batch(["a", "a b"], live).input_ids[0][-1] == live.pad_token_id


def test_a_template_that_writes_bos_gets_one(tmp_path):
    (tmp_path / "tokenizer.json").write_text(load("roberta").engine.source, "utf-8")
    (tmp_path / "tokenizer_config.json").write_text('{"bos_token": {"content": "<s>"}}')
    (tmp_path / "chat_template.jinja").write_text("{{ bos_token }}{{ messages[0].content }}")
    assert tokviz.chat([{"role": "user", "content": "Hello"}], tmp_path).tokens.ids.tolist() == [
        0,
        31414,
    ]


def test_openais_count_is_an_estimate():
    found = tokviz.chat(
        [{"role": "user", "name": "bob", "content": "Here is some text"}], load("cl100k_base")
    )
    assert found.count == 3 + (1 + 1 + 4) + 1 + 3
    assert found.to_dict()["estimate"] and "ids" not in found.to_dict()


@pytest.mark.parametrize("name", ["gemini-1.5", "gpt2", "p50k_base"])
def test_no_published_format(name):
    with pytest.raises(tokviz.TokvizError, match="No chat format is published"):
        tokviz.chat(MESSAGES, load(name))


def test_messages_as_people_save_them():
    parts = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
    assert parse_messages(json.dumps({"model": "x", "messages": parts})) == [
        {"role": "user", "content": "Hi"}
    ]
    for source, message in {
        "[{'role': 'user'}]": "not valid JSON.*line 1",
        '[{"content": "x"}]': 'Message 1 has no "role"',
        '[{"role": "user", "content": [{"type": "image_url"}]}]': "isn't text",
        "[]": "list of 1 to",
    }.items():
        with pytest.raises(tokviz.TokvizError, match=message):
            parse_messages(source)
