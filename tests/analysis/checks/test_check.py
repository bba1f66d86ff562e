"""Each check against a fault that was put into a sound model."""

import json

import numpy as np
import pytest
from safetensors.numpy import save

import tokviz
from tests.analysis.checks.planting import CHATML, TEXT, sound_files, written
from tests.support import NAMES, load, shared
from tokviz.loading import load_files

CONFIG = "tokenizer_config.json"


def template(source):
    return lambda files: files[CONFIG].update(chat_template=source)


def setting(file, **values):
    return lambda files: files.setdefault(file, {}).update(values)


def add_file(name, content):
    return lambda files: files.update({name: content})


def weights(rows):
    return add_file("model.safetensors", save({"wte.weight": np.zeros((rows, 2), np.float32)}))


def add_bos_and_write_it(files):
    bos = {"SpecialToken": {"id": "<bos>", "type_id": 0}}
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    files["tokenizer.json"]["post_processor"] = {
        "type": "TemplateProcessing",
        "single": [bos, first],
        "pair": [bos, first, second],
        "special_tokens": {"<bos>": {"id": "<bos>", "ids": [1], "tokens": ["<bos>"]}},
    }
    files[CONFIG]["chat_template"] = "{{ bos_token }}" + CHATML


def stop_on_another_token(files):
    files["generation_config.json"]["eos_token_id"] = 4


def only_the_tokenizer_says_where_to_stop(files):
    del files["generation_config.json"], files["config.json"]
    files[CONFIG]["eos_token"] = "<|endoftext|>"


def plain_text_roles(files):
    files[CONFIG]["chat_template"] = (
        "{% for m in messages %}[INST] {{ m.tool_calls }}{{ tools or '' }} [/INST]"
        "{{ m.content }}{{ eos_token }}{% endfor %}"
    )


def misspell_the_pad_token(files):
    files[CONFIG]["pad_token"] = "<PAD>"
    files["config.json"]["vocab_size"] = 320


def drop_a_byte(piece):
    def edit(files):
        vocabulary = files["tokenizer.json"]["model"]["vocab"]
        vocabulary["<gone>"] = vocabulary.pop(piece)

    return edit


def drop_merges(files):
    del files["tokenizer.json"]["model"]["merges"][-10:]


def add_a_first_space(files):
    files["tokenizer.json"]["pre_tokenizer"]["pretokenizers"][1]["add_prefix_space"] = True


def another_copy(files):
    files["tokenizer.model"] = tokviz.train(TEXT, "sentencepiece", 40).file


def a_class_with_its_own_pipeline(files):
    files[CONFIG]["tokenizer_class"] = "GPT2Tokenizer"
    files["tokenizer.json"]["normalizer"] = {"type": "Lowercase"}


LAST_ONLY = "{% if m.role == 'assistant' and loop.last %}Now: {% endif %}{{ m.content }}"
# The fault, and the check, severity, words and evidence that it must bring.
FAULTS = [
    (add_bos_and_write_it, "double-bos", "warning", "BOS comes twice", [1, 1]),
    (template("<bos><bos>" + CHATML), "double-bos", "error", "writes BOS twice", [1, 1]),
    (setting(CONFIG, pad_token="<|im_end|>"), "pad-token", "warning", "ends a turn", [3]),
    (stop_on_another_token, "stop-token", "error", "runs on", [3]),
    (only_the_tokenizer_says_where_to_stop, "stop-token", "warning", "runs on", [3]),
    (
        template("{% for m in messages %}{{ m.content }} and {% endfor %}"),
        "stop-token",
        "warning",
        "No special",
        [],
    ),
    (template(CHATML.replace("im_start", "im_strat")), "markers", "error", "<|im_strat|>", []),
    (plain_text_roles, "markers", "warning", "[INST], [/INST]", []),
    (template("{% for m in messages %}"), "template", "error", "fails", None),
    (template("{{ messages[0].content }}"), "template", "error", "leaves out", []),
    (
        template(CHATML.replace("in messages", "in messages if m.role != 'system'")),
        "template",
        "warning",
        "system",
        [],
    ),
    (
        template(CHATML.replace("m.tool_calls or ", "")),
        "tool-calls",
        "warning",
        "drops tool calls",
        [],
    ),
    (
        template(CHATML.replace("{{ m.content }}", LAST_ONLY)),
        "earlier-turns",
        "warning",
        "cache",
        [],
    ),
    (setting("config.json", vocab_size=288), "vocab-size", "error", "2 IDs past", [288, 289]),
    (
        setting("config.json", vocab_size=None, text_config={"vocab_size": 289}),
        "vocab-size",
        "error",
        "1 ID past",
        [289],
    ),
    (weights(287), "embedding-rows", "error", "3 IDs past", [287, 288, 289]),
    (setting("config.json", eos_token_id=4), "settings", "warning", "which token is EOS", [3]),
    (setting("config.json", eos_token_id=999), "settings", "error", "not in the vocabulary", [3]),
    (
        setting("special_tokens_map.json", pad_token="<bos>"),
        "settings",
        "warning",
        "as pad_token",
        [0],
    ),
    (
        setting("added_tokens.json", **{"<|im_end|>": 4}),
        "settings",
        "error",
        "numbers 1 token",
        [4],
    ),
    (misspell_the_pad_token, "settings", "warning", "lacks: <PAD>", []),
    (setting(CONFIG, add_bos_token=True), "settings", "warning", "adds no BOS", []),
    (
        add_file("chat_template.jinja", f"Hi {CHATML}".encode()),
        "settings",
        "warning",
        "different chat templates",
        None,
    ),
    (add_file("generation_config.json", b'{"eos'), "settings", "error", "damaged", None),
    (another_copy, "copies", "error", "tokenizer.json and tokenizer.model", []),
    (a_class_with_its_own_pipeline, "auto-tokenizer", "error", "GPT2Tokenizer", []),
    (add_a_first_space, "round-trip", "warning", "don't survive", []),
    (setting("tokenizer.json", decoder=None), "round-trip", "error", "garbled", []),
    (drop_a_byte("Z"), "missing-bytes", "error", ": 5A.", []),
    (drop_a_byte("Ą"), "missing-bytes", "warning", ": 04.", []),
    (drop_merges, "unreachable", "warning", "10 entries", [280, 281]),
]


