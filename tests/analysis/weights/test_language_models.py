"""The `models` extra, on small real models."""

import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

import tokviz
from tests.support import load
from tokviz.analysis.weights import language_models


@cache
def model(name, weights=None):
    pytest.importorskip("sentence_transformers", reason="needs the models extra")
    return tokviz.LanguageModel(load(name), weights)


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(language_models, "find_spec", lambda name: None)
    with pytest.raises(tokviz.TokvizError, match=r"pip install -e '\.\[models\]'"):
        tokviz.embed_texts(["a"])


@pytest.mark.newest
def test_a_words_vector_depends_on_its_sentence():
    bert = model("bert")
    assert bert.contextual("river bank")[1].shape == (4, 768)
    sentences = [
        "They fished from the river bank.",
        "The bank of the stream was muddy.",
        "She went to a savings bank.",
    ]
    similar = language_models.similarities(bert.word_vectors("bank", sentences))
    assert similar[0, 1] > similar[0, 2]
    assert language_models.similarities(model("gpt2").word_vectors("bank", sentences))[0, 2] < 0.8
    with pytest.raises(tokviz.TokvizError, match="doesn't predict"):
        bert.repeat(5)


@pytest.mark.newest
def test_generation_agrees_with_the_probabilities():
    steps = list(model("gpt2").predict("one, two, three,", generate=3))
    assert [int(step.generated.sum()) for step in steps] == [0, 1, 2, 3]
    assert steps[-1].tokens.text == "one, two, three, four, five"
    (scored,) = model("gpt2").predict(steps[-1].tokens.text)
    assert np.isnan(scored.probabilities[0])
    assert scored.probabilities[1:] == pytest.approx(steps[-1].probabilities[1:], abs=1e-4)


@pytest.mark.newest
def test_a_glitch_token_cannot_be_repeated():
    assert model("gpt2").repeat(40241)["confirmed"]
    for ordinary in (3290, 23282, 1634):
        assert not model("gpt2").repeat(ordinary)["confirmed"]


@pytest.mark.newest
def test_whole_texts():
    pytest.importorskip("sentence_transformers", reason="needs the models extra")
    found = tokviz.embed_texts(["A dog barks.", "A puppy is yapping.", "Tax law " * 300])
    assert found.vectors.shape == (3, 768)
    assert found.similarities[0, 1] > found.similarities[0, 2]
    assert found.notes == ["Text 3 has 602 tokens, and was truncated to the first 384."]


def test_a_word_is_never_found_inside_another():
    assert language_models.find_word("bank", "The embankment by the Bank") == (22, 26)
    assert language_models.find_word("银行", "我去银行了") == (2, 4)
    with pytest.raises(tokviz.TokvizError, match="not a whole word"):
        language_models.find_word("bank", "The embankment")


@pytest.mark.newest
def test_equal_vectors_get_their_reason():
    sentences = ["The bank was muddy.", "A bank.", "The bank raised its rates."]
    (note,) = model("gpt2").word_notes("bank", sentences)
    assert note.startswith("Sentences 1 and 3 are the same up to the word")
    assert model("bert").word_notes("bank", sentences) == []


@pytest.mark.newest
def test_a_sentence_model_that_another_library_cached(tmp_path):
    pytest.importorskip("sentence_transformers", reason="needs the models extra")
    program = """
import numpy, tokviz, transformers
name = "sentence-transformers/all-MiniLM-L6-v2"
transformers.AutoModel.from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)
found = tokviz.embed_texts(["A dog barks."], name)
print(found.limit, f"{numpy.linalg.norm(found.vectors):.3f}")
"""
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert printed.split() == [b"256", b"1.000"]
