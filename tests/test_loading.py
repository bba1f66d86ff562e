"""Names, files of every format, other libraries' objects, and damaged files."""

import json
import random
import shutil
import tempfile
from functools import cache
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from hypothesis import settings
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import tokviz
from tests.engines.gguf.files import write
from tests.support import file_of, hub_file, load, openai_encoding, shared
from tokviz import limits
from tokviz.loading import load_files, load_named
from tokviz.sources.catalog import find_entry
from tokviz.sources.catalog_files import listing
from tokviz.view.results import to_html

TEXT = "Hello wörld, tokenizers! 1234 片"


def same_ids(source, name, **options):
    ids = tokviz.load(source, **options).encode(TEXT).tolist()
    assert ids == load(name).encode(TEXT).tolist()


@pytest.mark.parametrize(
    ("model", "entry"),
    [
        *[("gpt-5", "o200k_base"), ("gpt-4o", "o200k_base"), ("GPT-4", "cl100k_base")],
        *[("text-davinci-003", "p50k_base"), ("gemini-1.5-pro", "gemini-1.5")],
        *[("gemini-2.5-flash", "gemma-3"), ("gemini-3.5-flash", "gemma-4")],
        ("gemini-live-2.5-flash", "gemma-3"),
    ],
)
def test_model_names(model, entry):
    assert find_entry(model).name == entry


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("claude-3-opus", "offers no estimate"),
        ("gemini-9-ultra", "doesn't guess"),
        ("gemini-exp-1206", "no tokenizer mapping"),
        ("mistral-large-latest", "No tokenizer is published .* estimate, name tekken"),
        ("lama-3", "Did you mean 'llama-3'"),
        ("./missing.model", "no file or folder"),
        (42, "Can't load a int"),
    ],
)
def test_names_that_cannot_be_loaded(name, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.load(name)


def test_formats_are_told_by_content(tmp_path):
    for name in ("mistral-v3", "llama-3", "tekken", "bert"):
        (tmp_path / name).mkdir()
        same_ids(shutil.copy(file_of(name), tmp_path / name / "tokenizer.model"), name)
        same_ids(tmp_path / name, name)


def test_loose_files(tmp_path):
    for filename in ("vocab.json", "merges.txt"):
        shutil.copy(hub_file("openai-community/gpt2", filename), tmp_path)
    same_ids(tmp_path / "vocab.json", "gpt2")
    same_ids(load_files({path.name: path.read_bytes() for path in tmp_path.iterdir()}), "gpt2")
    words = hub_file("google-bert/bert-base-uncased", "vocab.txt").read_text("utf-8")
    (tmp_path / "mine.txt").write_text(words, "utf-8-sig", newline="\r\n")
    same_ids(tmp_path / "mine.txt", "bert")
    same_ids(hub_file("google-t5/t5-small", "spiece.model"), "t5")


def test_an_unknown_rank_file_needs_its_pattern(tmp_path):
    path = tmp_path / "mine.tiktoken"
    path.write_bytes(file_of("llama-3").read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(tokviz.TokvizError, match="pass pattern="):
        tokviz.load(path)
    same_ids(path, "llama-3", pattern="llama-3")


def test_other_libraries_objects_are_copied_and_left_alone():
    same_ids(openai_encoding("cl100k_base"), "cl100k_base")
    same_ids(sentencepiece.SentencePieceProcessor(str(file_of("mistral-v3"))), "mistral-v3")
    live = tokenizers.Tokenizer.from_file(str(file_of("bert")))
    live.enable_padding(length=64)
    live.enable_truncation(4)
    before = live.to_str()
    same_ids(live, "bert")
    assert live.to_str() == before


def test_padding_stored_in_a_hub_repo_is_switched_off():
    assert load("sentence-transformers/all-mpnet-base-v2").count("Hello world") == 2


def test_the_models_folder(empty_folders):
    shutil.copy(shared("vocabularies/p50k_base.tiktoken"), empty_folders / "models/renamed.txt")
    assert tokviz.load("p50k_base").encode("hello").tolist() == [31373]
    assert load_named("renamed.txt").encode("hello").tolist() == [31373]
    ready = {row["name"] for row in listing() if row["offline"]}
    assert ready == {
        "p50k_base",
        "p50k_edit",
        "llama-3",
        "llama-4",
        "mistral-v3",
        "tekken",
        "renamed.txt",
    }


def test_a_name_from_a_page_is_never_a_path(hub, empty_folders):
    path = shutil.copy(file_of("mistral-v3"), empty_folders / "secret.model")
    for name in (str(path), "../secret.model", "models/../secret.model"):
        with pytest.raises(tokviz.TokvizError, match="No tokenizer, model or file"):
            load_named(name)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"<!DOCTYPE html>", "web page"),
        (b'{"a": 1}', "merges.txt"),
        (b'{"a": "b"}', "not a tokenizer"),
        (b'{"model": {', "damaged"),
        (b"\x00\x01\x02", "not a tokenizer file"),
    ],
)
def test_wrong_files_get_their_own_message(data, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        load_files({"tokenizer.json": data})


def test_files_cut_at_a_clean_place_are_refused():
    files = {
        name: hub_file("openai-community/gpt2", name).read_bytes()
        for name in ("vocab.json", "merges.txt")
    }
    files["merges.txt"] = b"\n".join(files["merges.txt"].splitlines()[:20_000])
    model = ModelProto.FromString(file_of("mistral-v3").read_bytes())
    model.ClearField("normalizer_spec")
    for cut in (files, {"cut.model": model.SerializeToString()}):
        with pytest.raises(tokviz.TokvizError, match="incomplete"):
            load_files(cut)


def test_tokenizers_with_one_file_name_stay_apart(tmp_path):
    for name in ("gpt2", "bert"):
        (tmp_path / name).mkdir()
        shutil.copy(file_of(name), tmp_path / name / "tokenizer.json")
    rows = tokviz.compare(TEXT, sorted(tmp_path.glob("*/tokenizer.json"))).rows()
    assert [row["tokenizer"].split("/")[-2] for row in rows] == ["bert", "gpt2"]


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.model").open("wb") as file:
        file.truncate(limits.TOKENIZER_FILE_BYTES + 1)
    with pytest.raises(tokviz.TokvizError, match="over the limit of 200 MB"):
        tokviz.load(tmp_path / "big.model")


@cache
def small_files():
    """A small tokenizer in each format, with the file to damage first."""
    text = shared("texts/prose.txt").read_text("utf-8")[:30_000]
    sizes = {"bpe": 400, "wordpiece": 300, "unigram": 200, "sentencepiece": 200}
    found = {name: {"t": tokviz.train(text, name, size).file} for name, size in sizes.items()}
    found["normalizing sentencepiece"] = {
        "t": tokviz.train(text, "sentencepiece", 200, normalization="nfkc").file
    }
    bpe, wordpiece = (json.loads(found[name]["t"])["model"] for name in ("bpe", "wordpiece"))
    vocabulary = {"vocab.json": json.dumps(bpe["vocab"]).encode()}
    merges = {"merges.txt": "\n".join(["#version: 0.2", *map(" ".join, bpe["merges"])]).encode()}
    tekken = json.loads(file_of("tekken").read_bytes())
    tekken["vocab"] = tekken["vocab"][:300]
    tekken["config"]["default_vocab_size"] = 1300
    t5 = json.loads(file_of("t5").read_bytes())
    t5["model"]["vocab"], t5["added_tokens"] = t5["model"]["vocab"][:200], t5["added_tokens"][:3]
    with tempfile.TemporaryDirectory() as folder:
        pieces, pairs = list(bpe["vocab"]), list(map(" ".join, bpe["merges"]))
        gguf = write(Path(folder, "t"), "gpt2", pieces, pre="qwen2", merges=pairs).read_bytes()
    return found | {
        "precompiled": {"t": json.dumps(t5).encode()},
        "gguf": {"t": gguf},
        "vocab.json": vocabulary | merges,
        "merges.txt": merges | vocabulary,
        "vocab.txt": {"vocab.txt": "\n".join(wordpiece["vocab"]).encode()},
        "ranks": {"t": b"\n".join(file_of("llama-3").read_bytes().splitlines()[:400])},
        "tekken": {"t": json.dumps(tekken).encode()},
    }


def damaged(data, chance):
    at = int(len(data) * chance.random() ** chance.choice([1, 4]))
    filler = chance.choice([chance.randbytes(1), b"9" * chance.randint(1, 9), b"", b"-", b"0"])
    return (
        data[:at]
        if chance.random() < 0.2
        else data[:at] + filler + data[at + chance.randint(0, 2) :]
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"special_tokens": {"[CLS]"', '"special_tokens": {"[XLS]"'),
        ('"single": [', '"single": [{"Sequence": {"id": "B", "type_id": 0}}, '),
        ('"type": "WordPiece", "unk_token"', '"type": "BPE", "merges": [["a", "b"]], "unk_token"'),
    ],
)
def test_faults_that_the_engine_would_panic_on(old, new, capfd):
    source = json.dumps(json.loads(tokenizers.Tokenizer.from_file(str(file_of("bert"))).to_str()))
    assert old in source
    with pytest.raises(tokviz.TokvizError, match="damaged"):
        load_files({"tokenizer.json": source.replace(old, new).encode()})
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "form",
    [
        *("bpe", "wordpiece", "unigram", "sentencepiece", "normalizing sentencepiece"),
        *("vocab.json", "merges.txt", "vocab.txt", "ranks", "tekken", "precompiled", "gguf"),
    ],
)
def test_a_damaged_file_works_or_gets_a_clear_error(form, capfd):
    files, chance, refused = small_files()[form], random.Random(form), 0
    name = next(iter(files))
    assert load_files(files, pattern="llama-3").count(TEXT) > 0
    for _ in range(settings().max_examples):
        try:
            tokenizer = load_files(files | {name: damaged(files[name], chance)}, pattern="llama-3")
            to_html(tokenizer.tokenize(TEXT * 200, add_special=True))
            tokenizer.vocabulary.to_frame()
            tokviz.facts(tokenizer)
            tokviz.explain(TEXT, tokenizer)
        except tokviz.TokvizError:
            refused += 1
    assert refused
    assert capfd.readouterr().err == ""


def test_a_trained_folder_loads_from_its_zip():
    from tokviz.analysis.training.saving import zipped

    trained = tokviz.train("low lower lowest " * 9, "bpe", 262)
    tokenizer = load_files({"mine.zip": zipped("mine", trained.folder_files())})
    assert tokenizer.encode(TEXT).tolist() == trained.tokenizer.encode(TEXT).tolist()
    assert tokviz.facts(tokenizer)["eos_token"] == "<|endoftext|>" and not tokenizer.origin.notes
