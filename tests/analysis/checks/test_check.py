"""Each check against a fault that was put into a sound model."""

import json
from functools import cache
from itertools import pairwise

import pytest

import tokviz
from tests.analysis.checks import faults
from tests.analysis.checks.faults import (
    CONFIG,
    a_class_with_its_own_pipeline,
    stop_on_another_token,
    weights,
)
from tests.analysis.checks.planting import CHATML, edited, follow, sound_files, written
from tests.support import NAMES, load
from tokviz.analysis.checks.check import check_in_steps
from tokviz.analysis.checks.of_reach import unreachable_entries
from tokviz.loading import load_files
from tokviz.sources.settings import SETTINGS_FILES


@cache
def checked_entry(name):
    return tokviz.check(load(name))


def uploaded(files):
    return load_files(
        {n: c if isinstance(c, bytes) else json.dumps(c).encode() for n, c in files.items()}
    )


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
    ("plant", "name", "severity", "words", "ids"), [case_of(*fault) for fault in faults.FAULTS]
)
def test_a_planted_fault_is_one_finding_which_its_fix_clears(
    plant, name, severity, words, ids, tmp_path
):
    def checked(folder):
        # AutoTokenizer takes most of a check's time, and doesn't run on an upload.
        needs_folder = name == "auto-tokenizer" or "model.safetensors" in files
        return tokviz.check(written(tmp_path / folder, files) if needs_folder else uploaded(files))

    files = sound_files()
    plant(files)
    found = checked("faulty")
    finding = next(f for f in found.findings if f.check == name and words in f.problem)
    assert finding.severity == severity and finding.fix
    assert found.ok is (severity != "error"), found.findings
    assert ids is None or finding.evidence[0].ids[: len(ids)] == ids
    assert json.loads(json.dumps(found.to_dict()))["ok"] is found.ok
    if words in faults.NEED_THE_ORIGINAL:
        assert not finding.edits
        assert words == "system" or any(file in finding.fix for file in files)
    elif words not in faults.OF_USE:
        # Lowercasing, which the class leaves out, has findings of its own.
        others = [f for f in found.findings if f is not finding]
        assert not others or plant is a_class_with_its_own_pipeline
        follow(finding, files)
        assert checked("fixed").findings == others


def test_a_fix_names_the_file_the_key_and_the_value():
    faults.pad_with_the_turn_end(files := sound_files())
    assert tokviz.check(uploaded(files)).findings[0].fix == (
        "Before fine-tuning, set pad_token in tokenizer_config.json and special_tokens_map.json to "
        '"<pad>", and set pad_token_id in config.json and generation_config.json to 0.'
    )


@pytest.mark.newest
def test_the_fixes_for_a_published_model_clear_its_findings(tmp_path):
    settings = load("smollm2").origin.settings
    held = {*SETTINGS_FILES, "tokenizer.json", "vocab.json"} & {*settings.files.names()}
    files = {name: json.loads(settings.raw(name)) for name in held}
    files["merges.txt"] = settings.raw("merges.txt")
    found = checked_entry("smollm2")
    assert [(f.check, [other.check for other in f.also]) for f in found.findings if f.edits] == [
        ("pad-token", []),
        ("copies", ["auto-tokenizer"]),
    ]
    assert found.verdict == "Passed: smollm2 has 4 warnings in 15 checks."
    for finding in found.findings:
        follow(finding, files)
    left = tokviz.check(written(tmp_path, files)).findings
    assert [finding.check for finding in left] == ["tool-calls", "missing-bytes"]


@pytest.mark.parametrize(
    "source",
    [
        # EOS closes every conversation, as in Phi-3's and BlenderBot's.
        CHATML + "<|endoftext|>",
        CHATML.removesuffix("{% endif %}") + "{% else %}<|endoftext|>{% endif %}",
        # A reply is opened by the end of the user's turn, as in Llama 2's.
        "{% for m in messages %}{% if m.role == 'assistant' %}{{ m.content }}<|im_end|>{% else %}"
        "{{ m.content }}<|im_start|>assistant\n{% endif %}{% endfor %}",
    ],
)
def test_a_template_that_leaves_no_turn_open_is_not_said_to(source):
    faults.template(source)(files := sound_files())
    assert "template" in tokviz.check(uploaded(files)).passed


def test_an_open_reply_does_not_hide_a_wrong_stop():
    faults.template(faults.NEVER_ASKS)(files := sound_files())
    files["generation_config.json"]["eos_token_id"] = 2
    assert tokviz.check(uploaded(files)).findings[0].check == "stop-token"


