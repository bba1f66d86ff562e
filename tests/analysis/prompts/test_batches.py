"""Batches equal what transformers makes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.analysis.prompts.support import auto_tokenizer
from tests.support import file_of, load
from tokviz.analysis.prompts.batches import rows_of_lines

sentences = st.lists(
    st.sampled_from(["I", "love", "tokenizers", "naïve", "2024!"]), min_size=1, max_size=9
).map(" ".join)
sides = st.sampled_from(["left", "right"])


def test_known_batch():
    batch = tokviz.batch(["I love AI", "Hello"], load("bert"))
    assert batch.input_ids == [[101, 1045, 2293, 9932, 102], [101, 7592, 102, 0, 0]]
    assert batch.attention_mask[1] == [1, 1, 1, 0, 0]
    assert batch.padding_share == pytest.approx(0.2)


@pytest.mark.parametrize("name", ["bert", "roberta", "t5", "gpt2"])
@given(
    rows=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4),
    paired=st.booleans(),
    length=st.none() | st.integers(6, 20),
    fixed=st.booleans(),
    add_special=st.booleans(),
    padding_side=sides,
    truncation_side=sides,
)
def test_batches_equal_transformers(
    name, rows, paired, length, fixed, add_special, padding_side, truncation_side
):
    texts, pairs = map(list, zip(*rows, strict=True))
    pairs, fixed = pairs if paired else None, fixed and length is not None
    theirs = auto_tokenizer(name)
    theirs.padding_side, theirs.truncation_side = padding_side, truncation_side
    theirs.pad_token = theirs.pad_token or "<|endoftext|>"
    expected = theirs(
        texts,
        pairs,
        padding="max_length" if fixed else "longest",
        truncation=length is not None,
        max_length=length,
        add_special_tokens=add_special,
        return_token_type_ids=True,
    )
    ours = tokviz.batch(
        texts,
        load(name),
        pairs=pairs,
        padding=length if fixed else "longest",
        padding_side=padding_side,
        pad_token="<|endoftext|>" if name == "gpt2" else None,
        truncation=length,
        truncation_side=truncation_side,
        add_special=add_special,
    )
    assert {key: ours.to_dict()[key] for key in expected} == dict(expected)


def test_what_was_cut_is_kept():
    assert tokviz.batch(["one two three"], load("bert"), truncation=4).cut == [["three"]]
    left = tokviz.batch(["one two three"], load("bert"), truncation=3, truncation_side="left")
    assert left.cut == [["one two"]]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("gpt2", {}, "no pad token.*endoftext"),
        ("gpt2", {"pad_token": "two words"}, "must be one"),
        ("bert", {"truncation": True}, "a length"),
        ("bert", {"padding": True}, "a length"),
        ("bert", {"truncation": 1}, "at least 2"),
        ("bert", {"pairs": ["x"]}, "First: 2. Second: 1"),
        ("bert", {"padding": 10**9}, "over the limit"),
    ],
)
def test_bad_batches(name, options, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.batch(["a", "b c"], load(name), **options)


def folder_with(folder, name, **config):
    (folder / "tokenizer.json").write_bytes(file_of(name).read_bytes())
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


def test_the_pad_token_and_sides_are_the_models_own(tmp_path):
    from transformers import AutoTokenizer

    sides = {"padding_side": "left", "truncation_side": "left"}
    folder = folder_with(tmp_path, "t5", tokenizer_class="T5Tokenizer", pad_token="</s>", **sides)
    texts = ["Hello", "One two three four five six"]
    theirs = AutoTokenizer.from_pretrained(folder)(
        texts, padding=True, truncation=True, max_length=5
    )
    ours = tokviz.batch(texts, folder, truncation=5)
    assert ours.input_ids == theirs["input_ids"]
    assert ours.input_ids[0][0] == 1 and ours.padding_side == "left"
    assert tokviz.batch(texts, folder, padding_side="right").attention_mask[0][-1] == 0


def test_a_pad_token_is_not_guessed_from_its_spelling(tmp_path):
    with pytest.raises(tokviz.TokvizError, match="no pad token"):
        tokviz.batch(["a", "b c"], folder_with(tmp_path, "roberta", pad_token=None))


def test_a_live_tokenizer_brings_its_pad_token():
    live = auto_tokenizer("smollm2")
    assert tokviz.batch(["a", "a b"], live).input_ids[0][-1] == live.pad_token_id


@pytest.mark.parametrize(
    ("texts", "pairs", "expected"),
    [
        ("a\n\nb\n", None, (["a", "b"], None)),
        ("a\n\nb\n", "x\r\n \r\ny", (["a", "b"], ["x", "y"])),
        ("a\nb\nc", "x\n\nz", (["a", "b", "c"], ["x", "", "z"])),
        ("a\n\nc", "x\ny\n", (["a", "", "c"], ["x", "y", ""])),
    ],
)
def test_a_blank_line_never_shifts_the_pairs(texts, pairs, expected):
    assert rows_of_lines(texts, pairs) == expected


def test_a_typed_special_token_is_noticed():
    bert = load("bert")
    assert tokviz.batch(["a"], bert, pairs=["b [MASK]"]).typed_special == "[MASK]"
    assert tokviz.batch(["[MASK]"], bert, parse_special=True).typed_special is None
