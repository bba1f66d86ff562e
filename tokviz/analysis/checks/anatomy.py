"""What a tokenizer's file says, in terms that can be set beside another's."""

import hashlib
import json
import re
from typing import Any

import numpy as np

from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.added import WithAddedTokens
from tokviz.engines.base import Engine, Kind
from tokviz.engines.huggingface.engine import HuggingFaceEngine
from tokviz.engines.huggingface.entries import merges
from tokviz.engines.huggingface.pipeline import steps
from tokviz.engines.patterns import PATTERNS
from tokviz.engines.sentencepiece.engine import SentencePieceEngine
from tokviz.engines.tiktoken.engine import TiktokenEngine

# The left piece, the right piece and what they make.
Merge = tuple[str, str, str]

RESERVED_KINDS = (Kind.SPECIAL, Kind.ADDED, Kind.UNKNOWN)
_FLAGS = ("lstrip", "rstrip", "single_word", "normalized")
_MODEL_OPTIONS = (
    *("unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk"),
    *("byte_fallback", "ignore_merges", "max_input_chars_per_word"),
)
# No ID depends on these.
_IGNORED_OPTIONS = ("type", "trim_offsets")
_SENTENCEPIECE_OPTIONS = ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces")


def _innermost(tokenizer: Tokenizer) -> Engine:
    engine = tokenizer.engine
    return engine.inner if isinstance(engine, WithAddedTokens) else engine


def reserved_spellings(tokenizer: Tokenizer) -> list[str]:
    """The tokens that are matched whole, always or on request."""
    vocabulary = tokenizer.vocabulary
    ids = np.flatnonzero(np.isin(vocabulary.kinds, RESERVED_KINDS))
    return [vocabulary.text(id_) for id_ in ids.tolist()]


def merges_of(tokenizer: Tokenizer) -> list[Merge] | None:
    """None if the format has no list of merges."""
    engine = _innermost(tokenizer)
    if isinstance(engine, HuggingFaceEngine) and engine.algorithm == "BPE":
        return list(merges(engine.read_model()))
    return None


def flags_of(tokenizer: Tokenizer) -> dict[str, str]:
    """The flags that are on, for each reserved token that can have them."""
    engine, tokens = tokenizer.engine, list[Any]()
    if isinstance(engine, WithAddedTokens):
        tokens += engine.tokens.values()
    elif isinstance(engine, HuggingFaceEngine):
        tokens += engine.added.values()
    # With no normalizer, it makes no difference whether a token is matched before or after it.
    flags = _FLAGS if stages_of(tokenizer).get("normalizer") != "none" else _FLAGS[:-1]
    return {
        token.content: ", ".join(flag for flag in flags if getattr(token, flag, False)) or "none"
        for token in tokens
    }


def stages_of(tokenizer: Tokenizer) -> dict[str, str]:
    """Each stage's settings, in the format's own words. One that it doesn't state is left out."""
    engine = _innermost(tokenizer)
    if tokenizer.engine.library == "GGUF" and engine.algorithm == "WordPiece":
        # Part of this is done outside the inner engine, whose settings would mislead.
        stages = dict.fromkeys(("normalizer", "pre-tokenizer"), "llama.cpp's own for BERT")
    elif isinstance(engine, HuggingFaceEngine):
        stages = _of_tokenizer_json(engine)
    elif isinstance(engine, SentencePieceEngine):
        stages = _of_sentencepiece(engine)
    elif isinstance(engine, TiktokenEngine):
        stages = {"normalizer": "none", "pre-tokenizer": _by_pattern(engine.pattern)}
    else:
        stages = {"model": engine.algorithm}
    return stages | {"post-processor": _layout(tokenizer)}


def _described(name: str, options: dict[str, Any]) -> str:
    listed = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in options.items()]
    return f"{name}({', '.join(listed)})" if listed else name


def _digest(table: bytes) -> str:
    return hashlib.sha256(table).hexdigest()[:8]


def _stage(stage: Any) -> str:
    described = []
    for step in steps(stage):
        options = {key: value for key, value in step.items() if key not in _IGNORED_OPTIONS}
        if table := options.pop("precompiled_charsmap", None):
            options["table"] = _digest(table.encode())
        described.append(_described(step["type"], options))
    return ", ".join(described) or "none"


def _by_pattern(pattern: str) -> str:
    name = next((name for name, known in PATTERNS.items() if known == pattern), None)
    return f"bytes, split by {name}'s pattern" if name else f"bytes, split by {pattern}"


def _splitting(stage: Any) -> str:
    """The two usual ways to split bytes by a pattern read as they do for a rank file."""
    match steps(stage):
        case [{"type": "ByteLevel", "use_regex": True, "add_prefix_space": False}]:
            return _by_pattern(PATTERNS["r50k_base"])
        case [
            {"type": "Split", "behavior": "Isolated", "invert": False, "pattern": {"Regex": regex}},
            {"type": "ByteLevel", "use_regex": False, "add_prefix_space": False},
        ]:
            return _by_pattern(regex)
    return _stage(stage)


def _of_tokenizer_json(engine: HuggingFaceEngine) -> dict[str, str]:
    pipeline = engine.tokenizer
    options = {key: value for key in _MODEL_OPTIONS if (value := getattr(pipeline.model, key, 0))}
    return {
        "normalizer": _stage(pipeline.normalizer),
        "pre-tokenizer": _splitting(pipeline.pre_tokenizer),
        "model": _described(engine.algorithm, options),
        # A ByteLevel decoder stores options that it never uses.
        "decoder": re.sub(r"ByteLevel\(.*?\)", "ByteLevel", _stage(pipeline.decoder)),
    }


def _of_sentencepiece(engine: SentencePieceEngine) -> dict[str, str]:
    spec = engine.model.normalizer_spec
    options = {key: getattr(spec, key) for key in _SENTENCEPIECE_OPTIONS}
    if spec.precompiled_charsmap:
        options["table"] = _digest(spec.precompiled_charsmap)
    fallback = {"byte_fallback": True} if engine.model.trainer_spec.byte_fallback else {}
    return {
        "normalizer": _described(spec.name or "identity", options),
        "pre-tokenizer": "none",
        "model": _described(engine.algorithm, fallback),
    }


def _layout(tokenizer: Tokenizer) -> str:
    """What `add_special` makes of a text and of a pair, such as "[CLS] A [SEP]"."""

    def spelled(pair: bool) -> str:
        contents = [slot.content for slot in tokenizer.engine.template(pair)]
        return " ".join(c if isinstance(c, str) else tokenizer.vocabulary.text(c) for c in contents)

    return f"{spelled(False)}, or for a pair {spelled(True)}"
