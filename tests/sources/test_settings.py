"""A model's settings against transformers, on awkward folders and from every source."""

import inspect
import json
import random
import shutil

import pytest
import transformers
from transformers import AutoTokenizer
from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

import tokviz
from tests.support import load
from tokviz.loading import load_files
from tokviz.sources.catalog import entries
from tokviz.sources.tokenizer_classes import choose_class, defaults_of, known_classes

TRAINED = json.loads(tokviz.train("low lower lowest newer wider " * 3, "bpe", 262).file)
FILE = json.dumps(TRAINED | {"added_tokens": []}).encode()
SPELLINGS = ["<a>", "<b>", "[c]", "<|d|>", "<e f>"]
TEXT = "low <a> wider<b>  [c] x<|d|>y <e f> <|endoftext|> <mask></s><new> lowest"


def awkward_files(chance):
    def some(options):
        return {name: value for name, value in options.items() if chance.random() < 0.5}

    def token(**more):
        flags = {flag: chance.random() < 0.3 for flag in ("lstrip", "rstrip", "single_word")}
        return {"content": chance.choice(SPELLINGS), "normalized": False, **flags, **more}

    def named(**more):
        roles = ("bos", "eos", "pad", "unk")
        forms = [None, token(**more), *SPELLINGS[:3]]
        return some({f"{role}_token": chance.choice(forms) for role in roles})

    numbered = enumerate(chance.sample([*SPELLINGS, "<new>"], 3), 262)
    config = named(__type="AddedToken") | some(
        {
            "tokenizer_class": chance.choice(["GPT2Tokenizer", "PreTrainedTokenizerFast"]),
            "added_tokens_decoder": {
                id_: token(content=content, special=chance.random() < 0.7)
                for id_, content in numbered
            },
            "additional_special_tokens": ["<|d|>"],
            "image_token": "<e f>",
            "padding_side": chance.choice(["left", "right"]),
            "truncation_side": "left",
            "model_max_length": chance.choice([77, 10**30]),
            "chat_template": chance.choice(["old", [{"name": "default", "template": "listed"}]]),
        }
    )
    documents = {"tokenizer_config.json": config} | some(
        {"special_tokens_map.json": named(), "added_tokens.json": {"<new>": 262}}
    )
    documents["config.json"] = {"model_type": chance.choice(["gpt2", "granite", "codegen"])}
    templates = some({"chat_template.jinja": b"new", "additional_chat_templates/t.jinja": b"tools"})
    files = {name: json.dumps(document).encode() for name, document in documents.items()}
    return {"tokenizer.json": FILE, **files, **templates}


def save(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def assert_same(tokenizer, theirs):
    settings, templates = tokenizer.origin.settings, theirs.chat_template or {}
    assert settings.special_tokens == theirs.special_tokens_map
    assert settings.padding_side == theirs.padding_side
    assert settings.truncation_side == theirs.truncation_side
    assert (settings.max_length or int(1e30)) == pytest.approx(theirs.model_max_length)
    assert settings.chat_templates == (
        templates if isinstance(templates, dict) else {"default": templates}
    )
    expected = theirs.encode(TEXT, add_special_tokens=False)
    assert tokenizer.encode(TEXT, parse_special=True).tolist() == expected


@pytest.mark.newest
@pytest.mark.parametrize("seed", range(60))
def test_awkward_folders(seed, tmp_path):
    files = awkward_files(random.Random(seed))
    theirs = AutoTokenizer.from_pretrained(save(tmp_path, files))
    for source in (tmp_path, tmp_path / "tokenizer.json", load_files(files), theirs):
        assert_same(tokviz.load(source), theirs)


@pytest.mark.newest
@pytest.mark.parametrize("seed", range(3))
def test_awkward_repositories(seed, hub, empty_folders):
    hub.files = awkward_files(random.Random(seed))
    theirs = AutoTokenizer.from_pretrained(save(empty_folders / "copy", hub.files))
    assert_same(tokviz.load("some/model"), theirs)


def test_a_processors_template_is_the_last_resort():
    files = {"tokenizer.json": FILE, "chat_template.json": b'{"chat_template": "processor"}'}
    assert load_files(files).origin.settings.chat_template == "processor"
    files["tokenizer_config.json"] = b'{"chat_template": "config"}'
    assert load_files(files).origin.settings.chat_template == "config"


def test_a_changed_setting_is_read_again(tmp_path):
    for side in ("left", "right"):
        config = json.dumps({"padding_side": side}).encode()
        save(tmp_path, {"tokenizer.json": FILE, "tokenizer_config.json": config})
        assert tokviz.load(tmp_path).origin.settings.padding_side == side


def test_another_programs_config_is_left_alone(tmp_path):
    save(tmp_path, {"tokenizer.json": FILE, "config.json": b"// Not a model's."})
    assert tokviz.facts(tmp_path / "tokenizer.json")["files"] == ["tokenizer.json"]


@pytest.mark.parametrize(
    "config",
    [
        *(b"{", b"[]", b'{"added_tokens_decoder": [1]}', b'{"added_tokens_decoder": {"x": {}}}'),
        *(b'{"pad_token": {"content": 1}}', b'{"additional_special_tokens": [1]}'),
    ],
)
def test_damaged_settings(config):
    with pytest.raises(tokviz.TokvizError, match=r"damaged|must be"):
        load_files({"tokenizer.json": FILE, "tokenizer_config.json": config})


def test_a_folders_own_settings_beat_the_catalogs(tmp_path):
    shutil.copy(load("t5").origin.path, tmp_path)
    assert tokviz.facts(tmp_path)["pad_token"] == "<pad>"
    save(tmp_path, {"tokenizer_config.json": b'{"pad_token": "</s>", "padding_side": "left"}'})
    assert tokviz.batch(["a b c", "a"], tmp_path).input_ids[1][0] == 1


@pytest.mark.newest
@pytest.mark.parametrize("name", ["gpt2", "bert", "roberta", "t5", "smollm2"])
def test_the_catalog_has_the_publishers_settings(name):
    settings, entry = load(name).origin.settings, entries()[name]
    theirs = AutoTokenizer.from_pretrained(entry.repo, revision=entry.revision)
    assert settings.special_tokens == theirs.special_tokens_map
    assert (settings.max_length, settings.padding_side) == (theirs.model_max_length, "right")


def test_a_sentence_models_own_limit_counts():
    facts = tokviz.facts(load("sentence-transformers/all-MiniLM-L6-v2"))
    assert facts["length_limit"] == 256 and "sentence_bert_config.json" in facts["files"]


@pytest.mark.newest
def test_the_table_of_classes_is_transformers():
    for name, fields in known_classes().items():
        theirs = getattr(transformers, name)
        parameters = inspect.signature(theirs.__init__).parameters
        assert fields.get("padding_side", "right") == theirs.padding_side
        for role, spelling in defaults_of(name).items():
            assert role not in parameters or str(parameters[role].default) == spelling
        for model_type in fields.get("model_types", "").split():
            registered = TOKENIZER_MAPPING_NAMES[model_type].removesuffix("Fast")
            assert registered in (choose_class("", model_type), "MistralCommonBackend")
