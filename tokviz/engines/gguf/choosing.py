"""Choose the engine for a GGUF file, or refuse the file by the name of what it holds."""

from typing import Any

from tokviz.engines.gguf.bpe import ByteBpe, Gemma4Bpe, ScoredBpe
from tokviz.engines.gguf.engine import GgufEngine
from tokviz.engines.gguf.families import FAMILIES
from tokviz.engines.gguf.vocabulary import GgufVocabulary
from tokviz.errors import TokvizError

_WAY_OUT = "Load the original model's tokenizer instead."


def engine_for(name: str, fields: dict[str, Any]) -> tuple[GgufEngine, list[str]]:
    """The engine, and what a user should know about it."""
    vocabulary = GgufVocabulary(fields)
    model, pre = vocabulary.model, vocabulary.pre
    if model in ("none", "no_vocab") or not vocabulary.pieces:
        raise TokvizError(
            f"{name} holds no vocabulary. If it is a projector, an adapter or a later part of a "
            "model, load the model's first file."
        )
    if model == "llama":
        return ScoredBpe(vocabulary), []
    if model == "bert":
        from tokviz.engines.gguf.wordpiece import WordPiece

        return WordPiece(vocabulary), []
    if model == "gemma4" or (model, pre) == ("gpt2", "gemma4"):
        return Gemma4Bpe(vocabulary), []
    if model != "gpt2":
        raise TokvizError(
            f"{name} has a tokenizer of llama.cpp's type {model!r}, which tokviz doesn't "
            f"reproduce. {_WAY_OUT}"
        )
    if pre not in FAMILIES:
        raise TokvizError(
            f"{name} splits text by llama.cpp's {pre!r} rules, which tokviz doesn't reproduce. "
            f"{_WAY_OUT}"
        )
    fallback = (
        "This file doesn't say how to split text, so llama.cpp's fallback applies. The model may "
        "have been trained with other splits."
    )
    return ByteBpe(vocabulary), [fallback] if pre == "default" else []
