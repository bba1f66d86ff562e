"""tokenizer.json under the tokenizers library."""

import json

from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors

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
