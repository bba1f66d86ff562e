"""Tell a tokenizer's format by its content, and build the engine for it.

Each adapter is imported only when a file needs it, to keep start-up short.
"""

import codecs
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from tokviz.engines.base import Engine
from tokviz.engines.patterns import PATTERNS, expression_of, name_of
from tokviz.errors import Remedy, TokvizError, reported_as

FORMATS = (
    "a SentencePiece .model, tokenizer.json, vocab.json with merges.txt, vocab.txt, a tiktoken "
    "rank file, tekken.json or a .gguf"
)


class FileFormat(Enum):
    SENTENCEPIECE = auto()
    TOKENIZER_JSON = auto()
    TEKKEN = auto()
    OTHER_JSON = auto()
    RANKS = auto()
    WORDPIECE_LIST = auto()
    OTHER = auto()


class PatternNeededError(TokvizError):
    """A vocabulary was given without the pattern that splits text for it."""

    def __init__(self, problem: str, remedy: Remedy | None = None) -> None:
        super().__init__(problem, remedy or Remedy("To give it", "pattern", None))


@dataclass(frozen=True)
class Supplement:
    """What a rank file or a loose vocabulary leaves out."""

    pattern: str | None = None
    merges: bytes | None = None
    specials: dict[str, int] = field(default_factory=dict)
    bos: str = ""
    # Whether the file's hash is in the catalog.
    is_published: bool = False
    # As in a tokenizer_config.json, with each token as its spelling.
    config: Mapping[str, Any] = field(default_factory=dict)


def damaged(name: str) -> str:
    return f"{name} is damaged or incomplete. Download or copy it again."


def is_merges(data: bytes) -> bool:
    first_line = data[:200].removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
    return first_line.startswith(b"#version") or bool(
        re.fullmatch(rb"[^\s{\0-\x1f]\S* \S*[^\s\d]\S*\r?", first_line)
    )


def refuse_failed_downloads(name: str, data: bytes) -> None:
    """Refuse an empty file, a git-lfs pointer or a web page."""
    start = data[:200].removeprefix(codecs.BOM_UTF8).lstrip()
    if not start:
        raise TokvizError(f"{name} is empty. Download or copy it again.")
    if start.startswith(b"version https://git-lfs"):
        raise TokvizError(
            f"{name} is a git-lfs pointer, not the tokenizer. Run `git lfs pull` in its repository."
        )
    if start.lower().startswith((b"<!doctype", b"<html")):
        raise TokvizError(f"{name} is a web page, not the tokenizer. Download the raw file.")


def format_of(data: bytes) -> FileFormat:
    body = data.removeprefix(codecs.BOM_UTF8)
    start = body[:200].lstrip()
    # A SentencePiece file opens with its first piece: two nested protobuf fields numbered 1.
    if re.match(rb"\n[^\n]\n[\0-\x7f]", body) and b"\x15" in body[:200]:
        return FileFormat.SENTENCEPIECE
    if start.startswith(b"{"):
        # These spare a large file a parse that its engine would only repeat.
        if re.search(rb'"config"\s*:\s*\{', body[:200]) and b'"token_bytes"' in body:
            return FileFormat.TEKKEN
        if re.search(rb'"model"\s*:\s*\{', body):
            return FileFormat.TOKENIZER_JSON
        return (
            FileFormat.TEKKEN
            if re.search(rb'"token_bytes"\s*:\s*"', body)
            else FileFormat.OTHER_JSON
        )
    if re.match(rb"[A-Za-z0-9+/]+={0,2} \d+\r?(\n|$)", start):
        return FileFormat.RANKS
    if re.search(rb"^\[UNK\]\r?$", body, re.MULTILINE):
        return FileFormat.WORDPIECE_LIST
    return FileFormat.OTHER


