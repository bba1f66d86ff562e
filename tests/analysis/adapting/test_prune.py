import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tokviz
from tests.analysis.adapting.support import declaration, findings, german, pieces, small
from tests.analysis.prompts.support import prompt_text
from tests.support import load, texts
from tokviz.analysis.adapting.settings_files import with_new_ids
from tokviz.analysis.vocabulary.reachability import unreachable
from tokviz.engines.base import Kind


def lost(tokenizer):
    vocabulary = tokenizer.vocabulary
    ids = np.flatnonzero(unreachable(tokenizer) & (vocabulary.kinds == Kind.LEARNED))
    return {vocabulary.spellings[id_] for id_ in ids}


@pytest.mark.parametrize("name", ["roberta", "mistral-v3", "t5"])
def test_splits_stay_at_the_size_that_the_corpus_needs_and_not_below(name):
    source, text = load(name), german()[:20_000]
    tight = tokviz.prune(text, source, 1500)
    assert len(tight.tokenizer.vocabulary) == 1500 and "split further" in tight.verdict
    assert tight.tokenizer.decode(tight.tokenizer.encode(text)) == source.decode(
        source.encode(text)
    )
    assert not lost(tight.tokenizer)
    exact = tokviz.prune(text, source, tight.needed)
    old, new = (t.encode(text, add_special=True).tolist() for t in (source, exact.tokenizer))
    assert [exact.new_ids[id_] for id_ in old] == new and "don't change" in exact.verdict
    assert exact.tokenizer.engine.specials.keys() == source.engine.specials.keys()
    assert source.count(text) < tight.tokenizer.count(text) < 1.6 * source.count(text)


@pytest.mark.parametrize("algorithm", ["bpe", "character-bpe", "unigram"])
@settings(max_examples=4)
@given(text=texts, start=st.integers(0, 9000), keep=st.integers(270, 399))
def test_any_size_is_met_and_nothing_kept_is_unreachable(algorithm, text, start, keep):
    source, text = small(algorithm, 400), text + declaration("eng")[start : start + 600]
    found = tokviz.prune([text], source, keep)
    assert len(found.tokenizer.vocabulary) == keep or "only" in found.verdict
    assert lost(found.tokenizer) <= lost(source)
    if found.needed <= keep:
        for parse in (False, True):
            before, after = (
                pieces(t, text, parse_special=parse) for t in (source, found.tokenizer)
            )
            assert before == after


def test_the_settings_are_renumbered_and_check_finds_nothing_new(tmp_path):
    from transformers import AutoTokenizer

    source = load("gpt2")
    found = tokviz.prune(declaration("deu_1996"), source, 3000)
    found.save(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert config["eos_token_id"] == auto.eos_token_id == 2999 and config["vocab_size"] == 3000
    assert json.loads((tmp_path / "new_ids.json").read_text())["50256"] == 2999
    text = "Any 片 text\0"
    assert auto.encode(text) == found.tokenizer.encode(text).tolist()
    assert found.tokenizer.decode(found.tokenizer.encode(text)) == text
    assert not findings(tmp_path)


def test_what_the_chat_template_writes_keeps_its_tokens():
    source = load("smollm2")
    prompt = prompt_text(source, [{"role": "user", "content": "a"}])
    found = tokviz.prune("Würde", source, 400).tokenizer
    assert pieces(found, prompt, parse_special=True) == pieces(source, prompt, parse_special=True)


def test_ids_are_found_however_deep():
    config = {"text_config": {"eos_token_id": [1, 2], "layers": 2}, "forced_decoder_ids": [[1, 2]]}
    assert with_new_ids(config, lambda id_: id_ * 10) == {
        "text_config": {"eos_token_id": [10, 20], "layers": 2},
        "forced_decoder_ids": [[1, 20]],
    }


def test_refusals_name_a_size_that_works():
    with pytest.raises(tokviz.TokvizError, match="can't hold") as refusal:
        tokviz.prune("the", small(), 100)
    least = int(re.search(r"Keep (\d+) or more", str(refusal.value))[1])
    assert len(tokviz.prune("the", small(), least).new_ids) == least == 257
    for text, source, keep, message in (
        ("the", small(), 500, "has 500 entries"),
        ("", small(), 300, "no text in it"),
        ("the", small("wordpiece"), 300, "is a WordPiece tokenizer"),
    ):
        with pytest.raises(tokviz.TokvizError, match=message):
            tokviz.prune(text, source, keep)


def test_ignoring_ids_leaves_only_the_entries_that_are_gone():
    source, text = small(special_tokens=("<s>", "</s>")), "Everyone has the right to life."
    pruned = tokviz.prune(text, source, 300).tokenizer
    documents = [text, "the right of freedom and education"]
    assert tokviz.diff(source, pruned, documents).corpus.affected == 2
    for pair in ((source, pruned), (pruned, source)):
        found = tokviz.diff(*pair, documents, ignore_ids=True)
        assert [group.kind for group in found.groups] == ["entries that only one has"]
        assert [(place.document, place.column > 9) for place in found.corpus.places] == [(2, True)]
        assert "on 1 of 2 documents, and on 0 of the" in found.verdict


def test_ignoring_ids_sees_through_renumbering_but_not_another_pipeline():
    from tokenizers import Tokenizer

    source = small(special_tokens=("<s>", "</s>"))
    moved = small(special_tokens=("</s>", "<s>"))
    assert not tokviz.diff(source, moved).same
    assert "the same splits" in tokviz.diff(source, moved, ignore_ids=True).verdict
    document = json.loads(moved.engine.source) | {"normalizer": {"type": "Lowercase"}}
    found = tokviz.diff(source, Tokenizer.from_str(json.dumps(document)), ignore_ids=True)
    assert "capitals" in [group.kind for group in found.groups]
