"""Chunks and chat datasets, in the library."""

import random
import re
from collections.abc import Callable, Iterator
from math import isclose
from typing import Any

import tokviz
from benchmarks import texts
from benchmarks.measuring import Row, by_speed, milliseconds

_RUNS = 5
_SENTENCE_END = re.compile(r"[.!?][\"')\]”’]*\s*\Z")


def _in_turn(make: Callable[[], Any], *jobs: Callable[[Any], Any]) -> list[tuple[float, ...]]:
    """Each job's times, on the same fresh inputs."""
    rounds = (
        [milliseconds(job, given)[0] for job in jobs] for given in (make() for _ in range(_RUNS))
    )
    return list(zip(*rounds, strict=True))


def _ending_sentences(chunks: list[str]) -> str:
    return f"{sum(bool(_SENTENCE_END.search(chunk)) for chunk in chunks):,} of {len(chunks):,}"


def split() -> Iterator[Row]:
    from semantic_text_splitter import TextSplitter

    tokenizer = tokviz.load("o200k_base")
    peer, name = TextSplitter.from_tiktoken_model("gpt-4o", 256), "semantic-text-splitter"

    def ours(text: str) -> list[str]:
        return [chunk.text for chunk in tokviz.split(text, tokenizer, 256)]

    ours(texts.fresh("prose", 200_000))
    for size, label in ((20_000, "20 KB"), (1_000_000, "1 MB")):
        times = _in_turn(lambda size=size: texts.fresh("prose", size), ours, peer.chunks)  # type: ignore[misc]
        yield by_speed(f"`split`, {label} into 256 tokens", times[0], name, times[1])
    text = " ".join(texts.fresh("prose", 200_000).split())
    theirs = f"{name}: {_ending_sentences(peer.chunks(text))}"
    yield Row("`split`, chunks that end a sentence", _ending_sentences(ours(text)), theirs)


def _conversations() -> list[dict[str, Any]]:
    paragraphs = map(str.strip, re.findall(r"(?s)\S.{200,500}?\s", texts.fresh("prose", 4_000_000)))
    turns = random.Random(0).choices((1, 1, 2, 3), k=4_000)
    roles = ("user", "assistant")
    return [
        {"messages": [{"role": role, "content": next(paragraphs)} for role in roles * count]}
        for count in turns
    ]


def chat_dataset() -> Iterator[Row]:
    from transformers import AutoTokenizer

    tokenizer = tokviz.load("smollm2")
    peer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")

    def loop(rows: list[dict[str, Any]]) -> int:
        return sum(len(peer.apply_chat_template(r["messages"], return_dict=False)) for r in rows)

    some = _conversations()
    # transformers rebuilds this pipeline, and differs from the published file before a digit.
    assert isclose(tokviz.profile(some, tokenizer).tokens, loop(some), rel_tol=0.01)
    ours, theirs = _in_turn(_conversations, lambda rows: tokviz.profile(rows, tokenizer), loop)
    yield by_speed("`profile`, 4,000 conversations", ours, "an apply_chat_template loop", theirs)


GROUPS = (split, chat_dataset)
