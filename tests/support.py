"""Real vocabularies, their publishers' engines, and texts that are hard on both."""

import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import strategies as st

import tokviz
from tokviz.sources.catalog import entries
from tokviz.sources.catalog_files import fetch
from tokviz.sources.hub import Repo

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

# Every catalog entry whose file the tests can get.
NAMES = [
    *("gemini-1.5", "gemma-3", "mistral-v3", "o200k_base", "o200k_harmony", "cl100k_base"),
    *("p50k_base", "p50k_edit", "r50k_base", "llama-3", "llama-4", "tekken", "gpt2", "roberta"),
    *("smollm2", "qwen-3", "bert", "t5", "xlm-roberta"),
]
# Shapes of tokenizer that none of those has.
OTHER_SHAPES = ["sentencepiece unigram", "converted sentencepiece"]

AWKWARD = [
    *(
        "片",
        "🪿",
        "👨‍👩‍👧‍👦",
        "🇩🇪",
        "שלום עולם",
        "مرحبا بالعالم",
        "\u1112\u1161\u11ab",
        "ﬁne",
        "ヿ",
    ),
    *("Ｆｕｌｌ", "Café naïve", "e\u0301", "a    b", "a\r\nb", "a\rb", "\ta\t", "a\0b"),
    *("a\u200bb\u200e", "", "   ", "</script>", "<b>", "$x$", "**x**", "=1+1", "\x1b[31m"),
    *("▁", "a▁b", "Ġ", "\ufeffa", "\ufffd"),
]
FRAGMENTS = [
    *AWKWARD,
    *(" ", " ", " ", "  ", "\n", "\n\n", "\r\n", "\t", ",", ".", "。", "，", "'s", "'LL", "\xa0"),
    *("\n ", "\n    ", "\n  x", ":\n\n  /", " \n", "\r\n  a"),
    *("the", " the", "Token", "ization", " Hello", "WORLD", "1", "2024", "1234567", "\u0301"),
    *("名前", "ภาษาไทย", "नमस्ते", "привет", "<s>", "</s>", "<bos>", "[CLS]", "[UNK]", "<unk>"),
    *("<|endoftext|>", "<|im_start|>", "<mask>", "<table>", "<think>", "[INST]", "##", "\u0600"),
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=40).map("".join)


@contextmanager
def cut_everywhere(group_bytes=8, part_bytes=24):
    """Make a short text take every shortcut that a long one takes."""
    with (
        mock.patch("tokviz.core.fast.by_words.SHORT_TEXT", 0),
        mock.patch("tokviz.core.fast.words.GROUP_BYTES", group_bytes),
        mock.patch("tokviz.core.fast.parts.PART_BYTES", part_bytes),
    ):
        yield


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs the test data in {SHARED / path}")
    return SHARED / path


@cache
def _load(name):
    try:
        return tokviz.load(name)
    except tokviz.TokvizError as error:
        return error


def load(name):
    if name in OTHER_SHAPES:
        return other_shape(name)
    found = _load(name)
    if isinstance(found, tokviz.TokvizError):
        pytest.skip(str(found))
    return found


def file_of(name):
    load(name)
    return fetch(entries()[name])


def hub_file(repo, filename):
    try:
        return Repo(repo).file(filename)
    except tokviz.TokvizError as error:
        pytest.skip(str(error))


@cache
def openai_encoding(name):
    """OpenAI's own definition of an encoding, reading the local copy of its file."""
    import tiktoken
    from tiktoken_ext import openai_public

    with mock.patch("tiktoken.load.read_file_cached", return_value=file_of(name).read_bytes()):
        return tiktoken.Encoding(**getattr(openai_public, name)())


@cache
def publisher(name):
    """The publisher's `encode(text)`, and whether it reads special tokens from text."""
    if name == "converted sentencepiece":
        backend = converted_sentencepiece().backend_tokenizer
        return lambda text: backend.encode(text, add_special_tokens=False).ids, True
    path = hub_file("google-t5/t5-small", "spiece.model") if name in OTHER_SHAPES else file_of(name)
    if name.startswith("llama"):
        from llama_models.llama3.tokenizer import Tokenizer as Llama3
        from llama_models.llama4.tokenizer import Tokenizer as Llama4

        model = (Llama3 if name == "llama-3" else Llama4)(path).model
        return lambda text: model.encode(text, allowed_special="all"), True
    if name == "tekken":
        from mistral_common.tokens.tokenizers.tekken import Tekkenizer

        tekken = Tekkenizer.from_file(path)
        return lambda text: tekken.encode(text, bos=False, eos=False), False
    if path.suffix == ".tiktoken":
        return lambda text: openai_encoding(name).encode(text, allowed_special="all"), True
    if path.suffix == ".json":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(path))
        return lambda text: tokenizer.encode(text, add_special_tokens=False).ids, True
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_file=str(path)).encode, False


@cache
def other_shape(name):
    if name == "sentencepiece unigram":
        return tokviz.load(hub_file("google-t5/t5-small", "spiece.model"))
    return tokviz.load(converted_sentencepiece())


@cache
def converted_sentencepiece():
    """Gemma 4's shape: SentencePiece's BPE with byte fallback, as a tokenizer.json."""
    from transformers import LlamaTokenizer

    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(file_of("mistral-v3"), Path(folder, "tokenizer.model"))
        return LlamaTokenizer.from_pretrained(folder)