def case_of(plant, name, severity, words, ids):
    # Before version 5, transformers takes tokenizer.json as it stands, whatever the class.
    marks = [pytest.mark.newest] if plant is a_class_with_its_own_pipeline else []
    return pytest.param(plant, name, severity, words, ids, id=f"{name}: {words}", marks=marks)


def test_a_sound_model_has_no_findings(tmp_path):
    files = sound_files()
    weights(320)(files)  # Rows to spare are usual.
    files["config.json"]["vocab_size"] = 320
    found = tokviz.check(written(tmp_path, files))
    assert (found.findings, list(found.skipped)) == ([], ["copies"])
    assert found.ok and found.verdict == f"Passed: {tmp_path.name} has no findings in 14 checks."


@pytest.mark.parametrize(
    ("plant", "name", "severity", "words", "ids"), [case_of(*fault) for fault in FAULTS]
)
def test_a_planted_fault_is_found(plant, name, severity, words, ids, tmp_path):
    files = sound_files()
    plant(files)
    found = tokviz.check(written(tmp_path, files))
    finding = next(f for f in found.findings if f.check == name and words in f.problem)
    assert finding.severity == severity and finding.fix
    assert found.ok is (severity != "error"), found.findings
    assert ids is None or finding.evidence[0].ids[: len(ids)] == ids
    assert json.loads(json.dumps(found.to_dict()))["ok"] is found.ok


@pytest.mark.parametrize("name", NAMES)
def test_every_catalog_entry_passes(name):
    found = tokviz.check(load(name))
    assert found.ok, found.findings
    assert not {"round-trip", "unreachable"} & found.skipped.keys()


@pytest.mark.parametrize("name", ["llama-spm", "phi-3", "bert-bge"])
def test_a_published_gguf_passes(name):
    assert tokviz.check(shared(f"gguf/{name}.gguf")).ok


def converted(folder, files, *, rows=290, spelled=str):
    """The sound model converted."""
    from gguf import GGUFWriter

    model = files["tokenizer.json"]["model"]
    writer = GGUFWriter(folder / "model.gguf", "llama")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-4o")
    writer.add_token_list(list(map(spelled, sorted(model["vocab"], key=model["vocab"].get))))
    writer.add_token_types([3] * 5 + [1] * 285)
    writer.add_token_merges(list(map(" ".join, model["merges"])))
    writer.add_eos_token_id(4)
    writer.add_chat_template(spelled(CHATML))
    writer.add_tensor("token_embd.weight", np.zeros((rows, 2), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return folder / "model.gguf"


def test_a_gguf_is_held_to_its_folder(tmp_path):
    files = sound_files()
    converted(written(tmp_path, files), files)
    assert "copies" in tokviz.check(tmp_path).passed
    del files["tokenizer.json"]["model"]["merges"][-1]
    converted(tmp_path, files)
    (finding,) = tokviz.check(tmp_path).findings
    assert (finding.check, finding.severity) == ("copies", "error")
    assert "model.gguf" in finding.problem and finding.evidence[0].ids == [289]


def test_a_gguf_is_checked_by_its_own_header(tmp_path):
    def renamed(text):
        """llama.cpp stops on <|im_end|> by its name, whatever the file says."""
        return text.replace("<|im_end|>", "<|over|>")

    assert not tokviz.check(converted(tmp_path, sound_files())).findings
    found = tokviz.check(converted(tmp_path, sound_files(), rows=288, spelled=renamed))
    assert [(f.check, f.severity, f.evidence[0].ids) for f in found.findings] == [
        ("stop-token", "error", [3]),
        ("embedding-rows", "error", [288, 289]),
    ]


def test_an_upload_is_checked_as_far_as_it_can_be():
    files = sound_files()
    stop_on_another_token(files)
    found = tokviz.check(load_files({n: json.dumps(c).encode() for n, c in files.items()}))
    assert not found.ok and "auto-tokenizer" in found.skipped
    assert "Failed" in found._repr_html_()


def test_an_adapter_is_not_taken_for_the_models_weights(tmp_path):
    found = tokviz.check(written(tmp_path, sound_files() | {"adapter_model.safetensors": b""}))
    assert found.skipped["embedding-rows"].startswith("The tokenizer has no model's")