def read_engine(name: str, data: bytes, supplement: Supplement | None = None) -> Engine:
    """The engine for the file called `name`."""
    refuse_failed_downloads(name, data)
    supplement = supplement or Supplement()
    with reported_as(damaged(name)):
        match format_of(data):
            case FileFormat.SENTENCEPIECE:
                from tokviz.engines.sentencepiece.engine import SentencePieceEngine

                return SentencePieceEngine(data)
            case FileFormat.TOKENIZER_JSON:
                from tokviz.engines.huggingface.engine import HuggingFaceEngine

                return HuggingFaceEngine(data.decode("utf-8-sig"))
            case FileFormat.TEKKEN:
                from tokviz.engines.tiktoken.engine import TiktokenEngine

                return TiktokenEngine.from_tekken(json.loads(data))
            case FileFormat.OTHER_JSON:
                return _read_vocabulary(name, json.loads(data), supplement)
            case FileFormat.RANKS:
                return _read_ranks(name, data.removeprefix(codecs.BOM_UTF8), supplement)
            case FileFormat.WORDPIECE_LIST:
                from tokviz.engines.huggingface.loose_files import from_wordpiece_list

                return from_wordpiece_list(data.decode("utf-8-sig"), supplement.config)
    if is_merges(data):
        raise TokvizError(f"{name} is a list of merges. Load it together with its vocab.json.")
    raise TokvizError(f"{name} is not a tokenizer file. tokviz reads {FORMATS}.")


def _read_vocabulary(name: str, document: dict[str, Any], supplement: Supplement) -> Engine:
    if not document or not all(type(value) is int for value in document.values()):
        raise TokvizError(f"{name} is JSON but not a tokenizer. tokviz reads {FORMATS}.")
    if supplement.merges is None:
        raise TokvizError(
            f"{name} is only part of a tokenizer. Put its merges.txt or its "
            "tokenizer_config.json beside it."
        )
    from tokviz.engines.huggingface import loose_files

    pattern = None if supplement.pattern is None else _expression(supplement.pattern)
    if pattern is None and not loose_files.fits_gpt2s_pattern(document):
        raise _pattern_needed(f"{name} is not split as GPT-2's is, and has no settings beside it.")
    merges = supplement.merges.decode("utf-8-sig")
    return loose_files.from_vocabulary_and_merges(document, merges, pattern, supplement.config)


def _pattern_needed(problem: str) -> PatternNeededError:
    return PatternNeededError(
        f"{problem} Its pattern is one of {', '.join(PATTERNS)}, or a regular expression."
    )


def _expression(pattern: str) -> str:
    if name_of(pattern := expression_of(pattern)):
        return pattern
    import regex

    with reported_as("The pattern is not a regular expression."):
        if regex.match(pattern, ""):  # tiktoken would panic on such a match.
            raise TokvizError("The pattern can match nothing at all. Use + rather than *.")
    return pattern


def _read_ranks(name: str, data: bytes, supplement: Supplement) -> Engine:
    if supplement.pattern is None:
        raise _pattern_needed(
            f"{name} is a tiktoken rank file, which doesn't say how to split text."
        )
    from tokviz.engines.tiktoken.engine import TiktokenEngine

    pattern = _expression(supplement.pattern)
    return TiktokenEngine.from_rank_file(
        data, pattern, supplement.specials, supplement.bos, is_published=supplement.is_published
    )


def adopt_engine(live: Any) -> Engine:
    """An engine with a copy of another library's tokenizer, which is left as it was."""
    if hasattr(live, "_mergeable_ranks"):
        from tokviz.engines.tiktoken.engine import TiktokenEngine

        return TiktokenEngine.from_encoding(live)
    if hasattr(live, "serialized_model_proto"):
        return read_engine("That SentencePiece model", live.serialized_model_proto())
    backend = getattr(live, "backend_tokenizer", live)
    if hasattr(backend, "to_str") and hasattr(backend, "encode_batch"):
        with reported_as("That tokenizer has a step written in Python, which can't be copied."):
            source = backend.to_str()
        return read_engine("That tokenizer", source.encode())
    if hasattr(live, "added_tokens_decoder") and hasattr(live, "build_inputs_with_special_tokens"):
        from tokviz.engines.huggingface.classes import PythonEngine

        with reported_as(f"Can't copy that {type(live).__name__}."):
            return PythonEngine(live)
    raise TokvizError(
        f"Can't load a {type(live).__name__}. Pass a name, a path, or a tokenizer from tiktoken, "
        "sentencepiece, tokenizers or transformers."
    )
