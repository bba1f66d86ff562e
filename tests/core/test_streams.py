"""Ordinary texts stream at any size, however they arrive."""

import base64
import json
import random
import re
from unittest import mock

import pytest

import tokviz
from tests.core.generated import long_text
from tests.support import hub_file, load

_RANDOM = random.Random(0).randbytes(30_000)
TEXTS = {
    "English": long_text("prose"),
    "JSON objects": json.dumps([{"id": f"k{n}"} for n in range(6000)], separators=(",", ":")),
    "JSON words": json.dumps(long_text("prose").split(), separators=(",", ":")),
    "JSON pairs": json.dumps([[n, n] for n in range(6000)], separators=(",", ":")),
    "base64": base64.b64encode(_RANDOM).decode(),
    "hexadecimal": _RANDOM.hex(),
    "Chinese": "人人生而自由在尊严和权利上一律平等。" * 1000,
    "bare Chinese": "人人生而自由在尊严和权利上一律平等" * 1000,
    "a word a line": "\n".join(long_text("prose").split()),
}
_SPACELESS = [kind for kind in TEXTS if kind != "bare Chinese"]


@pytest.fixture(autouse=True)
def small_limits():
    with (
        mock.patch("tokviz.core.fast.parts.PART_BYTES", 4_000),
        mock.patch("tokviz.limits.UNCUT_TEXT_BYTES", 12_000),
    ):
        yield


def check_streams(tokenizer, text):
    expected = tokenizer.engine.encode([text], False)[0].tolist()
    assert tokenizer.encode(text).tolist() == expected
    for pieces in (re.split("(?= )", text), re.split("(?<= )", text), text):
        assert sum(tokenizer.count_stream(pieces)) == len(expected)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, kind) for name in ("llama-4", "gpt2", "mistral-v3") for kind in _SPACELESS),
        *(("bert", kind) for kind in TEXTS if kind != "hexadecimal"),
        *(("t5", kind) for kind in ("English", "a word a line")),
    ],
)
def test_catalog_tokenizers(name, kind):
    check_streams(load(name), TEXTS[kind])


def test_unigram_pipelines_that_split_only_at_spaces():
    check_streams(tokviz.load(hub_file("google/flan-t5-small", "tokenizer.json")), TEXTS["English"])
    trained = tokviz.train([TEXTS["English"]], "unigram", 500).tokenizer
    check_streams(trained, TEXTS["English"])


def test_a_text_with_no_safe_cut_is_refused():
    with pytest.raises(tokviz.TokvizError, match="no place where this tokenizer"):
        load("llama-3").count("ACGT" * 4000)
