"""Many texts at once give what each gives alone, in the container that they came in."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.core.generated import every_shortcut
from tests.support import load, texts

TEXTS = ["Hello world", None, "", "片"]
IDS = [[9906, 1917], None, [], [35818]]
COUNTS = [2, None, 0, 1]


def listed(rows):
    return [None if ids is None else ids.tolist() for ids in rows]


@pytest.mark.parametrize("make", [list, tuple, iter, lambda values: np.array(values, object)])
def test_a_list_gives_a_list(make):
    assert load("llama-3").count(make(TEXTS)) == COUNTS
    assert listed(load("llama-3").encode(make(TEXTS))) == IDS


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string()), None])
def test_a_series_keeps_its_index_and_its_gaps(dtype):
    series = pd.Series(TEXTS, [7, 7, 2, 0], dtype, "text")
    expected = pd.Series(COUNTS, series.index, "Int64", "text")
    pd.testing.assert_series_equal(load("llama-3").count(series), expected)
    ids = load("llama-3").encode(series)
    assert listed(ids) == IDS
    assert ids.index.equals(series.index)


def test_an_arrow_array_gives_one():
    sliced = pa.array(["x", *TEXTS], pa.large_string())[1:]
    chunked = pa.chunked_array([TEXTS[:1], TEXTS[1:]])
    for array in (sliced, chunked, sliced.dictionary_encode()):
        assert load("llama-3").count(array).to_pylist() == COUNTS
        assert load("llama-3").encode(array).to_pylist() == IDS


def test_special_tokens_go_around_each_text_but_not_a_gap():
    tokenizer = load("llama-3")
    assert tokenizer.count(TEXTS, add_special=True) == [3, None, 1, 2]
    assert tokenizer.count([]) == tokenizer.encode([], add_special=True) == []
    assert tokenizer.count([float("nan"), pd.NA], add_special=True) == [None, None]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["a", 7], "position 1 must be a str, not int"),
        (pd.DataFrame({"text": ["a"]}), "one column of the DataFrame"),
        (pa.table({"text": ["a"]}), "one column of the Table"),
        ({"text": ["a"]}, "one column of the dict"),
        ({"a", "b"}, "no order"),
        (b"abc", "must be a str, not bytes"),
        (None, "must be a str, not NoneType"),
        (["a", "b\ud83d"], "position 1 holds a lone surrogate"),
    ],
)
def test_what_is_not_text_is_refused(values, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        load("llama-3").count(values)


@pytest.mark.parametrize("name", ["llama-3", "mistral-v3", "gpt2", "bert", "t5"])
@given(rows=st.lists(texts, max_size=5), add_special=st.booleans(), parse_special=st.booleans())
def test_each_row_is_what_its_text_gives_alone(name, rows, add_special, parse_special):
    tokenizer = load(name)
    switches = {"add_special": add_special, "parse_special": parse_special}
    alone = [tokenizer.tokenize(text, **switches) for text in rows]
    results = [tokenizer.encode_rows(rows, spans=True, **switches)]
    with every_shortcut(part_bytes=120):
        results.append(tokenizer.encode_rows(rows, spans=True, **switches))
        assert tokenizer.count(rows, **switches) == list(map(len, alone))
        assert listed(tokenizer.encode(rows, **switches)) == [t.ids.tolist() for t in alone]
    for found in results:
        for index, tokens in enumerate(alone):
            own = slice(*found.offsets[index : index + 2])
            assert found[index].tolist() == tokens.ids.tolist()
            assert (found.ends[own] <= len(tokens.text)).all()
            if tokens.verbatim:
                assert found.starts[own].tolist() == tokens.starts.tolist()
                assert found.ends[own].tolist() == tokens.ends.tolist()
