"""Cutting text to a budget."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.sample_texts import prose
from tests.support import cut_everywhere, load, texts
from tokviz.analysis.chunks.boundaries import Boundaries
from tokviz.analysis.chunks.budget import overrun

NAMES = ["gemini-1.5", "mistral-v3", "gpt2", "o200k_base", "bert", "t5"]


def cluster_ends(text):
    return {0, *(match.end() for match in regex.finditer(r"\X", text))}


@pytest.mark.parametrize("name", NAMES)
@given(text=texts, limit=st.integers(0, 12))
def test_truncate_equals_trying_every_boundary(name, text, limit):
    tokenizer = load(name)
    tokens = tokenizer.tokenize(text)
    ends = {0, len(text), *tokens.ends.tolist()} & cluster_ends(text)
    whole = [end for end in ends if not ((tokens.starts < end) & (end < tokens.ends)).any()]
    longest = max(end for end in whole if tokenizer.count(text[:end]) <= limit)
    assert tokviz.truncate(text, tokenizer, limit) == text[:longest]
    with cut_everywhere():
        streamed = tokviz.truncate(iter(text), tokenizer, limit)
    assert tokenizer.count(streamed) <= limit and len(streamed) in cluster_ends(text)


@pytest.mark.parametrize("name", NAMES)
@given(text=texts, limit=st.integers(10, 20), overlap=st.integers(0, 9), add_special=st.booleans())
def test_chunks_fit_and_cover_the_text(name, text, limit, overlap, add_special):
    covered = 0
    for chunk in tokviz.split(text, load(name), limit, overlap=overlap, add_special=add_special):
        assert chunk.text == text[chunk.start : chunk.end]
        assert chunk.tokens == load(name).count(chunk.text, add_special=add_special) <= limit
        assert chunk.start <= covered < chunk.end and (overlap or chunk.start == covered)
        covered = chunk.end
        if covered not in (ends := cluster_ends(text)):
            cluster = text[
                max(e for e in ends if e < covered) : min(e for e in ends if e > covered)
            ]
            assert load(name).count(cluster, add_special=add_special) > limit
    assert covered == len(text)


def test_overlap_and_impossible_budgets():
    chunks = tokviz.split("a b c d e", load("gpt2"), 3, overlap=1)
    assert [chunk.text for chunk in chunks] == ["a b c", " c d e"]
    with pytest.raises(tokviz.TokvizError, match="breaking a character"):
        list(tokviz.split("🪿", load("gpt2"), 1))
    with pytest.raises(tokviz.TokvizError, match="must be a str"):
        list(tokviz.split(None, load("gpt2"), 9))
    with pytest.raises(tokviz.TokvizError, match="at least 2"):
        tokviz.truncate("a b", load("bert"), 1, add_special=True)


@given(text=st.text("a 🇸🇪\u200d👩\u0301\r\nक्षि\u1112\u1161\u0600"))
def test_cluster_boundaries_are_found_from_anywhere(text):
    assert {
        at for at in range(len(text) + 1) if Boundaries(text).is_between_clusters(at)
    } == cluster_ends(text)


def test_flags_and_vowel_signs_stay_whole():
    for text in ("go 🇸🇪", "हिन्दी की किताब"):
        for limit in range(12):
            assert len(tokviz.truncate(text, load("llama-3"), limit)) in cluster_ends(text)


@pytest.mark.parametrize(
    ("text", "limit", "first"),
    [
        (
            "One two three four five.\n\nSo. We go on and on",
            9,
            "One two three four five.\n\n",
        ),
        ("One two three four. Five\nsix seven eight nine", 8, "One two three four."),
        ("Go. One two three four five six seven.", 8, "Go."),
        ('She said "go home now." Then we all left', 9, 'She said "go home now."'),
        ("one two three four\nfive six seven eight", 7, "one two three four\n"),
        ("We all went to see Dr. Brown at his home", 8, "We all went to see Dr. Brown"),
        ("It is so supercalifragilistic", 6, "It is so"),
        ("今天天气很好。我们去公园散步吧。", 9, "今天天气很好。"),
    ],
)
def test_a_chunk_ends_at_the_best_boundary(text, limit, first):
    assert next(tokviz.split(text, load("llama-3"), limit)).text == first


def test_chunks_of_prose_are_nearly_full():
    text, tokenizer = prose()[:100_000], load("llama-3")
    assert len(list(tokviz.split(text, tokenizer, 256))) < 1.25 * tokenizer.count(text) / 256


def test_a_models_own_tokens_can_push_chunks_past_its_limit():
    tokenizer, text = load("sentence-transformers/all-MiniLM-L6-v2"), "word " * 600
    for add_special in (True, False):
        counts = [c.tokens for c in tokviz.split(text, tokenizer, 256, add_special=add_special)]
        warning = overrun(counts, tokenizer, add_special)
        assert (warning is None) == add_special
    assert "2 of 3 chunks" in str(warning) and "limit of 256" in str(warning)


@given(st.lists(st.sampled_from(["🇩", "🇪", "🇫", " ", "\u0301", "a"]), max_size=12).map("".join))
def test_flags_are_paired_as_the_regex_library_pairs_them(text):
    ends = {0, *(match.end() for match in regex.finditer(r"\X", text))}
    assert set(filter(Boundaries(text).is_between_clusters, range(len(text) + 1))) == ends
