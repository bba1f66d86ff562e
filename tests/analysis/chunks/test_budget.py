"""Comparing, cutting to a budget, and reading IDs."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import cut_everywhere, load, texts

NAMES = ["gemini-1.5", "mistral-v3", "gpt2", "o200k_base", "bert", "t5"]


def test_comparison():
    text = "Tokenization costs 1234567 euros in München"
    comparison = tokviz.compare(text, map(load, ["gemini-1.5", "o200k_base", "gpt2", "t5"]))
    frame, (bounds, _, differs) = comparison.to_frame(), comparison.alignment
    assert (frame.tokens.tolist(), frame.ratio.tolist()) == ([14, 10, 11, 11], [1.4, 1, 1.1, 1.1])
    stretches = np.array([text[start:end] for start, end in pairwise(bounds)])
    assert stretches[differs].tolist() == ["Token", " 123", "4567", " München"]


def test_losses_are_counted():
    gemini, t5 = tokviz.compare("a 🪿", [load("gemini-1.5"), load("t5")]).rows()
    assert (gemini["byte_fallbacks"], gemini["unknowns"], gemini["round_trips"]) == (4, 0, True)
    assert (t5["byte_fallbacks"], t5["unknowns"], t5["round_trips"]) == (0, 1, False)


@given(text=texts, add_special=st.booleans())
def test_alignment_places_every_token_inside_its_stretch(text, add_special):
    comparison = tokviz.compare(text, map(load, NAMES), add_special=add_special)
    bounds, firsts, _ = comparison.alignment
    columns, _ = comparison.alignment.columns(4)
    for lane, own, sliced in zip(comparison.tokenizations, firsts, columns, strict=True):
        stretch = np.repeat(np.arange(len(own) - 1), np.diff(own))
        assert (lane.starts >= bounds[stretch]).all() and (lane.ends <= bounds[stretch + 1]).all()
        assert np.diff(sliced).sum() == len(lane) and set(np.diff(sliced)) <= {0, 1, 2, 3, 4}
    assert not tokviz.compare(text, [load("gpt2"), load("r50k_base")]).alignment.differs.any()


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


@pytest.mark.parametrize(
    "source",
    [
        *("1 2", "[1, 2]", "1,2\r\n", "1;2", "(1, 2)", "[[1],\n [2]]", '["1", "2"]'),
        *("tensor([[1, 2]])", "tensor([1, 2], device='cuda:0', dtype=torch.int32)"),
        *("array([1, 2], dtype=int32)", "[np.int64(1), np.int64(2)]", '{"ids": [1, 2]}'),
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[1, 2]], dtype=int32)>",
        (
            "{'input_ids': tensor([[1, 2]]), 'token_type_ids': [0, 0], "
            "'attention_mask': tensor([[1, 1]])}"
        ),
        (
            "{'input_ids': <tf.Tensor: numpy=array([1, 2])>, 'attention_mask': "
            "<tf.Tensor: array([1])>}"
        ),
        "id\n1\n2\n",
    ],
)
def test_ids_in_any_common_spelling(source):
    assert tokviz.parse_ids(source) == [1, 2]


@pytest.mark.parametrize(
    ("source", "message"), [("1 2.5", "'2.5' is not"), ("[1, ..., 2]", "tolist")]
)
def test_what_is_not_an_id_is_named(source, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.parse_ids(source)
