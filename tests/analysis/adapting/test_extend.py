import io
import json
from collections import Counter
from functools import cache
from itertools import pairwise
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.analysis.adapting.support import CUT, declaration, findings, german, small
from tests.support import cut_everywhere, load, shared, texts
from tokviz.analysis.adapting import merging
from tokviz.analysis.adapting.words import TokenizedWords
from tokviz.analysis.vocabulary.reachability import unreachable

SOURCES = ["smollm2", "mistral-v3", "p50k_base", "deepseek-coder.gguf"]


@cache
def extended(name):
    source = tokviz.load(shared(f"gguf/{name}")) if name.endswith(".gguf") else load(name)
    return tokviz.extend([german()[:30_000], declaration("shn")], source, 600)


def test_it_compresses_as_well_as_the_papers_toolkit():
    found = tokviz.extend(german()[:CUT], load("smollm2"), 2000)
    before, after = (t.count(german()[CUT:]) for t in (found.source, found.tokenizer))
    assert before == 22_571 and after <= 15_964 * 1.005
    assert found.savings.share == pytest.approx(1 - after / before, abs=0.03)
    sizes = [row["added"] for row in found.rows()]
    assert sizes == [0, 125, 250, 500, 1000, 1500, 2000, 3000, 4000]
    assert found.notes == [] and 0 < max(row["changed"] for row in found.other_text) < 0.05


@given(st.lists(st.tuples(st.text("abc", min_size=1, max_size=9), st.integers(1, 4)), min_size=1))
def test_each_step_joins_a_commonest_pair_and_counts_what_it_saves(counted):
    words, counts = [list(word) for word, _ in counted], np.array([n for _, n in counted])
    ids = np.array(["abc".index(letter) for word in words for letter in word])
    # Each word is held out once, on top of its count.
    table = TokenizedWords(ids, np.array([*map(len, words)]), counts + 1, np.ones_like(counts))
    names = list("abc")
    for step in merging.learn(table, "abc", {}, str.__add__, holds_out=True):
        pairs, before = Counter(), sum(map(len, words))
        left, right = (names[part] for part in step.parts)
        for word, count in zip(words, counts, strict=True):
            for pair in pairwise(word):
                pairs[pair] += count
            for at in range(len(word)):
                if word[at : at + 2] == [left, right]:
                    word[at : at + 2] = [left + right]
        assert step.uses == pairs[left, right] == max(pairs.values())
        assert step.saved == before - sum(map(len, words))
        names.append(step.piece)
    assert all(len(word) == 1 for word in words)


@pytest.mark.parametrize("name", SOURCES)
def test_old_ids_stay_and_each_new_one_is_reached(name):
    found = extended(name)
    old, new = found.source.vocabulary, found.tokenizer.vocabulary
    size = len(old.kinds)
    assert list(found.old_ids) == list(range(size, size + 600)) and len(new) == len(old) + 600
    assert new.spellings.to_list()[:size] == old.spellings.to_list()
    assert found.tokenizer.engine.specials == found.source.engine.specials
    assert not unreachable(found.tokenizer, size)[size:].any()
    assert all(
        old.spellings.join(np.array(ids)) == new.spellings[i] for i, ids in found.old_ids.items()
    )
    assert found.tokenizer.count(declaration("shn")) < found.source.count(declaration("shn")) / 1.5


@pytest.mark.parametrize("name", SOURCES)
@given(text=texts, start=st.integers(0, 30_000))
def test_new_tokens_only_join_the_sources(name, text, start):
    found, text = extended(name), text + german()[start : start + 80]
    switches = {"add_special": True, "parse_special": True}
    ids = found.tokenizer.encode(text, **switches).tolist()
    spelled = [old for id_ in ids for old in found.old_ids.get(id_, [id_])]
    assert spelled == found.source.encode(text, **switches).tolist()


def test_text_after_an_added_piece_gets_no_space_of_its_own():
    found = extended("mistral-v3")
    text = "[REFERENCE_DOC_1]a [REFERENCE_DOC_10] b[INST][REFERENCE_DOC_9]\n"
    old, new = (t.encode(text, parse_special=True) for t in (found.source, found.tokenizer))
    assert old.tolist() == new.tolist() and found.tokenizer.engine.seams
    assert "such as '[REFERENCE_DOC_" in " ".join(found.notes)


def test_an_added_letter_is_not_decoded_as_a_byte():
    tokenizer = extended("deepseek-coder.gguf").tokenizer
    assert tokenizer.decode(tokenizer.encode("Ångström, für")) == "Ångström, für"


def test_the_folder_loads_alike_in_transformers_and_lacks_only_rows(tmp_path):
    from transformers import AutoTokenizer

    found = extended("smollm2")
    found.save(tmp_path)
    auto, text = AutoTokenizer.from_pretrained(tmp_path), german()[-3000:] + "  12345<|im_end|>"
    assert auto.encode(text) == found.tokenizer.encode(text, parse_special=True).tolist()
    assert auto.chat_template == found.source.origin.settings.chat_template
    assert (auto.eos_token, auto.model_max_length) == ("<|im_end|>", 8192)
    stored = json.loads((tmp_path / "old_ids.json").read_text())
    assert {int(new): old for new, old in stored.items()} == found.old_ids
    the_sources = {(name, "warning") for name in ("missing-bytes", "pad-token", "tool-calls")}
    assert findings(tmp_path) - the_sources == {("vocab-size", "error")}


