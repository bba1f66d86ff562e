import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.core.generated import long_text
from tests.core.test_ids import marked
from tests.support import NAMES, OTHER_SHAPES, load, texts
from tokviz.analysis.explain.replay import explain_token
from tokviz.view.payloads.sections import sections_for_token


@pytest.mark.parametrize("name", marked(NAMES + OTHER_SHAPES))
@given(text=texts, parse_special=st.booleans())
def test_the_replay_ends_in_the_engines_ids(name, text, parse_special):
    explanation = tokviz.explain(text, load(name), parse_special=parse_special)
    replayed = [id_ for word in explanation.words for id_ in word.ids]
    assert replayed == load(name).encode(text, parse_special=parse_special).tolist()


@pytest.mark.parametrize("name", marked(["gemini-1.5", "o200k_base", "bert", "t5", *OTHER_SHAPES]))
@pytest.mark.parametrize("corpus", ["prose", "multilingual"])
def test_any_token_of_a_real_text_can_be_explained(name, corpus):
    tokens = load(name).tokenize(long_text(corpus))
    for position in range(0, len(tokens), len(tokens) // 25):
        explanation, index, _ = explain_token(tokens, position)
        assert tokens.ids[position] in explanation.words[index].ids


def test_merges_come_in_order_with_their_ranks():
    (word,) = tokviz.explain("ization", load("gemini-1.5")).words
    assert [step["rank"] for step in word.steps] == [4, 9, 114, 200, 243, 1992]
    assert word.steps[2]["pieces"] == [b"i", b"z", b"at", b"ion"]


def test_a_lookup_that_merges_cannot_reach_is_named():
    (word,) = tokviz.explain(" Việt", load("llama-3")).words
    assert (word.method, len(word.ids)) == ("lookup", 1)
    assert "would not reach" in word.note


def test_unigram_shows_the_winner_and_its_rivals():
    (word,) = tokviz.explain("tokenization", load("t5")).words
    scores = [step["log_probability"] for step in word.steps]
    assert len(scores) == 4 and scores == sorted(scores, reverse=True)
    assert word.steps[0]["pieces"] == word.pieces
    assert scores[0] == pytest.approx(load("t5").vocabulary.scores.raw[word.ids].sum())
    assert [edge["piece"] for edge in word.lattice if edge["chosen"]] == word.pieces


def test_wordpiece_says_why_a_word_is_unknown():
    known, dead_end, long = tokviz.explain(f"Tokenizers ab🙂 {'a' * 101}", load("bert")).words
    assert [step["piece"] for step in known.steps] == ["token", "##izer", "##s"]
    assert dead_end.ids == long.ids == [100]
    assert "🙂" in dead_end.note and "over 100" in long.note


def test_the_normalizers_changes_are_listed():
    assert tokviz.explain("Café", load("bert")).changes == [("C", "c"), ("é", "e")]


def test_variants():
    found = {t.text: t.ids.tolist() for t in tokviz.variants("hello", load("gpt2"))}
    assert list(found) == ["hello", " hello", "Hello", " Hello", "HELLO", " HELLO"]
    assert (found["hello"], found[" hello"]) == ([31373], [23748])


def test_an_added_token_is_the_post_processors():
    with pytest.raises(tokviz.TokvizError, match="post-processor"):
        sections_for_token(load("bert").tokenize("a", add_special=True), 0, False)


@pytest.mark.parametrize("text", ["a" * 20_001, "a" * 5_000], ids=len)
def test_limits(text):
    with pytest.raises(tokviz.TokvizError, match="characters"):
        tokviz.explain(text, load("gpt2"))


def test_a_tie_falls_as_the_engine_rounds_it():
    assert tokviz.explain("-" * 22, load("t5")).ids == load("t5").encode("-" * 22).tolist()


@pytest.mark.parametrize("name", ["llama-3", "mistral-v3"])
def test_a_long_words_steps_grow_only_with_its_length(name):
    text = "".join(random.Random(0).choices("etaoinshr", k=990))
    word = max(tokviz.explain(text, load(name)).words, key=lambda word: len(word.word))
    assert "around its merge" in word.note
    assert max(len(step["pieces"]) for step in word.steps) == 7
    pieces = [bytes([byte]) for byte in word.word]
    for step in word.steps:
        at = step["first"] + step["merged"]
        pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        assert pieces[step["first"] :][: len(step["pieces"])] == step["pieces"]
    assert pieces == word.pieces
