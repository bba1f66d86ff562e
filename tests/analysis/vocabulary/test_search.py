"""Searching and matching vocabularies."""

import pytest

import tokviz
from tests.support import load


def texts_of(name, *query, **filters):
    return list(map(load(name).vocabulary.text, tokviz.search(load(name), *query, **filters)))


def test_search():
    assert texts_of("gpt2", "GoldMagi") == ["GoldMagikarp", " SolidGoldMagikarp"]
    assert (
        texts_of("gpt2", "goldmagi", ignore_case=True, sort="length", descending=True)[0]
        == " SolidGoldMagikarp"
    )
    assert texts_of("gpt2", "Ġhello") == texts_of("gpt2", "·hello") == [" hello"]
    assert texts_of("gpt2", "^ 199[01]$", by="regex", sort="text") == [" 1990", " 1991"]
    assert texts_of("gpt2", "262, 31373", by="id") == [" the", "hello"]
    assert texts_of("gpt2", kinds=["special"]) == ["<|endoftext|>"]
    thai = texts_of("gemini-1.5", scripts=["thai"], lengths=(3, 3))
    assert "การ" in thai and set(map(len, thai)) == {3}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"query": "(a)\\1", "by": "regex"}, "RE2"), ({"kinds": ["x"]}, "Choose from learned")],
)
def test_bad_searches(options, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.search(load("gpt2"), **options)


def test_partial_and_unreachable_entries():
    assert len(texts_of("gpt2", flags=["partial"])) == 216
    assert tokviz.search(load("gpt2"), flags=["unreachable"]).tolist() == [
        124,
        125,
        *range(177, 188),
    ]
    bert = set(
        map(load("bert").vocabulary.piece, tokviz.search(load("bert"), flags=["unreachable"]))
    )
    assert {"[unused0]", "##."} <= bert and not {"##ing", "##s", "dog"} & bert
    # Mistral puts a space before every text, which must not hide entries that have none.
    assert texts_of("mistral-v3", flags=["unreachable"], kinds=["learned", "character"]) == []


def test_overlap_goes_by_bytes():
    found = tokviz.overlap(load("cl100k_base"), load("llama-3"))
    assert found.shared.tolist() == found.shared_in_second.tolist() == list(range(100_256))
    for name, expected in (("gemini-1.5", 573), ("bert", 1996)):
        found = tokviz.overlap(load("gpt2"), load(name))
        assert found.shared_in_second[found.shared == 262] == expected
        assert len(found.shared) + len(found.only_first) == 50_257
