"""Chat datasets, held to what `chat` gives for each row."""

import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import load, texts
from tokviz.analysis.prompts.examples import training_examples


def turns(*texts, system=None):
    roles = ("user", "assistant") * len(texts)
    opening = [{"role": "system", "content": system}] if system else []
    return opening + [{"role": r, "content": t} for r, t in zip(roles, texts, strict=False)]


def dataset(*rows):
    return tokviz.Corpus({"a.jsonl": "\n".join(map(json.dumps, rows)).encode()})


HELLO, RUDE = turns("Hi", "Hello there"), turns("Hi", "No")
SHAREGPT = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello there"}]
SHAPES = [
    ({"id": "x", "messages": HELLO}, [HELLO]),
    ({"dialog": HELLO}, [HELLO]),
    ({"conversations": SHAREGPT, "system": "Be"}, [turns("Hi", "Hello there", system="Be")]),
    ({"prompt": "Hi", "completion": "Hello there"}, [HELLO]),
    ({"prompt": HELLO[:1], "completion": HELLO[1:]}, [HELLO]),
    ({"instruction": "Hi", "input": "", "output": "Hello there"}, [HELLO]),
    (
        {"instruction": "Add", "input": "1 2", "output": "3", "history": [["Hi", "No"]]},
        [turns("Hi", "No", "Add\n\n1 2", "3")],
    ),
    ({"prompt": "Hi", "chosen": "Hello there", "rejected": "No"}, [HELLO, RUDE]),
    ({"prompt": "Hi", "chosen": HELLO, "rejected": RUDE, "messages": HELLO}, [HELLO, RUDE]),
    ({"chosen": HELLO, "rejected": RUDE}, [HELLO, RUDE]),
    (
        {
            "chosen": "\n\nHuman: Hi\n\nAssistant: Hello there",
            "rejected": "\n\nHuman: Hi\n\nAssistant: No",
        },
        [HELLO, RUDE],
    ),
]


@pytest.mark.parametrize("name", ["llama-3", "smollm2", "tekken"])
@pytest.mark.parametrize(("row", "conversations"), SHAPES)
def test_each_shape_counts_as_chat_does(name, row, conversations):
    expected = [tokviz.chat(messages, load(name), training=True) for messages in conversations]
    frame = pd.DataFrame([row])
    for corpus in (dataset(row), frame, tokviz.Corpus({"a.parquet": frame.to_parquet()})):
        chats = tokviz.profile(corpus, load(name)).chats
        assert chats.tokens.tolist() == [chat.count for chat in expected]
        assert chats.learned.tolist() == [chat.learned.sum() for chat in expected]


@pytest.mark.parametrize("name", ["smollm2", "qwen-3"])
@given(said=st.lists(st.tuples(texts, texts), min_size=6, max_size=9), long=st.booleans())
def test_rows_in_bulk_equal_rows_one_by_one(name, said, long):
    rows = [turns(f"a{one}b", f"c{two}d", *("e", "f") * long) for one, two in said]
    rows += [turns(*pair) for pair in said]
    found, examples = tokviz.profile(rows, load(name)), training_examples(rows, load(name))
    assert found.chats.tokens.tolist() == [example.count for example in examples]
    for limit in range(0, found.chats.tokens.max() + 2):
        learned = [example.learned[:limit].sum() for example in examples]
        assert found.chats.learned_within(limit).tolist() == learned


def test_what_a_limit_would_do():
    rows = [HELLO, turns("word " * 90, "Yes"), turns("Hi", "Yes", "Go on", "word " * 200)]
    corpus = dataset(*({"messages": messages} for messages in [*rows, HELLO[:1], None]))
    found = tokviz.profile(corpus, load("llama-3"))
    masks = [tokviz.chat(messages, load("llama-3"), training=True).learned for messages in rows]
    for limit in (1, 12, 64, 1000):
        assert found.chats.learned_within(limit)[:3].tolist() == [m[:limit].sum() for m in masks]
    assert [(row["row"], row["learned_within_limit"] > 0) for row in found.chats.cut_at(64)] == [
        (2, False),
        (3, True),
    ]
    summary = found.summary(context=64)
    assert (summary["documents"], summary["faulty_rows"]) == (4, 2)
    assert (summary["suggested_limit"], summary["rows_left_with_nothing"]) == (256, 1)
    assert [row["place"] for row in found.chats.faulty()] == ["a.jsonl, line 4", "a.jsonl, line 5"]
    longest = found.chats.longest(1)[0]
    assert corpus.request_at(longest["source"], longest["row"]) == {"messages": rows[2]}
    assert (found + found).chats.faulty()[2]["row"] == 4


def test_tools_and_calls_count():
    tools = [{"type": "function", "function": {"name": "now", "parameters": {"type": "object"}}}]
    call = {"name": "now", "arguments": {}}
    row = {
        "conversations": [SHAREGPT[0], {"from": "function_call", "value": json.dumps(call)}],
        "tools": json.dumps(tools),
    }
    messages = [HELLO[0], {"role": "assistant", "tool_calls": [{"function": call}]}]
    expected = tokviz.chat({"messages": messages, "tools": tools}, load("llama-3"), training=True)
    assert tokviz.profile(dataset(row), load("llama-3")).tokens == expected.count


def test_without_a_format_only_the_text_counts_and_is_not_compared():
    profiles = tokviz.profile([HELLO], [load("gpt2"), load("llama-3")])
    assert profiles[0].tokens == load("gpt2").count("Hi\nHello there")
    assert any("gpt2 counts only the messages' text" in note for note in profiles.notes)
    assert profiles.comparable() == profiles[1:]


def test_an_estimate_is_marked_and_never_the_fewest():
    profiles = tokviz.profile([HELLO], list(map(load, ["gemini-1.5", "gpt2", "llama-3"])))
    assert profiles[0].tokens < profiles[2].tokens and profiles.comparable() == profiles[2:]
    counted = [row["counted_as"] for row in profiles.summaries()]
    assert counted == ["estimate", "text alone", "whole prompt"]


def test_a_text_column_comes_first_unless_the_others_are_named():
    rows = [{"instruction": "Hi", "output": "Hello", "text": "Hi Hello"}]
    found = tokviz.profile(rows, load("llama-3"))
    assert found.chats is None and "not the Alpaca rows" in found.notes[0]
    assert tokviz.profile(rows, load("llama-3"), column=["instruction", "output"]).chats


def test_what_is_not_counted_is_noted():
    image = {"type": "image_url", "image_url": {"url": "a.png"}}
    rows = [turns([{"type": "text", "text": "Hi"}, image], "Hello")]
    assert "image" in tokviz.profile(rows, load("llama-3")).notes[-1]


def test_a_cut_emoji_in_a_message():
    found = tokviz.profile(dataset({"messages": turns("Hi", "\ud83d")}), load("llama-3"))
    assert found.summary()["faulty_rows"] == 0 and "U+FFFD" in found.notes[-1]
