"""Charging a request's tokens to its parts, against only writing and encoding it once."""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import tokviz
from benchmarks import peers, texts
from benchmarks.agent_log import agent_requests
from benchmarks.measuring import (
    TOKVIZ,
    Command,
    Row,
    by_memory,
    by_speed,
    in_turn,
    milliseconds,
    script,
    times_of,
)
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import fetch

Messages = list[dict[str, Any]]

_MESSAGES = 200
_MESSAGE_CHARACTERS = 4_000
_SMOLLM2 = entries()["smollm2"]
_AUTO_PROGRAM = """
import sys
from transformers import AutoTokenizer
tokenizer, messages = AutoTokenizer.from_pretrained(sys.argv[1]), [dict(role="user", content="Hi")]
print(len(tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)))
"""
_LOG_REQUESTS = 3_000
_LOOP_PROGRAM = """
import json, sys, tiktoken, tiktoken.load
from tiktoken_ext import openai_public
openai_public.load_tiktoken_bpe = lambda *_, **__: tiktoken.load.load_tiktoken_bpe(sys.argv[2])
encode, total = tiktoken.Encoding(**openai_public.o200k_base()).encode_ordinary, 0
for body in map(json.loads, open(sys.argv[1])):
    said = [m["content"] or m["tool_calls"][0]["function"]["arguments"] for m in body["messages"]]
    total += sum(len(encode(text)) for text in [json.dumps(body["tools"]), *said])
print(total)
"""


def _conversation(size: int) -> Messages:
    text = texts.fresh("prose", size * _MESSAGE_CHARACTERS)
    step = len(text) // size
    roles = ["system", *["user", "assistant"] * size]
    return [
        {"role": roles[index], "content": text[index * step : (index + 1) * step].strip()}
        for index in range(size)
    ]


def _peers() -> Iterator[tuple[str, str, Callable[[Messages], list[int]]]]:
    from llama_models.datatypes import RawMessage
    from llama_models.llama3.chat_format import ChatFormat
    from llama_models.llama3.tokenizer import Tokenizer
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer
    from transformers import TokenizersBackend

    # AutoTokenizer rebuilds this pipeline without its rule for digits, and so changes IDs.
    auto = TokenizersBackend.from_pretrained(_SMOLLM2.repo, revision=_SMOLLM2.revision)
    auto.model_max_length = sys.maxsize
    meta = ChatFormat(Tokenizer.get_instance())
    mistral = MistralTokenizer.from_file(fetch(entries()["tekken"]))

    def by_template(messages: Messages) -> list[int]:
        return auto.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]

    def by_meta(messages: Messages) -> list[int]:
        return meta.encode_dialog_prompt([RawMessage(**message) for message in messages]).tokens

    def by_mistral(messages: Messages) -> list[int]:
        return mistral.encode_chat_completion(ChatCompletionRequest.from_openai(messages)).tokens

    yield "smollm2", "apply_chat_template", by_template
    yield "llama-3", "llama-models", by_meta
    yield "tekken", "mistral-common", by_mistral


def library() -> Iterator[Row]:
    for name, peer, encode in _peers():
        tokenizer, ours, theirs = tokviz.load(name), [], []
        for _ in range(5):
            messages = _conversation(_MESSAGES)
            ms, found = milliseconds(tokviz.chat, messages, tokenizer)
            their_ms, expected = milliseconds(encode, messages)
            if found.ids.tolist() != expected:
                raise AssertionError(f"tokviz and {peer} give different IDs.")
            ours.append(ms)
            theirs.append(their_ms)
        yield by_speed(f"`chat`, {name}, {_MESSAGES} messages of 4 KB", ours, peer, theirs)


def command() -> Iterator[Row]:
    chat: Command = [TOKVIZ, "chat", "-m", "qwen-3", "Hi", "--format", "json"]
    ours, theirs = in_turn(3, chat, script(_AUTO_PROGRAM, peers.folder_of("qwen-3")))
    if json.loads(ours[0].output)["count"] != int(theirs[0].output):
        raise AssertionError("tokviz and transformers give different counts.")
    job = "`tokviz chat -m qwen-3 Hi`"
    yield by_speed(job, times_of(ours), "an AutoTokenizer script", times_of(theirs))


def log() -> Iterator[Row]:
    with (path := peers.scratch() / "log.jsonl").open("w") as file:
        for request in agent_requests(texts.fresh("prose", 10**7), _LOG_REQUESTS):
            print(json.dumps(request), file=file)
    loop = script(_LOOP_PROGRAM, path, peers.file_of("o200k_base"))
    ours, theirs = in_turn(3, [TOKVIZ, "chat", "-i", path, "--format", "json"], loop)
    # The loop counts tools as JSON and no template, so the totals are only close.
    if abs(json.loads(ours[0].output)["tokens"] / int(theirs[0].output) - 1) > 0.1:
        raise AssertionError("tokviz and the loop give very different totals.")
    job = f"`tokviz chat`, a log of {_LOG_REQUESTS:,} requests, 100 MB"
    yield by_speed(job, times_of(ours), "a tiktoken loop", times_of(theirs))
    yield by_memory(f"{job}, peak memory", ours[0], "a tiktoken loop", theirs[0])


GROUPS = (library, command, log)
