"""A GGUF file's header, from a path, the models folder, an upload, the Hub and Ollama."""

import hashlib
import json
import shutil

import pytest

import tokviz
from tests.engines.gguf.files import write, write_bpe
from tokviz import loading
from tokviz.sources.catalog_files import listing

TEMPLATE = "{{ bos_token }}{{ messages[0].content }}"
CHAT = [{"role": "user", "content": "the"}]


@pytest.fixture(scope="module")
def header(tmp_path_factory):
    path = tmp_path_factory.mktemp("gguf") / "model.gguf"
    return write_bpe(path, pre="qwen2", chat_template=TEMPLATE).read_bytes()


def test_a_file_of_any_size_loads_from_its_header(header, empty_folders):
    path = empty_folders / "models/huge.gguf"
    with path.open("wb") as file:
        file.write(header)
        file.truncate(50_000_000_000)
    assert loading.own_names()[0] == "huge.gguf"
    for tokenizer in (
        tokviz.load(path),
        loading.load_named("huge.gguf"),
        loading.load_files({"cut.gguf": header + b"\0" * 9}),
    ):
        facts = tokviz.facts(tokenizer)
        assert (facts["bos_token"], facts["length_limit"]) == ("<bos>", 4096)
        assert facts["sha256"] == hashlib.sha256(header).hexdigest()
        assert tokviz.chat(CHAT, tokenizer).tokens.text == "<bos>the"


@pytest.mark.parametrize("kept", [5, 30, 2000, -1])
def test_a_cut_header_is_refused(header, kept):
    with pytest.raises(tokviz.TokvizError, match=r"incomplete.*ends inside its header"):
        loading.load_files({"model.gguf": header[:kept]})


@pytest.mark.parametrize(
    ("model", "fields", "message"),
    [
        ("gpt2", {"pre": "unheard-of", "merges": ["a b"]}, "'unheard-of' rules"),
        ("gpt2", {"pre": "qwen2", "metaspace.prepend_scheme": "first"}, "mark before each text"),
        ("gemma4", {"metaspace.prepend_scheme": "always"}, "prepend_scheme, 'always'"),
        ("rwkv", {}, "type 'rwkv'"),
        ("none", {}, "no vocabulary"),
        ("gpt2", {"pre": "qwen2"}, "no merges"),
        ("llama", {"scores": [1.0]}, "scores don't cover"),
    ],
)
def test_what_is_not_reproduced_is_refused_by_name(model, fields, message, tmp_path):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.load(write(tmp_path / "model.gguf", model, ["a", "b", "ab"], **fields))


def test_only_the_header_comes_from_the_hub_and_only_once(hub, header, go_offline, monkeypatch):
    monkeypatch.setattr("tokviz.sources.hub.CHUNK_BYTES", 50_000)
    names = ("mmproj-F16", "Tiny-Q4_K_M", "Tiny-Q8_0", "BF16/Tiny-BF16-00001-of-00002")
    hub.files = {f"{name}.gguf": header + bytes(3_000_000) for name in names}
    hub.files["config.json"] = b'{"model_type": "qwen2"}'
    assert tokviz.facts("some/tiny-GGUF")["files"] == ["Tiny-Q4_K_M.gguf"]
    assert hub.bytes_sent < len(header) + 60_000
    go_offline()
    loading.kept.forget_all()
    assert not loading.needs_outside_download("some/tiny-GGUF")
    assert tokviz.chat(CHAT, "some/tiny-GGUF").tokens.text == "<bos>the"


def test_different_models_in_one_repository_need_a_choice(hub, header):
    hub.files = {"one-Q4_0.gguf": header, "two-Q4_0.gguf": header}
    with pytest.raises(tokviz.TokvizError, match=r"one-Q4_0\.gguf, two-Q4_0\.gguf"):
        tokviz.load("some/both")
    for name in ("some/both/two-Q4_0.gguf", "https://hf.co/some/both/blob/main/two-Q4_0.gguf"):
        assert tokviz.facts(name)["files"] == ["two-Q4_0.gguf"]


def test_ollamas_models(hub, header, empty_folders, monkeypatch):
    store, digest = empty_folders / "ollama", hashlib.sha256(header).hexdigest()
    monkeypatch.setenv("OLLAMA_MODELS", str(store))
    (store / "blobs").mkdir(parents=True)
    (store / f"blobs/sha256-{digest}").write_bytes(header)
    weights = {"mediaType": "application/vnd.ollama.image.model", "digest": f"sha256:{digest}"}
    for place, layers in {
        "registry.ollama.ai/library/qwen3/8b": [weights],
        "registry.ollama.ai/library/qwen3/latest": [weights],
        "registry.ollama.ai/library/remote/cloud": None,
        "registry.ollama.ai/me/mine/v1": [weights],
        "hf.co/a/b-GGUF/Q4_K_M": [weights],
    }.items():
        (store / "manifests" / place).parent.mkdir(parents=True, exist_ok=True)
        (store / "manifests" / place).write_text(json.dumps({"layers": layers}))
    names = ["hf.co/a/b-GGUF:Q4_K_M", "qwen3:8b", "qwen3:latest", "me/mine:v1"]
    assert loading.own_names() == names
    assert [row["name"] for row in listing() if row["source"] == "Ollama"] == names
    for name in (*names, "Qwen3"):
        assert "template of its own" in tokviz.facts(name)["notes"][0]
        assert not loading.needs_outside_download(name)
    assert tokviz.chat(CHAT, "qwen3:8b").tokens.text == "<bos>the"
    for model in ("qwen3:8b", "me/mine:v1"):
        assert tokviz.chat({"model": model, "messages": CHAT}).tokenizer.name == model
    shutil.rmtree(store / "blobs")
    with pytest.raises(tokviz.TokvizError, match="only part of qwen3:8b"):
        tokviz.load("qwen3:8b")
    with pytest.raises(tokviz.TokvizError, match="Ollama has no model 'qwen3:4b'"):
        tokviz.load("qwen3:4b")
    assert hub.requests == []