def test_added_tokens_after_the_last_entry_keep_their_ids():
    from tokenizers import Tokenizer

    live = Tokenizer.from_str(small().engine.source)
    live.add_special_tokens(["<|turn|>"])
    live.add_tokens(["Würde"])
    found = tokviz.extend(declaration("deu_1996"), live, 50).tokenizer
    assert found.encode("<|turn|>Würde", parse_special=True).tolist() == [500, 501]


def test_an_unknown_character_becomes_an_entry_under_sentencepieces_rules():
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    SentencePieceTrainer.train(
        sentence_iterator=iter(declaration("eng").splitlines()),
        model_writer=(file := io.BytesIO()),
        model_type="bpe",
        vocab_size=300,
        minloglevel=2,
    )
    source = SentencePieceProcessor(model_proto=file.getvalue())
    found = tokviz.extend("Würde,  ｆür 12 " * 50, source, 100)
    tokens = found.tokenizer.tokenize("Würde, für")
    assert tokens.to_frame().text.tolist() == [" Würde", ",", " für"]
    assert source.unk_id() in found.old_ids[tokens.ids[0]]
    assert found.tokenizer.encode("All human").tolist() == source.encode("All human")


def test_an_entry_that_no_text_would_give_is_replaced():
    # "qz" is a word only before an "x", so its own text never gives it.
    source = small(size=257, pattern="qz(?=x)|vw|.")
    found = tokviz.extend("qzx qzx qzx vw", source, 1)
    assert found.tokenizer.vocabulary.text(257) == "vw"


def test_cutting_the_corpus_changes_no_entry():
    text = declaration("deu_1996")[:3000]
    whole = tokviz.extend(text, small(), 100)
    with cut_everywhere(part_bytes=400):
        assert tokviz.extend(text, small(), 100).old_ids == whole.old_ids


def test_past_the_limit_rare_words_are_left_out_with_a_note():
    with mock.patch("tokviz.limits.DISTINCT_WORD_BYTES", 2000):
        found = tokviz.extend(declaration("deu_1996"), small(), 50)
    assert "the rarest were left out" in found.notes[0] and found.tokenizer.count(" Recht") == 1


def test_a_pattern_that_cuts_marks_is_said_to_cap_the_gain():
    cut, whole = (tokviz.savings(declaration("hin"), small(pattern=p), 50) for p in ("gpt2", None))
    assert "caps the gain" in cut.notes[0] and not whole.notes


def test_a_tiny_corpus_says_what_it_lacks():
    found = tokviz.extend("Würde", small(), 100)
    assert found.verdict.startswith("Added only 4 of 100 entries")
    assert "too short to hold any out" in found.verdict and "only once" in found.notes[1]


@pytest.mark.parametrize(
    ("text", "algorithm", "add", "message"),
    [
        (" \n", "bpe", 5, "no text in it"),
        ([], "bpe", 5, "no text in it"),
        ("a the", "bpe", 5, "nothing to add"),
        ("Würde", "bpe", 0, "whole number from 1"),
        ("Würde", "unigram", 5, "is a unigram tokenizer"),
        ("Würde", "wordpiece", 5, "is a WordPiece tokenizer"),
        ("Würde", "character-bpe", 5, "is a character BPE tokenizer"),
    ],
)
def test_refusals(text, algorithm, add, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.extend(text, small(algorithm), add)


def test_progress_can_stop_the_learning():
    class StoppedError(Exception):
        pass

    calls = []

    def progress(done, total):
        calls.append((done, total))
        if calls.count((total, total)) > 6:
            raise StoppedError

    with pytest.raises(StoppedError):
        tokviz.extend(shared("texts/flores/deu_Latn.txt"), small(), 2000, progress=progress)
    assert calls == sorted(calls)


def test_the_sources_files_are_never_changed(tmp_path):
    from transformers import AutoTokenizer

    tokviz.train(declaration("eng"), "bpe", 300).save(f"{tmp_path}/model/")
    (tmp_path / "link").symlink_to(tmp_path / "model")
    before = {path: path.read_bytes() for path in (tmp_path / "model").iterdir()}
    found = tokviz.extend(declaration("deu_1996"), tmp_path / "model", 10)
    for name in ("model", "link"):
        with pytest.raises(tokviz.TokvizError, match="never changed"):
            found.save(tmp_path / name, overwrite=True)
    live = tokviz.extend("Würde", AutoTokenizer.from_pretrained(tmp_path / "model"), 1)
    with pytest.raises(tokviz.TokvizError, match="never changed"):
        live.save(tmp_path / "model", overwrite=True)
    with pytest.raises(tokviz.TokvizError, match="Name a folder"):
        found.save(tmp_path / "mine.json")
    found.save(tmp_path / "out")
    (tmp_path / "out/chat_template.jinja").write_text("Another model's")
    with pytest.raises(tokviz.TokvizError, match=r"already exists, with .*chat_template"):
        found.save(tmp_path / "out")
    found.save(tmp_path / "out", overwrite=True)
    assert {path.name for path in (tmp_path / "out").iterdir()} == set(found.files)
    assert {path: path.read_bytes() for path in (tmp_path / "model").iterdir()} == before
