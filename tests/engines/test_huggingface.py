"""tokenizer.json under the tokenizers library."""

import json

import pytest
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, processors

import tokviz
from tests.support import load
from tokviz.engines.byte_level import all_from_byte_level, from_byte_level
from tokviz.engines.huggingface.engine import HuggingFaceEngine


def test_a_tie_between_unigram_paths_is_replayed_as_the_engine_breaks_it():
    (word,) = tokviz.explain("-" * 22, load("t5")).words
    assert word.ids == load("t5").encode("-" * 22).tolist() and word.steps


def test_a_tokenizer_is_built_like_another_only_if_no_part_that_decides_ids_differs():
    document = {
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False},
        "model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]},
    }
    source = json.dumps(document)
    engine = HuggingFaceEngine(source)

    def is_like(**parts):
        other = Tokenizer.from_str(source)
        for name, part in parts.items():
            setattr(other, name, part)
        return engine.is_built_like(other)

    assert is_like(pre_tokenizer=pre_tokenizers.ByteLevel(add_prefix_space=False))
    assert not is_like(pre_tokenizer=pre_tokenizers.ByteLevel(add_prefix_space=True))
    assert not is_like(normalizer=normalizers.NFC())
    assert not is_like(post_processor=processors.BertProcessing(("b", 1), ("b", 1)))
    assert not engine.is_built_like(Tokenizer.from_str(source.replace('["a b"]', "[]")))
    (longer := Tokenizer.from_str(source)).add_tokens(["ba"])
    assert not engine.is_built_like(longer)


def test_a_whole_vocabulary_is_spelled_as_its_pieces_are_one_by_one():
    pieces = ["", "Ġa", "", "<｜x｜>", "Ġ中", "a b", "", *map(chr, range(0x150)), "🙂", ""]
    assert all_from_byte_level(pieces) == list(map(from_byte_level, pieces))


@pytest.mark.parametrize("name", ["smollm2", "t5"])
def test_some_tokens_are_spelled_as_the_whole_vocabulary_spells_them(name):
    engine = load(name).engine
    ids = load(name).vocabulary.ids[::-1].repeat(2)
    assert engine.spellings_of(ids).to_list() == engine.entries.spellings.take(ids).to_list()
    assert not len(engine.spellings_of(ids[:0]))


def test_partial_entries_are_those_that_python_cannot_decode():
    vocabulary = load("gpt2").vocabulary
    spellings = vocabulary.spellings.to_list()
    assert vocabulary.partial.tolist() == [
        spelling.decode(errors="ignore").encode() != spelling for spelling in spellings
    ]


def test_added_tokens_keep_their_ids_where_special_ones_are_read_as_text():
    publisher = Tokenizer(models.BPE({"a": 0, "<": 1, ">": 2, "s": 3, " ": 4}, []))
    publisher.normalizer = normalizers.Lowercase()
    publisher.add_special_tokens(["<s>"])
    publisher.add_tokens([AddedToken("AS", lstrip=True), "<a>"])
    tokenizer = tokviz.load(publisher)
    publisher.encode_special_tokens = True
    text = "A<s>  aS<a>"
    assert tokenizer.encode(text).tolist() == publisher.encode(text).ids == [0, 1, 3, 2, 6, 7]
    assert tokenizer.encode(text, parse_special=True).tolist() == [0, 5, 6, 7]
