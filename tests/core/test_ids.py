"""IDs equal the publisher's engine's, on every path, and spans obey their rules."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers

import tokviz
from tests.core.generated import every_shortcut, long_text
from tests.support import (
    AWKWARD,
    NAMES,
    OTHER_SHAPES,
    file_of,
    load,
    openai_encoding,
    publisher,
    shared,
    texts,
)

# Their oracles came after the oldest libraries that tokviz supports.
_NEWEST = ("o200k_harmony", "converted sentencepiece")


def marked(names):
    return [pytest.param(n, marks=pytest.mark.newest) if n in _NEWEST else n for n in names]


def check_spans(tokens):
    starts, ends = tokens.starts, tokens.ends
    assert len(starts) == len(ends) == len(tokens)
    assert ((starts >= 0) & (starts <= ends) & (ends <= len(tokens.text))).all()
    assert (np.diff(starts) >= 0).all()


@pytest.mark.parametrize(
    ("name", "text", "switches", "ids"),
    [
        ("gpt2", "hello", {}, "31373"),
        ("gpt2", " hello", {}, "23748"),
        ("gpt2", "ganesshkumar", {}, "1030 408 71 74 44844"),
        ("gpt2", " davidjl", {}, "23282"),
        (
            "gpt2",
            "The dog eats the apples\nEl perro come las manzanas\n片仮名",
            {},
            "464 3290 25365 262 22514 198 9527 583 305 1282 39990 582 15201 292 198 "
            "31965 229 20015 106 28938 235",
        ),
        ("gpt2", "<|endoftext|>", {}, "27 91 437 1659 5239 91 29"),
        ("gpt2", "<|endoftext|>", {"parse_special": True}, "50256"),
        ("cl100k_base", "Here is some text", {}, "8586 374 1063 1495"),
        ("cl100k_base", "Show these tokens\n", {}, "7968 1521 11460 198"),
        (
            "gemma-3",
            "Hello World. This is tokenization",
            {"add_special": True},
            "2 9259 4109 236761 1174 563 8369 1854",
        ),
        (
            "gemini-1.5",
            "The quick brown fox jumps over the lazy dog",
            {},
            "651 4320 8426 25341 36271 1163 573 27894 5929",
        ),
        ("t5", "Machine Learning", {}, "5879 6630"),
        ("xlm-roberta", "Hello world", {"add_special": True}, "0 35378 8999 2"),
    ],
)
def test_known_ids(name, text, switches, ids):
    tokenizer, expected = load(name), list(map(int, ids.split()))
    assert tokenizer.encode(text, **switches).tolist() == expected
    assert tokenizer.tokenize(text, **switches).ids.tolist() == expected
    assert tokenizer.count(text, **switches) == len(expected)


def test_llama_cpp_vectors():
    files = sorted(shared("vectors").glob("*.json"))
    assert files
    for path in files:
        for case in json.loads(path.read_text("utf-8")):
            assert load(path.stem).encode(case["text"]).tolist() == case["ids"], (path, case)


@pytest.mark.parametrize("name", marked(NAMES + OTHER_SHAPES))
@given(text=texts, group_bytes=st.sampled_from([4, 16, 4000]), part=st.sampled_from([9, 4000]))
def test_every_path_gives_the_publishers_ids(name, text, group_bytes, part):
    tokenizer = load(name)
    encode, parses = publisher(name)
    assert tokenizer.encode(text, parse_special=parses).tolist() == encode(text)
    for parse_special in (False, True):
        whole = tokenizer.tokenize(text, parse_special=parse_special)
        with every_shortcut(group_bytes, part):
            cut = tokenizer.tokenize(text, parse_special=parse_special)
            ids = tokenizer.encode(text, parse_special=parse_special)
            count = sum(tokenizer.count_stream(list(text), parse_special=parse_special))
        assert ids.tolist() == cut.ids.tolist() == whole.ids.tolist()
        assert ids.tolist() == tokenizer.encode(text, parse_special=parse_special).tolist()
        assert count == len(ids)
        check_spans(whole)
        check_spans(cut)
        if whole.verbatim:
            assert cut.starts.tolist() == whole.starts.tolist()
            assert cut.ends.tolist() == whole.ends.tolist()
        assert whole.round_trips == (tokenizer.decode(whole.ids) == text)


@pytest.mark.parametrize("name", marked(NAMES))
@pytest.mark.parametrize("corpus", ["prose", "multilingual"])
def test_long_texts_give_the_publishers_ids(name, corpus):
    text = long_text(corpus)
    encode, parses = publisher(name)
    tokens = load(name).tokenize(text, parse_special=parses)
    assert tokens.ids.tolist() == encode(text)
    check_spans(tokens)
    with every_shortcut(4000, 20_000):
        assert load(name).encode(text, parse_special=parses).tolist() == tokens.ids.tolist()


@pytest.mark.parametrize("name", marked(NAMES))
def test_inputs_that_have_broken_other_tools(name):
    encode, parses = publisher(name)
    for text in AWKWARD:
        tokens = load(name).tokenize(text, parse_special=parses)
        assert tokens.ids.tolist() == encode(text)
        check_spans(tokens)
    with pytest.raises(tokviz.TokvizError, match=r"lone surrogate, U\+D83D, at character 1"):
        load(name).tokenize("a\ud83d")


@pytest.mark.parametrize("name", NAMES)
def test_special_tokens_are_read_only_on_request(name):
    tokenizer = load(name)
    for spelling, id_ in list(tokenizer.engine.specials.items())[:5]:
        text = f"a {spelling} b"
        assert tokenizer.find_special(text) == spelling
        assert id_ in tokenizer.encode(text, parse_special=True)
        kinds = {tokenizer.vocabulary.kind(id_) for id_ in tokenizer.encode(text)}
        assert "special" not in kinds


@pytest.mark.parametrize(
    "name", marked(["o200k_base", "o200k_harmony", "cl100k_base", "p50k_edit"])
)
def test_special_tokens_are_openais(name):
    assert load(name).engine.specials == openai_encoding(name)._special_tokens


@pytest.mark.parametrize("version", [3, 4])
def test_special_tokens_are_metas(version):
    module = pytest.importorskip(f"llama_models.llama{version}.tokenizer")
    published = module.Tokenizer.get_instance().special_tokens
    assert load(f"llama-{version}").engine.specials == published


@pytest.mark.parametrize("name", ["o200k_base", "p50k_edit", "llama-3"])
def test_a_first_text_is_given_every_entry_that_it_needs(name):
    encode, _ = publisher(name)
    used = load(name).engine
    for text in (
        "",
        "a",
        "".join(AWKWARD) + "<|endoftext|>",
        *map(long_text, ("prose", "multilingual")),
    ):
        fresh = pickle.loads(pickle.dumps(used))
        assert fresh.encode([text], True)[0].tolist() == encode(text)
        assert "ranks" not in vars(fresh)
    assert fresh.encode(["A later text"], True)[0].tolist() == encode("A later text")


def test_pipelines_that_can_join_across_a_space_are_not_cut():
    dropping = Tokenizer(models.BPE({"▁": 0, "a": 1, "▁▁": 2}, [("▁", "▁")]))
    dropping.pre_tokenizer = pre_tokenizers.Metaspace(split=False)
    spanning = Tokenizer.from_file(str(file_of("bert")))
    spanning.add_tokens([AddedToken("new\xa0york", normalized=True)])
    for engine, text in ((dropping, "a x " * 1100), (spanning, "in new york " * 400)):
        expected = engine.encode(text, add_special_tokens=False).ids
        assert tokviz.load(engine).encode(text).tolist() == expected


def spans(name, text, **switches):
    tokens = load(name).tokenize(text, **switches)
    return [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def test_tokens_that_share_a_character_each_span_it():
    assert spans("gpt2", "片") == ["片", "片"]
    assert spans("gemini-1.5", "a🪿") == ["a", *"🪿🪿🪿🪿"]


@pytest.mark.parametrize("name", ["roberta", "t5", "xlm-roberta", "gemini-1.5", "mistral-v3"])
def test_a_leading_space_is_inside_the_span(name):
    assert spans(name, "Hello world") == ["Hello", " world"]


def test_inserted_tokens_have_no_width():
    assert spans("bert", "Hello", add_special=True) == ["", "Hello", ""]
    assert spans("mistral-v3", "7", add_special=True) == ["", "", "7"]
    assert spans("t5", "a") == ["", "a"]


def test_spans_count_the_original_characters():
    assert spans("bert", "Cafe\u0301 ﬁ")[0] == "Cafe\u0301"
    assert spans("xlm-roberta", "ﬁne Ｆ") == ["ﬁne", " Ｆ"]


@pytest.mark.parametrize("name", ["o200k_base", "gemini-1.5", "gpt2", "bert", "t5"])
@pytest.mark.parametrize("text", [" " * 10**6, "a" * 10**6, "e" + "\u0301" * 5000], ids=len)
def test_huge_runs_finish_or_get_a_clear_error(name, text):
    try:
        check_spans(load(name).tokenize(text))
    except tokviz.TokvizError as error:
        assert "long run" in str(error)


def test_decoding_refuses_an_id_that_is_not_assigned():
    for id_ in (100256, 100261, -1, 10**12):
        with pytest.raises(tokviz.TokvizError, match=f"no token with ID {id_} .number 2"):
            load("cl100k_base").decode([1, id_])


def test_ids_become_tokens_as_they_are():
    tokens = load("gpt2").from_ids([71, 68, 31965, 229, 229])
    assert tokens.text == "he片\ufffd"
    assert tokens.starts.tolist() == [0, 1, 2, 2, 3]
    assert tokens.ends.tolist() == [1, 2, 3, 3, 4]
