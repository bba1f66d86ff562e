"""Conversations with tools, and tokenizers with a given template."""

import json
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

import hypothesis
from hypothesis import strategies as st

from tests.support import load, shared
from tokviz.analysis.prompts.formats.base import succeeded
from tokviz.analysis.prompts.formats.choice import format_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.requests.bodies import read_request
from tokviz.sources.model_files import HeldFiles
from tokviz.sources.settings import Settings

SPECIAL_TOKENS = {"bos_token": "<s>", "eos_token": "</s>"}


def tool(name, description="Look something up.", **fields):
    properties = {key: {"type": kind, "description": f"The {key}"} for key, kind in fields.items()}
    parameters = {"type": "object", "properties": properties, "required": list(fields)[:1]}
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


def call(name, id_="abcdefgh1", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": id_, "type": "function", "function": function}


def user(text):
    return {"role": "user", "content": text}


def assistant(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def result(text, id_="abcdefgh1"):
    return {"role": "tool", "tool_call_id": id_, "content": text}


TOOLS = [
    tool("get_weather", "Tell the forecast.", city="string", days="integer"),
    tool("book_table", "Reserve a seat.", guests="integer"),
]
PLAIN = [user("Where is 東京?"), assistant("In Japan."), user("Thanks!"), assistant("Welcome.")]
AGENT = [
    {"role": "system", "content": "Be brief."},
    user("Will it rain?"),
    assistant("", tool_calls=[call("get_weather", city="Zürich", days=73)]),
    result('{"rain": true}'),
    assistant("Take an umbrella."),
    user("Thanks!"),
    assistant("Welcome."),
]
SCHEMA = {"type": "object", "properties": {"dish": {"type": "string", "description": "Süß"}}}
REPLY_FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "recipe", "description": "To cook", "schema": SCHEMA},
}

few = hypothesis.settings(max_examples=15)
_WORDS = [
    "Hi",
    " the",
    " user",
    "assistant",
    " naïve",
    "東京",
    "🪿",
    "\n",
    " ",
    "42",
    '"',
    "{",
    "\\",
]
_texts = st.lists(st.sampled_from([*_WORDS, "</s>", "[INST]"]), max_size=6).map(
    lambda words: "".join([*words[:1], "ok", *words[1:]])
)
_values = _texts | st.integers(0, 999) | st.booleans() | st.lists(st.integers(0, 9), max_size=2)
_arguments = st.dictionaries(st.sampled_from(["city", "days", "note"]), _values, max_size=3)


@st.composite
def conversations(draw, *, finished=False):
    """Bodies that every format takes: rounds of a question, calls with results, and an answer."""
    messages = [{"role": "system", "content": draw(_texts)}] if draw(st.booleans()) else []
    for turn in range(draw(st.integers(1, 3))):
        messages.append(user(draw(_texts)))
        ids = [f"call{turn}abc{number}" for number in range(draw(st.integers(0, 2)))]
        if ids:
            calls = [call("get_weather", id_, **draw(_arguments)) for id_ in ids]
            messages.append(assistant("", tool_calls=calls))
            messages += [result(draw(_texts | _arguments.map(json.dumps)), id_) for id_ in ids]
        messages.append(assistant(draw(_texts)))
    tools = TOOLS[: draw(st.integers(0, 2))]
    return {"messages": messages if finished else messages[:-1], "tools": tools or None}


def with_objects(messages):
    """As transformers wants them: with arguments as objects."""

    def parsed(each):
        function = each["function"]
        return each | {"function": function | {"arguments": json.loads(function["arguments"])}}

    return [
        m | {"tool_calls": list(map(parsed, m["tool_calls"]))} if "tool_calls" in m else m
        for m in messages
    ]


def with_template(template, tokenizer=None):
    """A vocabulary that is loaded once, under another template."""
    tokenizer = tokenizer or load("smollm2")
    config = json.dumps({"chat_template": template, **SPECIAL_TOKENS}).encode()
    settings = Settings(HeldFiles({"tokenizer_config.json": config}))
    found = Tokenizer("templated", tokenizer.engine, replace(tokenizer.origin, settings=settings))
    found.vocabulary = tokenizer.vocabulary
    return found


@cache
def trl_templates():
    """Real models' templates, read from the package without importing it."""
    folder = Path(metadata.distribution("trl").locate_file("trl/chat_templates"))
    return {path.stem: path.read_text("utf-8") for path in sorted(folder.glob("*.jinja"))}


def text_of(chat, label):
    index = [part.label for part in chat.parts].index(label)
    return chat.tokenizer.decode(chat.ids[chat.token_parts == index])


def learned_text(chat):
    return chat.tokenizer.decode(chat.ids[chat.learned])


@cache
def auto_tokenizer(name, class_name="AutoTokenizer"):
    import transformers

    repo, read = load(name).origin.repo, getattr(transformers, class_name).from_pretrained
    if name == "qwen-3":
        return read(shared("vocabularies/qwen3"))
    return read(repo.id, revision=repo.revision)


def check_parts(chat):
    """The parts add up, and each text is in its own part."""
    assert sum(part.tokens for part in chat.parts) == chat.count == len(chat.ids)
    for part in chat.parts:
        if part.kind in ("system", "user", "assistant") and part.tokens:
            said = "".join(chat.request.messages[part.message].texts)
            assert "".join(said.split()) in "".join(text_of(chat, part.label).split())
        elif part.kind in ("call", "tool") and part.tokens:
            assert part.label.split()[2 if part.kind == "call" else 1] in text_of(chat, part.label)


def prompt_text(tokenizer, source):
    """A request in the tokenizer's chat format, before it is encoded."""
    request = replace(read_request(source), reply_header=True)
    return succeeded(format_of(tokenizer).write([request])[0]).text
