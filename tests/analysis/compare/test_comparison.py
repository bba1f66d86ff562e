"""One text under several tokenizers."""

from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import load, texts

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


def test_a_lossy_tokenizer_is_never_the_fewest():
    llama, t5 = tokviz.compare("สวัสดีตอนเช้าทุกคน", [load("llama-3"), load("t5")]).rows()
    assert t5["tokens"] < llama["tokens"]
    assert (llama["lossy"], llama["ratio"], t5["lossy"], t5["ratio"]) == (False, 1, True, None)


@given(text=texts, add_special=st.booleans())
def test_alignment_places_every_token_inside_its_stretch(text, add_special):
    comparison = tokviz.compare(text, map(load, NAMES), add_special=add_special)
    bounds, firsts, _ = comparison.alignment
    columns, owners = comparison.alignment.columns(4)
    for lane, own, sliced in zip(comparison.tokenizations, firsts, columns, strict=True):
        stretch = np.repeat(np.arange(len(own) - 1), np.diff(own))
        assert (lane.starts >= bounds[stretch]).all() and (lane.ends <= bounds[stretch + 1]).all()
        assert np.diff(sliced).sum() == len(lane) and set(np.diff(sliced)) <= {0, 1, 2, 3, 4}
        assert np.bincount(owners, np.diff(sliced), len(own) - 1).tolist() == np.diff(own).tolist()
    assert not tokviz.compare(text, [load("gpt2"), load("r50k_base")]).alignment.differs.any()
