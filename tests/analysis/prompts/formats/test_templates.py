"""Real models' templates, from the trl package, and templates that misbehave."""

import re
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

import tokviz
from tests.analysis.prompts.support import (
    AGENT,
    PLAIN,
    SPECIAL_TOKENS,
    TOOLS,
    assistant,
    auto_tokenizer,
    call,
    check_parts,
    learned_text,
    prompt_text,
    result,
    text_of,
    trl_templates,
    user,
    with_objects,
    with_template,
)
from tests.support import load, shared
from tokviz import limits

# Where trl treats a `<think>` that the reply's header only partly writes in another way.
THINK_TAGS_DIFFER = ("deepseekv4_1_flash", "nemotron_3")
GENERATION_TAG = re.compile(r"(\{%-?)\s*(end)?generation\s*(-?%\})")


@cache
def tagged_vocabulary():
    """One in which every template's tags are tokens, as they are in its own model's."""
    from tokenizers import Tokenizer

    tags = re.findall(r"<[^<>\s'\"{}=~+]+>|\[/?[A-Z_]{3,}\]", "".join(trl_templates().values()))
    backend = Tokenizer.from_str(load("smollm2").engine.source)
    backend.add_special_tokens(sorted({*tags, *SPECIAL_TOKENS.values()}))
    return tokviz.load(backend)


def transformers_texts(source, body):
    """What transformers writes, for each shape in which a caller could give it these messages."""
    from transformers.utils.chat_template_utils import render_jinja_template

    parsed = with_objects(body["messages"])
    shapes = [
        parsed,
        [{key: value for key, value in m.items() if value} for m in parsed],
        [m | {"content": m["content"] or None} for m in parsed],
        [
            m | {"content": [{"type": "text", "text": m["content"]}] if m["content"] else []}
            for m in parsed
        ],
        [m | {"content": [{"type": "text", "text": m["content"]}]} for m in parsed],
        body["messages"],
        [m | {"content": m["content"] or None} for m in body["messages"]],
    ]
    for messages in shapes:
        try:
            (text,), (spans,) = render_jinja_template(
                [messages], body.get("tools"), None, source, True, **SPECIAL_TOKENS
            )
        except Exception:
            continue
        yield text, spans


def without_generation_tags(source):
    plain = GENERATION_TAG.sub(lambda m: f"{m[1]} {'endif' if m[2] else 'if true'} {m[3]}", source)
    return with_template(plain, tagged_vocabulary())


def check_template(name, source):
    tokenizer, unmarked = (
        with_template(source, tagged_vocabulary()),
        without_generation_tags(source),
    )
    for body in ({"messages": PLAIN}, {"messages": AGENT, "tools": TOOLS}):
        try:
            chat = tokviz.chat(body, tokenizer, training=True)
        except tokviz.TokvizError as error:
            assert "tools" in body and re.search("role|supported", str(error))
            continue
        prompt = chat.tokens.text
        spans = next(spans for text, spans in transformers_texts(source, body) if text == prompt)
        check_parts(chat)
        if "Zürich" in prompt:
            assert re.search("Zürich.*73", text_of(chat, "Call 3: get_weather"), re.DOTALL)
        elif "tools" in body and "00fc" not in prompt:
            assert "Call 3" in " ".join(chat.notes)
        if "The guests" in prompt:
            assert "The guests" in text_of(chat, "Tool book_table")
            assert "The days" in text_of(chat, "Tool get_weather")
        learned = learned_text(chat)
        assert "Welcome." in learned and not re.search("Thanks|brief|rain", learned)
        if spans:
            masked = "".join("".join(prompt[start:end] for start, end in spans).split())
            assert "".join(learned.split()) == masked
            # Publishers' own masks vary: some take in the header. trl's keep to one rule.
            if not name.endswith("_training"):
                continue
            inferred = "".join(learned_text(tokviz.chat(body, unmarked, training=True)).split())
            if name.startswith(THINK_TAGS_DIFFER):
                inferred, masked = (re.sub("</?think>", "", text) for text in (inferred, masked))
            assert inferred == masked


@pytest.mark.parametrize("name", trl_templates())
def test_real_templates_equal_transformers_and_trls_masks(name):
    check_template(name, trl_templates()[name])


@pytest.mark.parametrize("name", ["qwen2_5", "qwen3_5_think", "deepseekv3"])
def test_arguments_are_not_escaped_twice(name):
    chat = tokviz.chat(AGENT[:4], with_template(trl_templates()[name]))
    assert "Zürich" in chat.tokens.text and '\\"' not in chat.tokens.text


def test_options_reach_the_template():
    body = {"messages": [user("Hi")], "chat_template_kwargs": {"enable_thinking": False}}
    assert tokviz.chat(body, load("qwen-3")).count == 13
    assert tokviz.chat(body["messages"], load("qwen-3")).count == 9
    assert '"enable_thinking"' in tokviz.chat(body, load("smollm2")).notes[0]


