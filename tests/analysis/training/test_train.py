import re

import pytest
import tokenizers
from sentencepiece import SentencePieceProcessor

import tokviz
from tests.support import load, shared
from tokviz import limits
from tokviz.analysis.training.train import ALGORITHMS, after_merges

LESSON = "low low low low low lower lower lowest newer newer wider"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_original_library_loads_the_result(algorithm, tmp_path):
    text, reports = shared("texts/prose.txt").read_text("utf-8")[:100_000], []
    trained = tokviz.train(
        text,
        algorithm,
        600,
        special_tokens=["<mine>"],
        normalization="lowercase",
        progress=lambda *r: reports.append(r),
    )
    trained.save(path := tmp_path / "out")
    if algorithm == "sentencepiece":
        expected = SentencePieceProcessor(model_file=str(path)).encode("Hello there")
    else:
        expected = tokenizers.Tokenizer.from_file(str(path)).encode("Hello there").ids
    assert trained.tokenizer.encode("hello THERE").tolist() == expected
    assert tokviz.explain("hello THERE", trained.tokenizer).ids == expected
    assert len(tokviz.load(path).vocabulary) == 600
    assert "<mine>" in trained.tokenizer.engine.specials
    assert reports[-1][0] == reports[-1][1]
    own, rival = trained.report([load("llama-3")])
    assert own["tokens"] == trained.tokenizer.count(trained.held_out) > rival["tokens"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("size", [1, 7, 14, 5000])
@pytest.mark.parametrize("length", [0, 3000])
def test_the_suggested_size_works(algorithm, size, length):
    text = LESSON + shared("texts/prose.txt").read_text("utf-8")[:length]
    with pytest.raises(tokviz.TokvizError, match="vocabulary size of") as caught:
        tokviz.train(text, algorithm, size if length or size != 14 else 8)
    workable = int(re.search(r"size of (\d+)", str(caught.value))[1])
    assert (
        abs(len(tokviz.train(text, algorithm, workable).tokenizer.vocabulary) - workable)
        <= workable // 20
    )


def test_an_existing_file_is_kept(tmp_path):
    trained, path = tokviz.train(LESSON, "bpe", 260), tmp_path / "mine.json"
    path.write_text("precious")
    with pytest.raises(tokviz.TokvizError, match="already exists"):
        trained.save(path)
    assert path.read_text() == "precious"
    trained.save(path, overwrite=True)
    assert path.read_bytes() == trained.file


def test_stepping_through_merges():
    tokenizer = tokviz.train(LESSON, "bpe", 262).tokenizer
    assert after_merges("low", tokenizer, 0) == [b"l", b"o", b"w"]
    assert len(after_merges("low", tokenizer, 1)) == 2
    assert after_merges("low", tokenizer, 2) == [b"low"]


def test_empty_and_oversized_text(monkeypatch):
    with pytest.raises(tokviz.TokvizError, match="no text"):
        tokviz.train(" \n ")
    monkeypatch.setattr(limits, "TRAINING_BYTES", 10)
    with pytest.raises(tokviz.TokvizError, match="over the limit"):
        tokviz.train(LESSON)
