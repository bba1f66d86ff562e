"""Encoding only what an edit touched gives the tokens of the whole text."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import load, texts
from tokviz.core import edits

NAMES = ["gemini-1.5", "mistral-v3", "llama-3", "gpt2", "roberta", "smollm2", "bert", "t5"]
SOME_WORDS = " and then a few plain words,\n  to have seams in"


@pytest.mark.parametrize("name", NAMES)
@given(parts=st.lists(texts, min_size=5, max_size=5), add=st.booleans(), parse=st.booleans())
def test_an_edit_gives_the_tokens_of_the_whole(name, parts, add, parse):
    far, before, removed, inserted, after = parts
    head = far + SOME_WORDS + before
    tokens = load(name).tokenize(head + removed + after, add_special=add, parse_special=parse)
    for edit in (
        edits.TextEdit(len(head), len(head + removed), inserted),
        edits.TextEdit(0, 1, removed),
    ):
        with mock.patch.object(edits, "SHORT_TEXT", 0):
            found = edits.after_edit(tokens, edit, parse_special=parse)
        whole = load(name).tokenize(edit.of(tokens.text), add_special=add, parse_special=parse)
        tokens = whole if found is None else found
        assert (tokens.text, tokens.body) == (whole.text, whole.body)
        assert tokens.ids.tolist() == whole.ids.tolist()
        assert tokens.round_trips == whole.round_trips
        if whole.verbatim:
            assert tokens.starts.tolist() == whole.starts.tolist()
            assert tokens.ends.tolist() == whole.ends.tolist()


@pytest.mark.parametrize("name", NAMES)
def test_typing_in_a_long_text_takes_the_short_way(name):
    tokens = load(name).tokenize(SOME_WORDS * 200)
    found = edits.after_edit(tokens, edits.TextEdit(5000, 5000, "7"), parse_special=False)
    assert found.ids.tolist() == load(name).encode(found.text).tolist()