def test_a_second_template_is_for_tools():
    named = [{"name": name, "template": name} for name in ("default", "tool_use")]
    tokenizer = with_template(named)
    assert prompt_text(tokenizer, PLAIN) == "default"
    assert prompt_text(tokenizer, {"messages": PLAIN, "tools": TOOLS}) == "tool_use"


def test_a_template_that_writes_bos_gets_one(tmp_path):
    (tmp_path / "tokenizer.json").write_text(load("roberta").engine.source, "utf-8")
    (tmp_path / "tokenizer_config.json").write_text('{"bos_token": {"content": "<s>"}}')
    (tmp_path / "chat_template.jinja").write_text("{{ bos_token }}{{ messages[0].content }}")
    assert tokviz.chat([user("Hello")], tmp_path).ids.tolist() == [0, 31414]


def test_a_live_tokenizer_brings_its_template():
    assert (
        tokviz.chat(PLAIN, auto_tokenizer("smollm2")).count == tokviz.chat(PLAIN, "smollm2").count
    )


def test_parts_are_found_where_a_template_acts_on_the_text():
    template = (
        "{% for m in messages %}<{{ m.role }}>{% if m.content.endswith('?') %}A question: "
        "{% endif %}{{ m.content }}\n{% endfor %}"
    )
    chat = tokviz.chat(PLAIN, with_template(template))
    assert [text_of(chat, part.label).strip() for part in chat.parts[:-1]] == [
        message["content"] for message in PLAIN
    ]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (
            "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
            "seconds",
        ),
        ("{% for a in range(99999) %}{{ 'x' * 99999 }}{% endfor %}", "limit of 50 MB"),
        ("{% set x = 'x' * (messages|length * 10**11) %}", "limit of 50 MB"),
        ("{{ 9 ** (9 ** 99) }}", "seconds"),
        ("{% if %}", "not valid Jinja"),
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages[0].clear() }}", "unsafe"),
        ("{{ raise_exception('No users, please') }}", "No users, please"),
    ],
)
def test_a_bad_template_is_stopped_on_any_thread(template, message, monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATE_SECONDS", 0.5 if message == "seconds" else 10)
    with ThreadPoolExecutor(1) as pool, pytest.raises(tokviz.TokvizError, match=message):
        pool.submit(tokviz.chat, PLAIN, with_template(template)).result()
    monkeypatch.undo()
    assert prompt_text(with_template("{{ messages[0].content }}"), PLAIN) == PLAIN[0]["content"]


def test_parts_are_found_where_a_template_refuses_marks():
    template = (
        "{% for m in messages %}{% if m.content|length > 13 %}{{ raise_exception('Long') }}"
        "{% endif %}<{{ m.role }}>{{ m.content }}{% endfor %}"
    )
    chat = tokviz.chat(PLAIN, with_template(template))
    check_parts(chat)
    assert all(part.tokens for part in chat.parts)


@pytest.mark.parametrize("name", ["gemma3", "qwen3", "qwen3_vl", "llama3_1", "smolvlm"])
def test_several_text_parts_all_arrive(name):
    messages = [
        {"role": role, "content": [{"type": "text", "text": f"{role}{n}"} for n in (1, 2)]}
        for role in ("system", "user", "assistant")
    ]
    prompt = prompt_text(with_template(trl_templates()[name]), messages)
    assert (
        all(f"{m['role']}{n}" in prompt for m in messages for n in (1, 2)) and "type" not in prompt
    )


def test_a_subclass_of_dict_reaches_the_template():
    tools = [{"type": "function", "function": OrderedDict(name="f")}]
    tokenizer = with_template("{{ tools[0].function.name }}")
    assert prompt_text(tokenizer, {"messages": PLAIN, "tools": tools}) == "f"


def test_a_gguf_files_template():
    from transformers.utils.chat_template_utils import render_jinja_template

    tokenizer = tokviz.load(shared("gguf/phi-3.gguf"))
    settings = tokenizer.origin.settings
    (expected,), _ = render_jinja_template(
        [PLAIN], chat_template=settings.chat_template, **settings.special_tokens
    )
    chat = tokviz.chat(PLAIN, tokenizer, training=True)
    assert chat.tokens.text == expected and chat.ids[0] == 1
    assert "".join(learned_text(chat).split()).startswith("InJapan.<|end|>Welcome.<|end|>")


@pytest.mark.parametrize("name", ["gemma4", "glm5", "mistral_nemo", "qwen3_5_think"])
def test_results_are_never_learned(name):
    ids = ["call_first", "call_second"]
    calls = [call("get_weather", id_, city=f"</s> {id_[5:]} city") for id_ in ids]
    said = assistant("Looking.", reasoning_content="Ask.", tool_calls=calls)
    messages = [user("Rain?"), said, *(result("Secret", id_) for id_ in ids), assistant("Done.")]
    tokenizer = with_template(trl_templates()[name], tagged_vocabulary())
    chat = tokviz.chat({"messages": messages, "tools": TOOLS}, tokenizer, training=True)
    learned = learned_text(chat)
    assert "Secret" in chat.tokens.text and "Secret" not in learned
    assert re.search("first city.*second city.*Done", learned, re.DOTALL)