def test_adding_macro_makes_macrophages_unreachable():
    def add(file):
        token = file["added_tokens"][0] | {"content": "macro", "special": False}
        file["added_tokens"].append(token | {"id": len(file["model"]["vocab"])})

    found = tokviz.check(edited("smollm2", add)).findings
    (finding,) = (f for f in found if f.check == "unreachable")
    assert finding.severity == "warning" and b" macrophages" in finding.evidence[0].spellings
    assert 'set single_word to true for "macro" in added_tokens in edited.json' in finding.fix


@pytest.mark.parametrize("is_last", [True, False])
def test_a_shadowing_token_is_taken_out_only_if_that_renumbers_no_other(is_last):
    def add(file):
        contents = ["<|new|>", "*="] if is_last else ["*=", "<|new|>"]
        first = file["added_tokens"][0] | {"special": False}
        for id_, content in enumerate(contents, len(file["model"]["vocab"])):
            file["added_tokens"].append(first | {"id": id_, "content": content})

    (finding,) = unreachable_entries(edited("gpt2", add))
    assert ("remove" in finding.fix, "renumber" in finding.fix) == (is_last, not is_last)


def test_the_verdict_says_what_was_not_checked_and_which_file_to_add(tmp_path):
    files = sound_files()
    template = files[CONFIG].pop("chat_template")
    weights(290)(files)
    found = tokviz.check(written(tmp_path, files))
    assert found.ok and found.verdict == (
        f"Passed in part: {tmp_path.name} has no findings in 7 of 15 checks. Not checked: the chat "
        "format. Add chat_template.jinja, if the model has it."
    )
    assert "tv-verdict tv-good" not in found._repr_html_()
    assert found.to_dict()["unchecked"] == [
        {"what": "the chat format", "file": "chat_template.jinja", "needs_folder": False}
    ]
    whole = tokviz.check(written(tmp_path, {"chat_template.jinja": template.encode()}))
    assert whole.verdict.startswith("Passed: ") and "tv-verdict tv-good" in whole._repr_html_()


def test_a_template_is_not_failed_for_want_of_the_settings_that_it_reads():
    source = "{{ bos_token + '' }}" + CHATML
    files = {
        "tokenizer.json": sound_files()["tokenizer.json"],
        "chat_template.jinja": source.encode(),
    }
    found = tokviz.check(uploaded(files))
    assert not found.findings and "Add tokenizer_config.json and config.json" in found.verdict


def test_what_does_not_apply_is_not_said_to_be_lacking():
    assert checked_entry("bert").verdict.startswith("Passed: ")
    assert "Add" not in checked_entry("llama-3").verdict


@pytest.mark.parametrize("name", NAMES)
def test_every_catalog_entry_passes(name):
    found = checked_entry(name)
    assert found.ok, found.findings
    assert not {"round-trip", "unreachable"} & found.skipped.keys()


def test_an_upload_is_checked_as_far_as_it_can_be():
    files = sound_files()
    stop_on_another_token(files)
    found = tokviz.check(uploaded(files))
    assert not found.ok and "auto-tokenizer" in found.skipped
    assert "Failed" in found._repr_html_()


def test_an_adapter_is_not_taken_for_the_models_weights(tmp_path):
    found = tokviz.check(written(tmp_path, sound_files() | {"adapter_model.safetensors": b""}))
    assert found.skipped["embedding-rows"].startswith("The tokenizer has no model's")


def test_a_tokenizer_json_needs_no_added_tokens_key():
    faults.drop_a_byte("Z")(files := sound_files())
    del files["tokenizer.json"]["added_tokens"]
    files[CONFIG]["extra_special_tokens"] = ["<tool>"]
    mended = {finding.check for finding in tokviz.check(uploaded(files)).findings if finding.edits}
    assert {"missing-bytes", "settings"} <= mended


def test_each_step_adds_to_the_last_and_says_that_more_is_to_come():
    steps = list(check_in_steps("gpt2"))
    assert steps[0].verdict == "So far: gpt2 has no findings, with 11 checks to go."
    assert "round-trip" in steps[0].passed
    for before, after in pairwise(steps):
        assert set(after.pending) < set(before.pending)
        assert set(before.passed) <= set(after.passed)
        assert before.verdict.startswith("So far")
    assert not steps[-1].pending
    assert steps[-1].verdict.startswith("Passed")
