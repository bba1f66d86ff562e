"""Cutting text to a budget."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import cut_everywhere, load, texts

NAMES = ["gemini-1.5", "mistral-v3", "gpt2", "o200k_base", "bert", "t5"]


@pytest.mark.parametrize("name", NAMES)
@given(text=texts, limit=st.integers(0, 12))
def test_truncate_equals_trying_every_boundary(name, text, limit):
    tokenizer = load(name)
    tokens = tokenizer.tokenize(text)
    ends = {0, len(text), *tokens.ends.tolist()}
    whole = [end for end in ends if not ((tokens.starts < end) & (end < tokens.ends)).any()]
    longest = max(end for end in whole if tokenizer.count(text[:end]) <= limit)
    assert tokviz.truncate(text, tokenizer, limit) == text[:longest]
    with cut_everywhere():
        assert tokenizer.count(tokviz.truncate(iter(text), tokenizer, limit)) <= limit


@pytest.mark.parametrize("name", NAMES)
@given(text=texts, limit=st.integers(10, 20), overlap=st.integers(0, 9), add_special=st.booleans())
def test_chunks_fit_and_cover_the_text(name, text, limit, overlap, add_special):
    covered = 0
    for chunk in tokviz.split(text, load(name), limit, overlap=overlap, add_special=add_special):
        assert chunk.text == text[chunk.start : chunk.end]
        assert chunk.tokens == load(name).count(chunk.text, add_special=add_special) <= limit
        assert chunk.start <= covered < chunk.end and (overlap or chunk.start == covered)
        covered = chunk.end
    assert covered == len(text)


def test_overlap_and_impossible_budgets():
    chunks = tokviz.split("a b c d e", load("gpt2"), 3, overlap=1)
    assert [chunk.text for chunk in chunks] == ["a b c", " c d e"]
    with pytest.raises(tokviz.TokvizError, match="breaking a character"):
        list(tokviz.split("🪿", load("gpt2"), 1))
    with pytest.raises(tokviz.TokvizError, match="at least 2"):
        tokviz.truncate("a b", load("bert"), 1, add_special=True)
